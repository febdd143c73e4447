#include "hooks/agent/settings.hpp"

#include <nlohmann/json.hpp>

#include "ft/text.hpp"
#include "hooks/agent/shell/tokens.hpp"
#include "notes/json.hpp"

namespace ft::agent {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
constexpr std::string_view command_end = " hook 2>/dev/null || true";

Result<Json> parse_settings(std::string_view text) {
    if (json_nests_deeper_than(text)) {
        return fail(ErrorKind::invalid, "it is nested too deep");
    }
    try {
        Json settings = trim(text).empty() ? Json::object() : Json::parse(text);
        if (!settings.is_object()) {
            return fail(ErrorKind::invalid, "it is not a JSON object");
        }
        return settings;
    } catch (const Json::exception& error) {
        // What follows the semicolon quotes the file, which may hold a secret.
        const std::string_view reason = cut(cut(error.what(), ' ').second, ';').first;
        return fail(ErrorKind::invalid, "it is not JSON: " + std::string(reason));
    }
}

bool is_capture_command(std::string_view command) {
    return command.contains("git-ft") && command.ends_with(command_end);
}

bool is_capture_hook(const Json& hook) {
    const auto command = hook.find("command");
    return command != hook.end() && command->is_string() && is_capture_command(command->get_ref<const std::string&>());
}

/// The entry that has the capture hook, and the hook within it. Without groups they are one.
std::pair<Json*, Json*> find_capture_hook(Json& entries) {
    for (Json& entry : entries) {
        if (is_capture_hook(entry)) {
            return {&entry, &entry};
        }
        const auto group = entry.find("hooks");
        if (Json* hook = group != entry.end() && group->is_array() ? find_capture_hook(*group).second : nullptr) {
            return {&entry, hook};
        }
    }
    return {};
}

Json new_entry(const Tool& tool, const std::string& command) {
    if (!tool.grouped) {
        return {{"command", command}, {"matcher", tool.matcher}, {"timeout", hook_timeout_seconds}};
    }
    const Json hook{{"type", "command"}, {"command", command}, {"timeout", hook_timeout_seconds}};
    return {{"matcher", tool.matcher}, {"hooks", Json::array({hook})}};
}

std::string write_like(const Json& settings, std::string_view original) {
    const std::string_view second_line = cut(trim(original), '\n').second;
    const std::string_view indent = second_line.substr(0, second_line.find_first_not_of(" \t"));
    const std::string text =
        indent.empty() ? settings.dump(2) : settings.dump(static_cast<int>(indent.size()), indent.front());
    const std::string_view line_end = original.contains("\r\n") ? "\r\n" : "\n";
    std::string written;
    for (const std::string_view line : split(text, '\n')) {
        written.append(line).append(line_end);
    }
    return written;
}

}  // namespace

std::string hook_command(std::string_view program) {
    const auto typed = [&](const std::string& path) { return program == "git-ft" ? path : shell::quote(path); };
    return (typed(std::string(program) + "-hook") + " 2>/dev/null || " + typed(std::string(program)))
        .append(command_end);
}

std::optional<InstalledHook> find_hook(const Tool& tool, std::string_view settings) {
    const nlohmann::json parsed = json_or_null(settings);
    const auto& entries = json_items(parsed, "hooks", cut(tool.events, ' ').first);
    for (std::size_t group = 0; group < entries.size(); ++group) {
        const auto hooks =
            tool.grouped ? json_items(entries[group], "hooks") : nlohmann::json::array_t(1, entries[group]);
        for (std::size_t position = 0; position < hooks.size(); ++position) {
            if (const std::string command = json_text(hooks[position], "command"); is_capture_command(command)) {
                return InstalledHook{group, position, json_text(entries[group], "matcher"), command,
                                     parse_number<std::int64_t>(json_text(hooks[position], "timeout")).value_or(0)};
            }
        }
    }
    return std::nullopt;
}

Result<std::string> with_hook(const Tool& tool, std::string_view settings, const std::string& command) {
    const std::string_view mark = settings.starts_with(byte_order_mark) ? byte_order_mark : "";
    const std::string_view text = settings.substr(mark.size());
    auto parsed = parse_settings(text);
    if (!parsed) {
        return pass_on(parsed);
    }
    Json edited = *parsed;
    if (!tool.grouped && !edited.contains("version")) {
        edited["version"] = 1;
    }
    Json& hooks = edited["hooks"];
    if (!hooks.is_null() && !hooks.is_object()) {
        return fail(ErrorKind::invalid, "its \"hooks\" is not an object");
    }
    for (const std::string_view event : split(tool.events, ' ')) {
        Json& entries = hooks[std::string(event)];
        if (!entries.is_null() && !entries.is_array()) {
            return fail(ErrorKind::invalid, "its \"hooks." + std::string(event) + "\" is not a list");
        }
        if (const auto [entry, hook] = find_capture_hook(entries); hook != nullptr) {
            (*hook)["command"] = command;
            // Another's hook in the same group keeps the tools that it was given.
            if (entry == hook || entry->at("hooks").size() == 1) {
                (*entry)["matcher"] = tool.matcher;
            }
        } else {
            entries.push_back(new_entry(tool, command));
        }
    }
    return edited == *parsed ? std::string(settings) : std::string(mark) + write_like(edited, text);
}

}  // namespace ft::agent
