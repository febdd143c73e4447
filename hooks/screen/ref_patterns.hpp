#pragma once

#include <string>
#include <vector>

namespace ft {

/// Patterns for the short names of branches or tags, of which the last that fits decides. A `*` also stands for
/// slashes, as in a refspec. Letter case does not count, since in some clones each spelling is the same ref.
class RefPatterns {
public:
    /// `{a,b}` is either, and a leading `!` takes names out again.
    void add(std::string_view pattern);
    [[nodiscard]] bool covers(const std::string& name) const;

private:
    std::vector<std::string> patterns_;
};

}  // namespace ft
