add_library(ft_hooks STATIC
    checks/archive.cpp
    checks/colours.cpp
    checks/ignore_rules.cpp
    checks/judge.cpp
    checks/junit.cpp
    checks/made_files.cpp
    checks/reports.cpp
    checks/tap.cpp
    events/activity.cpp
    events/feed_page.cpp
    events/networks.cpp
    events/webhook.cpp
    events/webhook_sender.cpp
    notices/notice.cpp
    receive/fsck.cpp
    receive/options.cpp
    receive/ref_rules.cpp
    review/brief.cpp
    review/budgets.cpp
    review/lessons.cpp
    review/model_api.cpp
    review/panel.cpp
    review/survey.cpp
    scan/file_edits.cpp
    scan/file_kinds.cpp
    scan/pattern.cpp
    screen/danger/auth.cpp
    screen/danger/balance.cpp
    screen/danger/files.cpp
    screen/danger/secrets.cpp
    screen/danger/tests.cpp
    screen/danger/undoing.cpp
    screen/code_owners.cpp
    screen/imports.cpp
    screen/policy_file.cpp
    screen/policy_keys.cpp
    screen/protected_keys.cpp
    screen/ref_patterns.cpp
    screen/rules.cpp
    screen/trunk_policy.cpp
    screen/trunk_screen.cpp
)
target_link_libraries(ft_hooks PUBLIC ft_http_client ft_lanes
                      PRIVATE nlohmann_json::nlohmann_json PkgConfig::libarchive PkgConfig::libsodium
                              PkgConfig::pugixml PkgConfig::re2 tomlplusplus::tomlplusplus)
add_subdirectory(agent)
add_subdirectory(http_client)
