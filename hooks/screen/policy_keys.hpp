#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <toml++/toml.h>

/// Checks that the keys of a policy file are known, and that their values have the right forms.
namespace ft::policy_keys {

/// Thrown at the first mistake in a file.
struct Mistake {
    std::size_t line = 0;
    std::string what;
};

[[noreturn]] inline void mistake(const toml::source_region& where, std::string what) {
    throw Mistake{where.begin.line, std::move(what)};
}

enum class Form { flag, seconds, count, text, any_text, globs, flag_or_globs, pattern, when, by, asked, table, tables };

struct Key {
    std::string_view name;
    Form form;
    bool required = false;
};

/// What `value` should have been, if it is not of that form.
[[nodiscard]] std::optional<std::string> misfit(const toml::node& value, Form form);

/// `prefix` goes before each key in a message.
void check_keys(const toml::table& table, std::string_view prefix, const std::vector<Key>& keys);

/// Checks the table, or each of the tables, under `name`. Returns whether there is any.
bool check_section(const toml::table& file, std::string_view name, const std::vector<Key>& keys);

/// The texts of a list whose form has been checked; none if it is absent.
[[nodiscard]] std::vector<std::string> texts_of(toml::node_view<const toml::node> list);

}  // namespace ft::policy_keys
