add_library(ft_os STATIC os/confinement.cpp os/file_cache.cpp os/files.cpp os/private_files.cpp os/process.cpp
            os/watched_run.cpp)
target_link_libraries(ft_os PUBLIC ft_include Threads::Threads)

add_library(ft_parsers STATIC parsers/parser_pool.cpp parsers/parser_process.cpp parsers/protocol.cpp)
target_link_libraries(ft_parsers PUBLIC ft_lanes ft_os PRIVATE ft_grammars)

add_subdirectory(command_line)
add_subdirectory(web/libraries)

# The web view's files, the API's description and the agents' prompts go into the programs as they are.
file(GLOB embedded CONFIGURE_DEPENDS web/assets/*.* api/openapi.yaml client/agents/*.md)
list(APPEND embedded ${web_libraries})
add_custom_command(OUTPUT assets.cpp DEPENDS ${embedded} web/embed.cmake VERBATIM
    COMMAND ${CMAKE_COMMAND} "-DFILES=${embedded}" -DOUTPUT=assets.cpp -P "${CMAKE_CURRENT_SOURCE_DIR}/web/embed.cmake")
add_library(ft_assets STATIC "${CMAKE_CURRENT_BINARY_DIR}/assets.cpp")
target_link_libraries(ft_assets PUBLIC ft_include)

add_library(ft_server STATIC
    api/account_routes.cpp
    api/activity_routes.cpp
    api/api.cpp
    api/body.cpp
    api/branch_routes.cpp
    api/call.cpp
    api/check_routes.cpp
    api/cluster_routes.cpp
    api/contest_routes.cpp
    api/conversation_routes.cpp
    api/event_routes.cpp
    api/event_stream.cpp
    api/history_routes.cpp
    api/intent_routes.cpp
    api/preview_routes.cpp
    api/release_routes.cpp
    api/repository_routes.cpp
    api/request_routes.cpp
    api/review_routes.cpp
    api/runner_routes.cpp
    api/server_routes.cpp
    api/sign_in_routes.cpp
    api/test_routes.cpp
    api/upstream_routes.cpp
    app/config.cpp
    app/config_follower.cpp
    app/config_lists.cpp
    app/config_table.cpp
    app/monitoring.cpp
    app/request_needs.cpp
    app/router.cpp
    app/serve.cpp
    app/services.cpp
    auth/accounts.cpp
    auth/accounts_sign_in.cpp
    auth/credentials.cpp
    auth/id_token.cpp
    auth/lfs_grant.cpp
    auth/provider.cpp
    auth/signing_keys.cpp
    backup/data_files.cpp
    backup/snapshot.cpp
    checks/assignment.cpp
    checks/checkout.cpp
    checks/dispatcher.cpp
    checks/memory_use.cpp
    checks/sandbox.cpp
    checks/trials.cpp
    cluster/applier.cpp
    cluster/barrier.cpp
    cluster/disk_watch.cpp
    cluster/follower.cpp
    cluster/forwarded_request_server.cpp
    cluster/forwarder.cpp
    cluster/joining.cpp
    cluster/leadership.cpp
    cluster/lease.cpp
    cluster/nats.cpp
    cluster/node.cpp
    cluster/roster.cpp
    cluster/settings.cpp
    cluster/shared_journal.cpp
    cluster/snapshots.cpp
    cluster/stream.cpp
    cluster/trimmer.cpp
    forge/forge.cpp
    forge/github.cpp
    forge/gitlab.cpp
    forge/host_http.cpp
    forge/rest_api.cpp
    forms/forms.cpp
    forms/work_forms.cpp
    git/advertise.cpp
    git/push.cpp
    git/push_report.cpp
    git/quick_fetch.cpp
    git/receive_pack.cpp
    git/report.cpp
    git/returned_refs.cpp
    git/shared_run.cpp
    git/tag_check.cpp
    git/upload_pack.cpp
    host/browse.cpp
    host/catalog.cpp
    host/check_commands.cpp
    host/held_refs.cpp
    host/intent_commands.cpp
    host/large_files.cpp
    host/maintenance.cpp
    host/proposal_commands.cpp
    host/quarantine.cpp
    host/ref_pushes.cpp
    host/removed_refs.cpp
    host/repository.cpp
    host/request_commands.cpp
    host/status.cpp
    host/trunk_commands.cpp
    host/watchers.cpp
    host/writer_queue.cpp
    http/bodies.cpp
    http/connection.cpp
    http/http_server.cpp
    http/request_parser.cpp
    http/socket.cpp
    http/url.cpp
    lfs/batch.cpp
    lfs/lfs_endpoint.cpp
    mcp/defaults.cpp
    mcp/draft.cpp
    mcp/edits.cpp
    mcp/endpoint.cpp
    mcp/landed_notice.cpp
    mcp/read_set.cpp
    mcp/review_tool.cpp
    mcp/submit.cpp
    mcp/tool_list.cpp
    mcp/tools.cpp
    os/connection_shares.cpp
    os/log.cpp
    os/pool.cpp
    previews/preview.cpp
    previews/previews.cpp
    previews/proxy.cpp
    release/releaser.cpp
    review/acceptor.cpp
    review/interdiff.cpp
    review/learned_rule.cpp
    review/model_reviewer.cpp
    review/stored_proposal.cpp
    review/violation_counter.cpp
    ssh/access.cpp
    ssh/channel.cpp
    ssh/commands.cpp
    ssh/connection.cpp
    ssh/exchange.cpp
    ssh/fetch_v0.cpp
    ssh/fetch_v2.cpp
    ssh/host_key.cpp
    ssh/listening_socket.cpp
    ssh/poller.cpp
    ssh/ssh_server.cpp
    store/ahead_packs.cpp
    store/data_directory.cpp
    store/database.cpp
    store/delta_chains.cpp
    store/disk_objects.cpp
    store/git_store.cpp
    store/lfs_store.cpp
    store/memory_packs.cpp
    store/move_log.cpp
    store/pack_file.cpp
    store/pack_readers.cpp
    store/packed_objects.cpp
    store/ref_files.cpp
    store/ref_table.cpp
    store/repack.cpp
    store/trunk_guard.cpp
    upstream/access.cpp
    upstream/host_faults.cpp
    upstream/import.cpp
    upstream/large_files.cpp
    upstream/lfs_client.cpp
    upstream/lfs_over_ssh.cpp
    upstream/mirror.cpp
    upstream/offered_runs.cpp
    upstream/operations.cpp
    upstream/pull_requests.cpp
    upstream/pull_text.cpp
    upstream/upstream_client.cpp
    upstream/upstream_link.cpp
    upstream/upstream_sync.cpp
    web/pages.cpp
    webhooks/webhooks.cpp
    wire/fetch_request.cpp
    wire/inflater.cpp
    wire/pack_entry.cpp
    wire/pack_reader.cpp
    wire/pkt_line.cpp
    wire/push_request.cpp
)
target_link_libraries(ft_server
    PUBLIC ft_hooks ft_os ft_parsers
    PRIVATE ft_assets Boost::headers nlohmann_json::nlohmann_json OpenSSL::SSL PkgConfig::cjose PkgConfig::libdeflate
            PkgConfig::libnats PkgConfig::libsodium PkgConfig::libssh spdlog::spdlog tomlplusplus::tomlplusplus ZLIB::ZLIB
            ${FT_ROCKSDB})

add_executable(gitd
    cli/account_commands.cpp
    cli/backup.cpp
    cli/check.cpp
    cli/cluster_commands.cpp
    cli/data_commands.cpp
    cli/admin_client.cpp
    cli/local_http.cpp
    cli/repository_commands.cpp
    cli/repository_from_clone.cpp
    cli/runner.cpp
    cli/runner_command.cpp
    cli/runner_client.cpp
    cli/serve_command.cpp
    cli/frozen_data.cpp
    cli/terminal.cpp
    demo/demo_user.cpp
    demo/demo_command.cpp
    demo/demo_script.cpp
    main.cpp
    upstream/remote_call.cpp
)
target_link_libraries(gitd PRIVATE ft_server ft_command_line Boost::headers nlohmann_json::nlohmann_json PkgConfig::re2)
# A landing's memory is allocated on one thread and freed on another, which glibc's allocator does slowly.
find_library(FT_JEMALLOC jemalloc)
if(FT_JEMALLOC AND NOT FT_SANITIZE)
    target_link_libraries(gitd PRIVATE ${FT_JEMALLOC})
endif()

add_subdirectory(app_helper)
add_subdirectory(client)
add_subdirectory(package)
