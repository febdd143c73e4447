#include "gitd/client/agents/agent_command.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "gitd/client/api/spend.hpp"
#include "gitd/command_line/failure.hpp"
#include "gitd/web/assets.hpp"
#include "hooks/agent/settings.hpp"
#include "notes/text/encoding.hpp"

namespace ft::client {
namespace {

/// Whether `text` has only letters, digits and `marks`.
bool is_word(std::string_view text, std::string_view marks) {
    return std::ranges::all_of(text, [&](unsigned char letter) {
        return std::isalnum(letter) != 0 || marks.contains(static_cast<char>(letter));
    });
}

std::uint64_t sum_of(const Json& object, std::initializer_list<const char*> names) {
    std::uint64_t sum = 0;
    for (const char* name : names) {
        sum += parse_number<std::uint32_t>(json_text(object, name)).value_or(0);
    }
    return sum;
}

/// Claude Code prints one result, or with the setting `verbose` a list of messages that ends in the result.
void read_claude(const std::string& output, AgentOutput& reported) {
    const Json whole = json_or_null(output);
    const Json result = json_items(whole).empty() ? whole : json_items(whole).back();
    reported.answer = json_text(result, "result");
    reported.is_error = json_member(result, "is_error") == true;
    reported.used_tools = sum_of(result, {"num_turns"}) > 1;
    reported.tokens = sum_of(json_member(result, "usage"), {"input_tokens", "cache_creation_input_tokens",
                                                            "cache_read_input_tokens", "output_tokens"});
    reported.cost_micros = micros_in(json_text(result, "total_cost_usd")).value_or(0);
}

/// Codex prints an event on each line, and no cost.
void read_codex(const std::string& output, AgentOutput& reported) {
    reported.answer.clear();
    for (const std::string_view line : split(output, '\n')) {
        const Json event = json_or_null(line);
        const std::string type = json_text(event, "type");
        const std::string item = json_text(event, "item", "type");
        reported.used_tools = reported.used_tools || item == "command_execution" || item == "file_change";
        if (type == "item.completed" && item == "agent_message") {
            reported.answer = json_text(event, "item", "text");
        } else if (type == "turn.completed") {
            reported.tokens += sum_of(json_member(event, "usage"), {"input_tokens", "output_tokens"});
        } else if (type == "turn.failed") {
            reported.answer = json_text(event, "error", "message");
            reported.is_error = true;
        }
    }
}

}  // namespace

std::string prompt_name(Job job) {
    return job == Job::agent ? "agent.md" : "planner.md";
}

AgentCommand::AgentCommand(std::string typed) : typed_(std::move(typed)) {
    const auto [name, model] = cut(typed_, ':');
    const bool is_plain = is_word(model, "-._/:[]");
    if (trim(typed_).empty() || (is_ready_made() && ((name != "@claude" && name != "@codex") || !is_plain))) {
        give_up(ErrorKind::invalid, fmt::format(R"("{}" is not a command)", clip(typed_, 100)),
                "give a shell command, or @claude, @claude:MODEL, @codex or @codex:MODEL");
    }
    model_ = is_ready_made() ? model : "";
}

std::string AgentCommand::label() const {
    return clip(cut(trim(typed_), '\n').first, 40);
}

std::string AgentCommand::tool() const {
    if (is_ready_made()) {
        return std::string(cut(typed_, ':').first.substr(1));
    }
    const auto* named =
        std::ranges::find_if(agent::tools, [&](const agent::Tool& known) { return typed_.contains(known.name); });
    return named != agent::tools.end() ? std::string(named->name) : "";
}

std::string AgentCommand::program() const {
    if (is_ready_made()) {
        return tool();
    }
    const auto [word, rest] = cut(trim(typed_), ' ');
    const bool defines_function = trim(rest).starts_with('(');
    return is_word(word, "-._/") && !defines_function ? std::string(word) : "";
}

std::string AgentCommand::script(Job job, bool is_confined) const {
    if (!is_ready_made()) {
        return typed_;
    }
    const std::string model = model_.empty() ? "" : fmt::format(" --model '{}'", model_);
    // Nobody is there to allow a command, so an agent is left free only where it can do no harm.
    if (tool() == "codex") {
        const char* sandbox = job == Job::planner ? "read-only"
                              : is_confined       ? "danger-full-access"
                                                  : "workspace-write";
        return fmt::format(R"(codex exec --json --sandbox {}{} --config "$FT_CODEX_HOOK" -)", sandbox, model);
    }
    const char* rights = job == Job::planner ? "--tools Read,Grep,Glob"
                         : is_confined       ? "--permission-mode acceptEdits --allowedTools Bash"
                                             : "--permission-mode acceptEdits --allowedTools 'Bash(git ft sync)'";
    return fmt::format(R"(claude --print --output-format json{} --settings "$FT_CLAUDE_HOOK" {})", model, rights);
}

std::string AgentCommand::input(Job job, const std::string& task, const fs::path& prompts) const {
    if (!is_ready_made()) {
        return task + '\n';
    }
    const std::string usual(embedded_file(prompt_name(job)).value());
    return fmt::format("{}\n{}\n", read_file(prompts / prompt_name(job)).value_or(usual), task);
}

AgentOutput AgentCommand::parse_output(const std::string& output, std::string_view usage) const {
    AgentOutput reported{output};
    if (is_ready_made()) {
        reported.model = model_.empty() ? tool() : model_;
        (tool() == "claude" ? read_claude : read_codex)(output, reported);
        return reported;
    }
    const Json usage_json = json_or_null(usage);
    reported.model = clip(printable(json_text(usage_json, "model")), 200);
    reported.tokens = sum_of(usage_json, {"tokens"});
    reported.cost_micros = micros_in(json_text(usage_json, "cost")).value_or(0);
    return reported;
}

}  // namespace ft::client
