#include "gitd/client/known_branches.hpp"

#include "ft/text.hpp"
#include "gitd/client/clone_objects.hpp"
#include "hooks/screen/policy_file.hpp"
#include "notes/git/commit.hpp"

namespace ft::client {
namespace {

RefPatterns protected_patterns(const Clone& clone, const Remote& remote) {
    const Oid trunk = clone.find_commit(remote.on(remote.trunk).tracking_ref());
    if (!trunk) {
        return {};
    }
    const CloneObjects objects(clone);
    Trees trees(objects);
    const auto policy = read_policy(trees, trees.at(read_commit(objects, trunk).tree).find(policy_directory));
    return policy ? policy->protected_branches : RefPatterns{};
}

}  // namespace

bool leads_to_trunk(std::string_view branch, const Remote& remote) {
    return branch == remote.trunk || branch == "certified" || branch == "HEAD" || branch.starts_with("proposals/");
}

std::string without_certified(const std::string& branch) {
    constexpr std::string_view prefix = "certified-";
    return branch.starts_with(prefix) ? branch.substr(prefix.size()) : branch;
}

bool is_protected(const Clone& clone, const Remote& remote, const std::string& branch) {
    return protected_patterns(clone, remote).covers(branch);
}

Words protected_branches(const Clone& clone, const Remote& remote) {
    const RefPatterns patterns = protected_patterns(clone, remote);
    const std::string prefix = "refs/remotes/" + remote.name + '/';
    const std::string refs = clone.git({"for-each-ref", "--format=%(refname)", prefix});
    Words names;
    for (const std::string_view ref : split(refs, '\n')) {
        std::string name(ref.substr(prefix.size()));
        if (!leads_to_trunk(name, remote) && name == without_certified(name) && patterns.covers(name)) {
            names.push_back(std::move(name));
        }
    }
    return names;
}

}  // namespace ft::client
