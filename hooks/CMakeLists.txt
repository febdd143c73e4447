add_library(ft_hooks STATIC
    events/courier.cpp
    events/feed_page.cpp
    events/networks.cpp
    events/webhook.cpp
    receive/fsck.cpp
    receive/options.cpp
    receive/ref_rules.cpp
    screen/policy_file.cpp
    screen/trunk_screen.cpp
)
target_link_libraries(ft_hooks PUBLIC ft_lanes
                      PRIVATE PkgConfig::libcurl PkgConfig::libsodium PkgConfig::re2 tomlplusplus::tomlplusplus)
add_subdirectory(agent)
