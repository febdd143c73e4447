#include "gitd/client/sync/target.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "gitd/client/clone_objects.hpp"
#include "gitd/client/known_branches.hpp"
#include "gitd/client/lineage.hpp"
#include "gitd/client/sync/plan.hpp"
#include "gitd/command_line/failure.hpp"

namespace ft::client {
namespace {

constexpr std::string_view heads = "refs/heads/";
// Local branches can track each other in a circle.
constexpr int tracking_depth_max = 16;

struct RemoteBranch {
    std::string remote;
    std::string name;
};

std::optional<RemoteBranch> tracked_branch(const Clone& clone, const std::string& source) {
    std::string ref = source == "HEAD" ? clone.follow_ref(source).value_or("") : source;
    for (int depth = 0; depth < tracking_depth_max && ref.starts_with(heads); ++depth) {
        const std::string section = "branch." + ref.substr(heads.size());
        const std::string remote = clone.config(section + ".remote").value_or(".");
        ref = clone.config(section + ".merge").value_or("");
        if (remote != "." && ref.starts_with(heads)) {
            return RemoteBranch{remote, ref.substr(heads.size())};
        }
    }
    return std::nullopt;
}

/// A branch of the server's that has `source`'s oldest unlanded commit, unless this clone made that branch.
std::optional<RemoteBranch> branch_built_on(const Clone& clone, const Remote& remote, const std::string& source) {
    const Oid head = clone.find_commit(source);
    const Oid trunk = clone.find_commit(remote.tracking_ref());
    const auto own = head && trunk ? clone.ids({"rev-list", "--first-parent", head.hex(), '^' + trunk.hex(), "--"})
                                   : std::vector<Oid>{};
    if (own.empty()) {
        return std::nullopt;
    }
    const std::string prefix = "refs/remotes/" + remote.name + '/';
    const std::string refs = clone.git({"for-each-ref", "--format=%(refname)", "--contains", own.back().hex(), prefix});
    for (const std::string_view ref : split(refs, '\n')) {
        const std::string_view name = ref.substr(prefix.size());
        if (leads_to_trunk(name, remote) ||
            clone.try_git({"log", "--walk-reflogs", "--no-show-signature", "--format=%gs", std::string(ref), "--"})
                .output.ends_with("update by push\n")) {
            continue;
        }
        const Oid shared = clone.ids({"merge-base", head.hex(), std::string(ref)}).at(0);
        if (!plan_sync(clone, CloneObjects(clone), shared, trunk).unlanded.empty()) {
            return RemoteBranch{remote.name, std::string(name)};
        }
    }
    return std::nullopt;
}

bool has_foreign_landings(const Clone& clone, const Remote& remote, const Oid& head) {
    const Oid tip = fetch_trunk(clone, remote);
    Words beyond{"rev-list", "--first-parent", head.hex(), '^' + tip.hex(), "--"};
    const std::vector<Oid> own = clone.ids(beyond);
    beyond.insert(beyond.end() - 1, '^' + policy_commit(clone, remote, tip).hex());
    const CloneObjects objects(clone);
    const Lineage lineage(clone, objects);
    return own.size() != clone.ids(beyond).size() ||
           std::ranges::any_of(own, [&](const Oid& commit) { return lineage.has_note(commit); });
}

}  // namespace

Parameter branch_parameter() {
    return {"--branch", "BRANCH", "A protected branch, in place of trunk"};
}

Parameter to_trunk_parameter() {
    return {"--to-trunk", "", "The work is for trunk, although it tracks or builds on another branch"};
}

Remote with_target(const Clone& clone, const Arguments& arguments, const Remote& remote) {
    if (const auto typed = typed_branch(clone, arguments, "--branch")) {
        return remote.on(*typed);
    }
    const auto tracked = tracked_branch(clone, "HEAD");
    if (!tracked || tracked->remote != remote.name || leads_to_trunk(tracked->name, remote)) {
        return remote;
    }
    const std::string name = without_certified(tracked->name);
    return is_protected(clone, remote, name) ? remote.on(name) : remote;
}

std::optional<Error> find_other_branch(const Clone& clone, const Remote& remote, const std::string& source,
                                       std::string_view override_option) {
    const auto tracked = tracked_branch(clone, source);
    const bool tracks_other = tracked && !leads_to_trunk(tracked->name, remote);
    const auto other = tracks_other ? tracked : branch_built_on(clone, remote, source);
    if (!other) {
        return std::nullopt;
    }
    const std::string name = without_certified(other->name);
    const std::string way =
        other->remote == remote.name && is_protected(clone, remote, name)
            ? fmt::format("that branch takes proposals: give git ft --branch {0}, or push to refs/for/{0}", name)
            : fmt::format("that branch is ordinary git: git push {} {}:{}", other->remote, source, other->name);
    return Error{ErrorKind::invalid,
                 fmt::format("this branch {} {}/{}, which is not trunk ({})", tracks_other ? "tracks" : "builds on",
                             other->remote, other->name, remote.tracking_name()),
                 fmt::format("{}. To bring all of its commits to trunk, add {}", way, override_option)};
}

Remote require_target(const Clone& clone, const Arguments& arguments, const Remote& remote) {
    if (arguments.has("--to-trunk") && arguments.has("--branch")) {
        give_up(ErrorKind::invalid, "--to-trunk and --branch each say where the work goes", "leave out one of the two");
    }
    if (arguments.has("--to-trunk")) {
        return remote;
    }
    Remote target = with_target(clone, arguments, remote);
    const bool is_default = target.branch.empty() && !arguments.has("--branch");
    if (auto error = is_default ? find_other_branch(clone, remote, "HEAD", "--to-trunk") : std::nullopt) {
        throw Failure(std::move(*error));
    }
    return target;
}

void require_no_foreign_landings(const Clone& clone, const Remote& remote, const Oid& head) {
    if (!remote.branch.empty() && head && has_foreign_landings(clone, remote, head)) {
        give_up(ErrorKind::invalid,
                fmt::format("this work builds on commits of another branch, which {} lacks", remote.tracking_name()),
                fmt::format("start there, with git switch -c NAME {}, and cherry-pick your commits; or land them "
                            "where they were made, and run git ft backport",
                            remote.tracking_name()));
    }
}

}  // namespace ft::client
