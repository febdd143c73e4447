#include "hooks/screen/policy_keys.hpp"

#include <fmt/core.h>

#include "hooks/screen/policy_file.hpp"
#include "lanes/validate/read_syntax.hpp"

namespace ft::policy_keys {
namespace {

/// What a list of patterns should have been, if it is not one, or is one that cannot be matched in full.
std::optional<std::string> misfit_globs(const toml::node& value, std::string wanted) {
    const auto is_glob = [](const toml::node& item) { return !item.value_or(std::string_view{}).empty(); };
    if (!value.is_array() || !std::all_of(value.as_array()->begin(), value.as_array()->end(), is_glob)) {
        return wanted;
    }
    for (const toml::node& item : *value.as_array()) {
        if (!expand_braces(item.value_or(std::string_view{}))) {
            return fmt::format("patterns whose braces give at most {} forms each; use * or several patterns",
                               glob_forms_max);
        }
    }
    return std::nullopt;
}

}  // namespace

std::optional<std::string> misfit(const toml::node& value, Form form) {
    const std::string text = value.value_or(std::string{});
    const auto unless = [](bool fits, std::string wanted) {
        return fits ? std::nullopt : std::optional(std::move(wanted));
    };
    switch (form) {
        case Form::flag:
            return unless(value.is_boolean(), "true or false, without quotes");
        case Form::seconds:
            return unless(value.is_integer() && value.value_or(std::int64_t{0}) >= 0, "a whole number of seconds");
        case Form::count:
            return unless(value.is_integer() && value.value_or(std::int64_t{0}) > 0, "a whole number, from 1");
        case Form::text:
            return unless(!text.empty(), "a text in quotes");
        case Form::any_text:
            return unless(value.is_string(), "a text in quotes");
        case Form::asked:
            return unless(std::ranges::count(asked_names, text) > 0,
                          R"("person", "model", "model-if-any", "remark" or "off")");
        case Form::globs:
            return misfit_globs(value, R"(a list of patterns, such as ["src/**"])");
        case Form::flag_or_globs:
            return value.is_boolean()
                       ? std::nullopt
                       : misfit_globs(value, R"(true, false or a list of patterns, such as ["registry/*.txt"])");
        case Form::when:
            return unless(text == "before" || text == "after", R"("before" or "after")");
        case Form::by:
            return unless(text == "file" || text == "symbol", R"("file" or "symbol")");
        case Form::table:
            return unless(value.is_table(), "a table, written [name]");
        case Form::tables:
            return unless(value.is_array_of_tables(), "a list of tables, each written [[name]]");
        case Form::pattern:
            break;
    }
    const auto pattern = Pattern::parse(text);
    return unless(!text.empty() && pattern,
                  pattern ? "an RE2 pattern in quotes" : "an RE2 pattern: " + pattern.error().message);
}

void check_keys(const toml::table& table, std::string_view prefix, const std::vector<Key>& keys) {
    for (const auto& [key, value] : table) {
        const auto known = std::ranges::find(keys, key.str(), &Key::name);
        if (known == keys.end()) {
            const std::string typed = ascii_lower(key.str());
            const auto meant =
                std::ranges::find_if(keys, [&](const Key& other) { return looks_like(typed, other.name); });
            mistake(key.source(),
                    fmt::format("unknown key \"{}{}\"{}", prefix, key.str(),
                                meant == keys.end() ? "" : fmt::format(" (did you mean {}?)", meant->name)));
        }
        if (const auto wanted = misfit(value, known->form)) {
            mistake(key.source(), fmt::format("\"{}{}\" must be {}", prefix, key.str(), *wanted));
        }
    }
    for (const Key& key : keys) {
        if (key.required && !table.contains(key.name)) {
            mistake(table.source(), fmt::format("\"{}{}\" is missing", prefix, key.name));
        }
    }
}

bool check_section(const toml::table& file, std::string_view name, const std::vector<Key>& keys) {
    const std::string prefix = std::string(name) + '.';
    if (const toml::table* table = file[name].as_table()) {
        check_keys(*table, prefix, keys);
    } else if (const toml::array* tables = file[name].as_array()) {
        for (const toml::node& each : *tables) {
            check_keys(*each.as_table(), prefix, keys);
        }
    }
    return file.contains(name);
}

std::vector<std::string> texts_of(toml::node_view<const toml::node> list) {
    std::vector<std::string> texts;
    for (std::size_t at = 0; list[at]; ++at) {
        texts.push_back(list[at].value_or(std::string{}));
    }
    return texts;
}

}  // namespace ft::policy_keys
