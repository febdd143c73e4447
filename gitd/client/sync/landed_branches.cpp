#include "gitd/client/sync/landed_branches.hpp"

#include "ft/text.hpp"
#include "gitd/client/lineage.hpp"
#include "gitd/client/sync/plan.hpp"

namespace ft::client {
namespace {

// Each costs a walk of trunk since its fork.  The newest are looked at.
constexpr const char* branches_looked_at = "--count=50";

/// A branch that `git ft sync` has moved onto trunk has no commits of its own, but its reflog still names the last.
Oid last_own_commit(const Clone& clone, const std::string& ref) {
    const Finished found = clone.try_git({"log", "--walk-reflogs", "--no-show-signature", "--grep-reflog=^commit",
                                          "--max-count=1", "--format=%H", ref, "--"});
    return Oid::from_hex(trim(found.output)).value_or(Oid{});
}

bool has_all_landed(const Clone& clone, const Objects& objects, const Oid& head, const Oid& tip) {
    // Only the server's own word counts here, and no likeness of two commits.
    return Lineage(clone, objects).landed_copies(head, tip).contains(head) &&
           plan_sync(clone, objects, head, tip).unlanded.empty();
}

bool has_branch_landed(const Clone& clone, const Objects& objects, const std::string& ref, const Oid& head,
                       const Oid& tip) {
    if (clone.try_git({"merge-base", "--is-ancestor", head.hex(), tip.hex()}).exit_code != 0) {
        return clone.try_git({"merge-base", head.hex(), tip.hex()}).exit_code == 0 &&
               has_all_landed(clone, objects, head, tip);
    }
    const Oid own = last_own_commit(clone, ref);
    return own && has_all_landed(clone, objects, own, tip);
}

}  // namespace

std::vector<DeletedBranch> delete_landed_branches(const Clone& clone, const Objects& objects, const Remote& remote,
                                                  const Oid& tip) {
    const std::string listed = clone.git(
        {"for-each-ref", branches_looked_at, "--sort=-committerdate",
         "--format=%(objectname) %(refname:lstrip=2) %(if)%(worktreepath)%(symref)%(then)used%(end)", "refs/heads/"});
    std::vector<DeletedBranch> deleted;
    for (const std::string_view line : split(listed, '\n')) {
        const std::vector<std::string_view> fields = split(line, ' ');
        const DeletedBranch branch{std::string(fields.at(1)), Oid::from_hex(fields.at(0)).value()};
        if (fields.size() == 2 && branch.name != remote.trunk &&
            !clone.find_commit("refs/remotes/" + remote.name + '/' + branch.name) &&
            has_branch_landed(clone, objects, "refs/heads/" + branch.name, branch.tip, tip) &&
            clone.find_commit("refs/heads/" + branch.name) == branch.tip &&
            clone.try_git({"branch", "--quiet", "--delete", "--force", "--", branch.name}).exit_code == 0) {
            deleted.push_back(branch);
        }
    }
    return deleted;
}

}  // namespace ft::client
