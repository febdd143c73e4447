#include "lanes/merge/glob.hpp"

#include <optional>
#include <span>

#include <fnmatch.h>

namespace ft {
namespace {

constexpr std::string_view any_depth = "**";
// Braces multiply.
constexpr std::size_t forms_max = 256;

/// Only the latest `**` is ever retried, which keeps the cost at patterns times names.
bool segments_match(std::span<const std::string> patterns, std::span<const std::string_view> names) {
    std::size_t pattern = 0;
    std::size_t name = 0;
    std::optional<std::pair<std::size_t, std::size_t>> retry;
    while (name < names.size()) {
        if (pattern < patterns.size() && patterns[pattern] == any_depth) {
            retry = {++pattern, name};
        } else if (pattern < patterns.size() &&
                   fnmatch(patterns[pattern].c_str(), std::string(names[name]).c_str(), 0) == 0) {
            ++pattern;
            ++name;
        } else if (retry) {
            pattern = retry->first;
            name = ++retry->second;
        } else {
            return false;
        }
    }
    return pattern == patterns.size();
}

}  // namespace

Glob::Glob(std::string_view pattern) : negated_(pattern.starts_with('!')), directories_only_(pattern.ends_with('/')) {
    pattern.remove_prefix(negated_ ? 1 : 0);
    pattern.remove_suffix(directories_only_ ? 1 : 0);
    if (!pattern.contains('/')) {
        segments_.emplace_back(any_depth);
    }
    for (const std::string_view segment : split(pattern, '/')) {
        if (!segment.empty()) {
            segments_.emplace_back(segment);
        }
    }
    // At the end it stands for at least one name.
    if (!segments_.empty() && segments_.back() == any_depth) {
        segments_.emplace_back("*");
    }
}

bool Glob::names(std::string_view path) const {
    return !directories_only_ && segments_match(segments_, split(path, '/'));
}

bool Glob::covers(std::string_view path) const {
    const std::vector<std::string_view> names = split(path, '/');
    for (std::size_t depth = 1; depth + (directories_only_ ? 1 : 0) <= names.size(); ++depth) {
        if (segments_match(segments_, std::span(names).first(depth))) {
            return true;
        }
    }
    return false;
}

void GlobList::add(std::string_view pattern) {
    const std::size_t sign = pattern.starts_with('!') ? 1 : 0;
    std::vector<std::string> forms{std::string(pattern).erase(sign, pattern.substr(sign).starts_with("./") ? 1 : 0)};
    for (std::size_t at = 0; at < forms.size(); ++at) {
        const std::string form = forms[at];
        globs_.emplace_back(form);
        const std::size_t close = form.find('}');
        const std::size_t open = form.rfind('{', close);
        if (close == std::string::npos || open == std::string::npos || forms.size() > forms_max) {
            continue;
        }
        for (const std::string_view choice : split(std::string_view(form).substr(open + 1, close - open - 1), ',')) {
            forms.push_back(form.substr(0, open).append(choice).append(form, close + 1));
        }
    }
}

bool GlobList::covers(const Path& path) const {
    const auto last =
        std::find_if(globs_.rbegin(), globs_.rend(), [&](const Glob& glob) { return glob.covers(path.str()); });
    return last != globs_.rend() && !last->negated();
}

}  // namespace ft
