#include "hooks/screen/ref_patterns.hpp"

#include <ranges>

#include <fnmatch.h>

#include "lanes/merge/glob.hpp"

namespace ft {

void RefPatterns::add(std::string_view pattern) {
    const std::vector<std::string> forms = expand_braces(pattern).value();
    for (const std::string& form : forms) {
        patterns_.push_back(form.ends_with('/') ? form + '*' : form);
    }
}

bool RefPatterns::covers(const std::string& name) const {
    for (const std::string& pattern : patterns_ | std::views::reverse) {
        const bool is_negated = pattern.starts_with('!');
        if (::fnmatch(pattern.c_str() + (is_negated ? 1 : 0), name.c_str(), FNM_CASEFOLD) == 0) {
            return !is_negated;
        }
    }
    return false;
}

}  // namespace ft
