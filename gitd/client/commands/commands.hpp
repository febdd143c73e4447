#pragma once

#include "gitd/command_line/command.hpp"

/// A command is one file in this folder, a line here, and an entry in the list in main.cpp.
namespace ft::client {

[[nodiscard]] Subcommand setup_command();
[[nodiscard]] Subcommand propose_command();
[[nodiscard]] Subcommand sync_command();
[[nodiscard]] Subcommand verify_command();
[[nodiscard]] Subcommand why_command();
[[nodiscard]] Subcommand reads_command();
[[nodiscard]] Subcommand hook_command();
[[nodiscard]] Subcommand follow_command();
[[nodiscard]] Subcommand remote_helper_command();
[[nodiscard]] Subcommand status_command();
[[nodiscard]] Subcommand intent_command();
[[nodiscard]] Subcommand take_command();
[[nodiscard]] Subcommand watch_command();
[[nodiscard]] Subcommand mcp_command();
[[nodiscard]] Subcommand init_command();
[[nodiscard]] Subcommand doctor_command();
[[nodiscard]] Subcommand check_command();
[[nodiscard]] Subcommand checks_command();
[[nodiscard]] Subcommand review_command();
[[nodiscard]] Subcommand revert_command();
[[nodiscard]] Subcommand backport_command();
[[nodiscard]] Subcommand branches_command();
[[nodiscard]] Subcommand restore_command();
[[nodiscard]] Subcommand pause_command();
[[nodiscard]] Subcommand resume_command();
[[nodiscard]] Subcommand preview_command();
[[nodiscard]] Subcommand request_command();
[[nodiscard]] Subcommand work_command();
[[nodiscard]] Subcommand budget_command();
[[nodiscard]] Subcommand release_command();

}  // namespace ft::client
