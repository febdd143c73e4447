#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ft/path.hpp"

namespace ft {

/// Finds what the lines of one file import, in the language that its name tells.
class Imports {
public:
    enum class Language { unknown, script, python, go, rust, dotted, c, ruby, php };

    explicit Imports(const Path& file);

    /// The modules that `line` names, as `spelled` gives them. A relative one also comes as a path from the root.
    [[nodiscard]] std::vector<std::string> in_line(std::string_view line) const;

    /// `module` with slashes between its parts, whatever the language puts there.
    [[nodiscard]] std::string spelled(std::string_view module) const;

private:
    void add_python(std::string_view line, std::vector<std::string>& modules) const;
    void add_relative(std::string_view module, std::vector<std::string>& modules) const;

    Path directory_;
    Language language_;
};

}  // namespace ft
