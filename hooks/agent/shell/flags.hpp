#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ft::agent::shell {

/// A program's arguments, split as getopt would. Lists of options are their names with spaces between, as in `n lines`.
class Flags {
public:
    /// `valued` lists the options that take a value. A bare number, as in `head -5`, is the value of the option `#`.
    Flags(std::span<const std::string> arguments, std::string_view valued);

    [[nodiscard]] bool has(std::string_view names) const { return !all(names).empty(); }
    [[nodiscard]] std::vector<std::string> all(std::string_view names) const;
    [[nodiscard]] std::optional<std::string> last(std::string_view names) const;

    std::vector<std::string> operands;
    /// How many of the operands came before `--`, if there was one.
    std::optional<std::size_t> before_dashes;

private:
    std::vector<std::pair<std::string, std::string>> options_;
};

/// Whether `name` is one of the words in `names`.
[[nodiscard]] bool is_among(std::string_view name, std::string_view names);

}  // namespace ft::agent::shell
