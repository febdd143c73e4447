#include "hooks/agent/shell/flags.hpp"

#include "ft/text.hpp"

namespace ft::agent::shell {

Flags::Flags(std::span<const std::string> arguments, std::string_view valued) {
    for (std::size_t at = 0; at < arguments.size(); ++at) {
        const std::string& argument = arguments[at];
        const auto next = [&] { return at + 1 < arguments.size() ? arguments[++at] : std::string(); };
        if (before_dashes || argument.size() < 2 || argument[0] != '-') {
            operands.push_back(argument);
        } else if (argument == "--") {
            before_dashes = operands.size();
        } else if (argument.starts_with("--")) {
            const auto [name, value] = cut(std::string_view(argument).substr(2), '=');
            options_.emplace_back(name,
                                  !argument.contains('=') && is_among(name, valued) ? next() : std::string(value));
        } else if (argument.find_first_not_of("0123456789", 1) == std::string::npos) {
            options_.emplace_back("#", argument.substr(1));
        } else {
            for (std::size_t letter = 1; letter < argument.size(); ++letter) {
                auto& [name, value] = options_.emplace_back(argument.substr(letter, 1), "");
                if (is_among(name, valued)) {
                    value = letter + 1 < argument.size() ? argument.substr(letter + 1) : next();
                    break;
                }
            }
        }
    }
}

std::vector<std::string> Flags::all(std::string_view names) const {
    std::vector<std::string> values;
    for (const auto& [name, value] : options_) {
        if (is_among(name, names)) {
            values.push_back(value);
        }
    }
    return values;
}

std::optional<std::string> Flags::last(std::string_view names) const {
    std::vector<std::string> values = all(names);
    return values.empty() ? std::nullopt : std::optional(std::move(values.back()));
}

bool is_among(std::string_view name, std::string_view names) {
    const auto all = split(names, ' ');
    return std::ranges::find(all, name) != all.end();
}

}  // namespace ft::agent::shell
