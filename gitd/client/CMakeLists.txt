add_executable(git-ft
    commands/propose.cpp
    commands/setup.cpp
    commands/sync.cpp
    commands/verify.cpp
    commands/why.cpp
    sync/carried_reads.cpp
    sync/plan.cpp
    sync/replay.cpp
    sync/same_edit.cpp
    audit.cpp
    blame.cpp
    clone.cpp
    clone_objects.cpp
    command_line.cpp
    download.cpp
    json.cpp
    lineage.cpp
    main.cpp
    remote.cpp
    story.cpp
    terminal.cpp
    trust.cpp
)
# Its heavy work is in the libraries and in git, so its own code is built for size, which compiles faster.
target_compile_options(git-ft PRIVATE -Os)
target_link_libraries(git-ft PRIVATE ft_lanes ft_os CLI11::CLI11 nlohmann_json::nlohmann_json PkgConfig::libcurl)
