#include "hooks/screen/protected_keys.hpp"

#include <sstream>

#include <toml++/toml.h>

#include "ft/limits.hpp"
#include "ft/text.hpp"
#include "notes/json.hpp"

namespace ft {
namespace {

constexpr std::size_t keyed_file_bytes_max = mebibyte;
// toml++ recurses once for each dot of a dotted key, with no bound of its own.
constexpr std::ptrdiff_t line_dots_max = 1'000;

nlohmann::json toml_as_json(std::string_view text) {
    const auto is_deep = [](std::string_view line) { return std::ranges::count(line, '.') > line_dots_max; };
    if (std::ranges::any_of(split(text, '\n'), is_deep)) {
        return {};
    }
    try {
        std::ostringstream written;
        written << toml::json_formatter(toml::parse(text));
        return json_or_null(written.str());
    } catch (const toml::parse_error&) {
        return {};
    }
}

/// Null if the file cannot be read. One that is absent has no keys.
nlohmann::json document_in(const Path& path, const Entry& entry, const Objects& objects) {
    if (!entry.is_file()) {
        return entry.exists() ? nlohmann::json() : nlohmann::json::object();
    }
    const ObjectPtr blob = objects.read(entry.id, ObjectType::blob);
    if (blob->data.size() > keyed_file_bytes_max) {
        return {};
    }
    return ascii_lower(path.name()).ends_with(".toml") ? toml_as_json(blob->data) : json_or_null(blob->data);
}

const nlohmann::json& value_of(const nlohmann::json& document, std::string_view key) {
    const auto [first, rest] = cut(key, '.');
    return rest.empty() || json_has(document, key) ? json_member(document, key)
                                                   : value_of(json_member(document, first), rest);
}

}  // namespace

std::optional<std::string> find_protected_key(std::span<const ProtectedKeys> all, const Change& change,
                                              const Objects& objects) {
    for (const ProtectedKeys& each : all) {
        if (!each.files.covers(Path(ascii_lower(change.path.str())))) {
            continue;
        }
        const nlohmann::json before = document_in(change.path, change.before, objects);
        const nlohmann::json after = document_in(change.path, change.after, objects);
        if (!before.is_object() || !after.is_object()) {
            return "is protected in part, and cannot be read as JSON or TOML";
        }
        for (const std::string& key : each.keys) {
            if (value_of(before, key) != value_of(after, key)) {
                return "is protected where it says \"" + key + '"';
            }
        }
    }
    return std::nullopt;
}

}  // namespace ft
