#include "hooks/agent/payload.hpp"

#include <nlohmann/json.hpp>

#include "ft/text.hpp"
#include "hooks/agent/shell/flags.hpp"
#include "hooks/agent/shell/walk.hpp"
#include "notes/json.hpp"

namespace ft::agent {
namespace {

using nlohmann::json;

/// The first of `names` that `object` has, or null. An empty text counts as absent.
const json& member(const json& object, std::string_view names) {
    static const json none;
    for (const std::string_view name : split(names, ' ')) {
        const auto found = object.find(name);
        if (found != object.end() && !found->is_null() &&
            !(found->is_string() && found->get_ref<const std::string&>().empty())) {
            return *found;
        }
    }
    return none;
}

std::optional<std::int64_t> count_of(const json& value) {
    return value.is_number_unsigned() ? std::optional(std::min<std::uint64_t>(value.get<std::uint64_t>(), UINT32_MAX))
                                      : std::nullopt;
}

ObservedRead read_tool(const json& payload, const std::string& path) {
    // The read of a file that exists fails if it is too large, and then nothing of it was shown.
    if (json_string(member(payload, "hook_event_name")).ends_with("Failure")) {
        return presence_of(path);
    }
    const json& input = member(payload, "tool_input");
    const json& shown = member(member(payload, "tool_response"), "file");
    const bool reported = shown.contains("startLine");
    const json& offset = reported ? member(shown, "startLine") : member(input, "offset");
    const auto count = count_of(reported ? member(shown, "numLines") : member(input, "limit"));
    const std::int64_t first = std::max<std::int64_t>(count_of(offset).value_or(1), 1);
    if ((first == 1 && !count) || (!offset.is_null() && !count_of(offset))) {
        return {.path = path};
    }
    return {.path = path, .cuts = {{{first, count ? first + *count - 1 : -1}}}};
}

ObservedRead grep_tool(const json& input, const std::string& path) {
    std::error_code unreadable;
    const bool folder = fs::is_directory(path, unreadable);
    if (!folder && count_of(member(input, "-A -B -C context")) > 0) {
        return {.path = path, .indirect = true};
    }
    ObservedRead observed{.kind = ObservedRead::Kind::search, .path = path};
    if (member(input, "multiline") != true) {
        observed.literals =
            required_literals({json_string(member(input, "pattern"))}, Dialect::perl, member(input, "-i") == true);
    }
    if (folder) {
        observed.globs = name_filters({json_string(member(input, "glob"))});
    }
    return observed;
}

ObservedReads tool_reads(const json& payload, const std::string& tool, const fs::path& directory) {
    const json& input = member(payload, "tool_input");
    const std::string typed = json_string(member(input, "file_path path target_directory"));
    const std::string path = locate(directory, typed.empty() && tool != "Read" ? "." : typed);
    const std::string pattern = json_string(member(input, "pattern glob_pattern"));
    std::error_code unreadable;
    if (path.empty()) {
        return {};
    }
    if (tool == "Read" && !fs::is_directory(path, unreadable)) {
        return {read_tool(payload, path)};
    }
    if (tool == "Grep" && (!pattern.empty() || fs::is_regular_file(path, unreadable))) {
        return {grep_tool(input, path)};
    }
    // Cursor sends a glob as a search for nothing.
    const std::string named = json_string(member(input, "glob"));
    const std::string names = tool == "Glob" ? pattern : tool != "Grep" ? "" : named.empty() ? "*" : named;
    ObservedReads reads;
    for (const std::string& glob : names.empty() ? std::vector<std::string>{} : expand_braces(names)) {
        // Ripgrep does the matching, and looks for a bare name at every depth.
        reads.push_back(has_choice(glob) ? ObservedRead{.kind = ObservedRead::Kind::names, .path = path}
                                         : names_matching(path, glob.contains('/') ? glob : "**/" + glob));
    }
    std::erase_if(reads, [](const ObservedRead& observed) { return observed.path.empty(); });
    return reads;
}

/// A path that is missing from `directory` may have been found from one below it. So a file stands for all of its
/// name there, and a search for the same in all of `directory`.
void add_same_named_files(ObservedReads& reads, const fs::path& directory) {
    for (ObservedRead wide : ObservedReads(reads)) {
        std::error_code unreadable;
        const bool is_file = wide.kind == ObservedRead::Kind::file && wide.revision.empty();
        if ((!is_file && wide.kind != ObservedRead::Kind::search) || !wide.path.starts_with(directory.string() + '/') ||
            fs::exists(wide.path, unreadable)) {
            continue;
        }
        wide.globs = is_file ? std::vector{escape_glob(fs::path(wide.path).filename().string())} : wide.globs;
        wide.kind = ObservedRead::Kind::search;
        wide.path = directory;
        wide.cuts.clear();
        reads.push_back(std::move(wide));
    }
}

/// The members that are complete before the JSON breaks. A tool's output comes late, and may be cut off or hold half
/// a character.
json members_before_damage(std::string_view payload) {
    json members = json::object();
    std::string name;
    const auto keep = [&](int depth, json::parse_event_t event, json& parsed) {
        if (depth == 1 && event == json::parse_event_t::key) {
            name = parsed.get<std::string>();
        } else if (depth == 1 && !parsed.is_discarded() && !name.empty()) {
            members[name] = std::move(parsed);  // A copy would take a stack frame for each level.
        }
        return true;
    };
    std::ignore = json::parse(payload, keep, false);
    return members;
}

/// Cursor's events start with a small letter.
bool is_from_cursor(const ToolCall& call) {
    return call.event.starts_with('p');
}

/// Claude Code puts a long output in a file and shows its start. Codex leaves out the middle.
bool is_cut_short(const json& response) {
    return !member(response, "persistedOutputPath").is_null() || json_string(response).contains(" tokens truncated…");
}

ToolCall origin_of(const json& report) {
    ToolCall call{.event = json_string(member(report, "hook_event_name")),
                  .session = json_string(member(report, "session_id conversation_id"))};
    call.transcript = is_from_cursor(call) ? "" : json_string(member(report, "transcript_path"));
    call.takes_notice = member(report, "agent_id").is_null() &&
                        shell::is_among(call.event, "PostToolUse PostToolUseFailure postToolUse");
    return call;
}

}  // namespace

std::optional<ToolCall> parse_tool_call(std::string_view payload, const fs::path& own_directory) {
    json report = json::parse(payload, nullptr, false);
    const bool is_damaged = report.is_discarded();
    if (is_damaged) {
        report = members_before_damage(payload);
    }
    const std::string tool = json_string(member(report, "tool_name"));
    const bool is_call = !tool.empty() || (is_damaged && payload.starts_with('{') && payload.contains("\"tool_"));
    if (!is_call || member(report, "failure_type") == "permission_denied") {
        return std::nullopt;
    }
    const json& input = member(report, "tool_input");
    const json& roots = member(report, "workspace_roots");
    ToolCall call = origin_of(report);
    call.takes_notice = call.takes_notice && !call.is_ahead();
    call.is_unseen = !member(report, "agent_id").is_null() || is_cut_short(member(report, "tool_response"));
    call.id = report.contains("turn_id") ? "" : json_string(member(report, "tool_use_id"));
    for (const json* place : {roots.is_array() && !roots.empty() ? &roots.front() : &roots, &member(report, "cwd"),
                              &member(input, "working_directory workdir cwd")}) {
        const std::string path = locate(call.directory, json_string(*place));
        call.directory = path.empty() ? call.directory : fs::path(path);
    }
    if (is_damaged && (tool.empty() || input.is_null() || call.directory.empty())) {
        call.directory = call.directory.empty() ? own_directory : call.directory;
        call.reads = {everything_around(call.directory)};
    } else if (shell::is_among(tool, "Bash Shell")) {
        call.script = json_string(member(input, "command"));
        call.directory_may_be_final = tool == "Bash" && !report.contains("turn_id");
        call.directory_may_be_above = report.contains("turn_id");
    } else {
        call.reads = tool_reads(report, tool, call.directory);
    }
    return call;
}

namespace {

ObservedReads all_reads_of(const ToolCall& call, const fs::path& earlier_directory, const fs::path& home) {
    if (call.script.empty()) {
        return call.reads;
    }
    if (call.directory_may_be_final && !call.is_ahead() &&
        (call.script.contains("cd") || call.script.contains("pushd"))) {
        // The script started somewhere from which it ends up here.
        std::vector<fs::path> starts(earlier_directory.empty() ? 0 : 1, earlier_directory);
        for (fs::path above = call.directory; above.has_relative_path(); above = above.parent_path()) {
            starts.push_back(above);
        }
        for (const fs::path& start : starts) {
            if (auto walked = shell::walk(call.script, start, home);
                walked.directory == call.directory && !walked.has_failed_cd) {
                return std::move(walked.reads);
            }
        }
    }
    ObservedReads reads = shell::walk(call.script, call.directory, home).reads;
    if (call.directory_may_be_above) {
        add_same_named_files(reads, call.directory);
    }
    return reads;
}

}  // namespace

ObservedReads reads_of(const ToolCall& call, const fs::path& earlier_directory, const fs::path& home) {
    ObservedReads reads = all_reads_of(call, earlier_directory, home);
    // The hook after a call comes too late for a proposal that the call itself makes.
    std::erase_if(reads, [&](const ObservedRead& read) {
        return call.is_ahead() && (!read.before_proposal || read.kind != ObservedRead::Kind::file);
    });
    for (ObservedRead& read : reads) {
        read.indirect = read.indirect || (read.kind == ObservedRead::Kind::file && (call.is_ahead() || call.is_unseen));
        read.before_proposal = read.before_proposal && !call.is_ahead();
        read.before_move = read.before_move && !call.is_ahead();
    }
    return reads;
}

std::string answer_to(const ToolCall& call, const std::string& text) {
    const json answer =
        is_from_cursor(call)
            ? json{{"additional_context", text}}
            : json{{"hookSpecificOutput", {{"hookEventName", call.event}, {"additionalContext", text}}}};
    return answer.dump(-1, ' ', false, json::error_handler_t::replace) + '\n';
}

}  // namespace ft::agent
