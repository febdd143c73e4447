#pragma once

#include <map>
#include <set>
#include <string>

#include "gitd/upstream/upstream_link.hpp"

namespace ft {

/// A branch or tag that differs here and on the upstream, and that neither side is made to give up.
struct Clash {
    Oid ours;
    Oid theirs;
    std::string reason;  ///< Completes a sentence that starts with the ref's name.
    std::string hint;
};

/// Keeps one repository's branches and tags like its upstream's; docs/operate/upstream.md has the rules. It compares
/// each side with the value on which both last agreed. For one thread at a time.
class Mirror {
public:
    /// `seen` may be out of date, so it tells only whether to look again. Without it, that is done in any case.
    void update(const UpstreamLink& link, const Listing* seen);

    [[nodiscard]] const std::map<std::string, Clash>& clashes() const { return clashes_; }

private:
    std::map<std::string, Clash> clashes_;
    std::set<std::string> refused_;
};

}  // namespace ft
