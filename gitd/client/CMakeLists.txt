# All that the capture hook runs. git-ft-hook has nothing else, and few shared libraries, so that it starts at once.
add_library(ft_capture STATIC
    capture/capture_hook.cpp
    capture/follower_signs.cpp
    capture/read_log.cpp
    capture/recorder.cpp
    clone.cpp
    push_url.cpp
)
target_link_libraries(ft_capture PUBLIC ft_agent ft_notes ft_os)
add_executable(git-ft-hook hook_program/main.cpp)
target_link_libraries(git-ft-hook PRIVATE ft_capture)
target_link_options(git-ft-hook PRIVATE LINKER:--as-needed)

add_executable(git-ft
    agents/agent_command.cpp
    agents/agent_sandbox.cpp
    agents/attempt_edits.cpp
    agents/attempt_worktree.cpp
    agents/reserved_port.cpp
    agents/worker.cpp
    agents/worker_pool.cpp
    agents/worktree_setup.cpp
    api/conversation.cpp
    api/last_shown.cpp
    api/mcp_bridge.cpp
    api/resources.cpp
    api/server.cpp
    api/spend.cpp
    api/trial.cpp
    capture/codex.cpp
    capture/file_reads.cpp
    capture/follower.cpp
    capture/install.cpp
    capture/own_history.cpp
    capture/read_set.cpp
    capture/search_reads.cpp
    capture/shown_changes.cpp
    capture/unfinished_work.cpp
    capture/work_reads.cpp
    commands/backport.cpp
    commands/branches.cpp
    commands/check.cpp
    commands/checks.cpp
    commands/doctor.cpp
    commands/follow.cpp
    commands/hook.cpp
    commands/init.cpp
    commands/intent.cpp
    commands/main.cpp
    commands/mcp.cpp
    commands/pause.cpp
    commands/preview.cpp
    commands/propose.cpp
    commands/reads.cpp
    commands/release.cpp
    commands/remote_helper.cpp
    commands/request.cpp
    commands/restore.cpp
    commands/revert.cpp
    commands/review.cpp
    commands/setup.cpp
    commands/status.cpp
    commands/sync.cpp
    commands/take.cpp
    commands/verify.cpp
    commands/watch.cpp
    commands/why.cpp
    commands/work.cpp
    doctor/clone_diagnosis.cpp
    doctor/server_diagnosis.cpp
    init/node_recipe.cpp
    init/python_recipe.cpp
    init/recipe.cpp
    init/recipe_trial.cpp
    init/starter_policy.cpp
    push/base_changes.cpp
    push/checked_push.cpp
    push/jujutsu_rebases.cpp
    push/silent_merges.cpp
    sync/carried_reads.cpp
    sync/landed_branches.cpp
    sync/merger.cpp
    sync/move_head.cpp
    sync/plan.cpp
    sync/replay.cpp
    sync/same_edit.cpp
    sync/target.cpp
    audit.cpp
    blame.cpp
    change_origin.cpp
    check_notes.cpp
    clone_objects.cpp
    http.cpp
    known_branches.cpp
    lineage.cpp
    remote.cpp
    terminal.cpp
    trust.cpp
)
target_link_libraries(git-ft PRIVATE ft_assets ft_capture ft_command_line ft_hooks ft_parsers nlohmann_json::nlohmann_json
                      tomlplusplus::tomlplusplus)
# Git runs the same program under this name for a push to fasttrunk::REMOTE.
add_custom_command(TARGET git-ft POST_BUILD
                   COMMAND ${CMAKE_COMMAND} -E create_symlink git-ft "$<TARGET_FILE_DIR:git-ft>/git-remote-fasttrunk")
