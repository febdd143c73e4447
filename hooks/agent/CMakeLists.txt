# Apart from ft_hooks, so that the client links nothing of the server's.
add_library(ft_agent STATIC
    reads/lines.cpp
    reads/literals.cpp
    reads/observed_read.cpp
    shell/expand.cpp
    shell/flags.cpp
    shell/readers.cpp
    shell/searchers.cpp
    shell/syntax.cpp
    shell/tokens.cpp
    shell/walk.cpp
    shell/wrappers.cpp
    payload.cpp
    settings.cpp
)
target_link_libraries(ft_agent PUBLIC ft_include PRIVATE nlohmann_json::nlohmann_json)
