#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "hooks/agent/reads/observed_read.hpp"

namespace ft::agent {

/// A tool call, as Claude Code, Codex or Cursor reports it to a hook.
struct ToolCall {
    fs::path directory;
    /// Claude Code's shell keeps its directory, so what it reports may be where the script ended.
    bool directory_may_be_final = false;
    /// Codex reports only the session's directory, and may have run the script in one below it.
    bool directory_may_be_above = false;
    std::string script;   ///< What a shell tool ran.
    ObservedReads reads;  ///< What any other tool read.
    std::string event;
    std::string session;
    /// Where Claude Code or Codex records what its model has been sent, and what that has answered.
    std::string transcript;
    /// What a subagent is told does not reach the agent that makes the change, and Cursor takes no text after a
    /// failure.
    bool takes_notice = false;
    /// The output was cut short, or went to a subagent, so the agent that makes the change has not seen all of it.
    bool is_unseen = false;
    std::string id;  ///< By which Claude Code's transcript knows the call.

    /// The call is yet to run.
    [[nodiscard]] bool is_ahead() const { return event == "PreToolUse"; }
};

/// None unless `payload` tells of a tool call. If it is cut off or malformed before the tool's input ends, the call has
/// read everything around its directory, or else around `own_directory`.
[[nodiscard]] std::optional<ToolCall> parse_tool_call(std::string_view payload, const fs::path& own_directory);

/// All that the call looked at. `earlier_directory` is the one that the call before it reported, if that is known.
[[nodiscard]] ObservedReads reads_of(const ToolCall& call, const fs::path& earlier_directory, const fs::path& home);

/// What a hook prints so that the agent that made `call` passes `text` on to its model.
[[nodiscard]] std::string answer_to(const ToolCall& call, const std::string& text);

}  // namespace ft::agent
