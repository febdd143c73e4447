#include "hooks/receive/ref_rules.hpp"

#include <array>

#include <fmt/core.h>
#include <git2/refs.h>

#include "lanes/land/protected_branches.hpp"
#include "lanes/ledger/returned_work.hpp"
#include "notes/check_note.hpp"
#include "notes/git/libgit2.hpp"
#include "notes/note.hpp"

namespace ft {
namespace {

// A ref is a file, and git locks it under a name that is five bytes longer.
constexpr std::size_t ref_bytes_max = 1024;
constexpr std::size_t ref_part_bytes_max = 250;

constexpr std::string_view certified = "certified";
constexpr std::string_view proposal_branches = "refs/heads/proposals";

bool is_valid_ref(const std::string& name) {
    libgit2::start();
    const auto unfit = [](std::string_view part) { return part.size() > ref_part_bytes_max || part.contains('\x7f'); };
    int valid = 0;
    return name.starts_with("refs/") && name.size() <= ref_bytes_max && !name.contains('\0') && !name.contains("//") &&
           std::ranges::none_of(split(name, '/'), unfit) && git_reference_name_is_valid(&valid, name.c_str()) == 0 &&
           valid != 0;
}

/// Whether `name` is `directory` or is in it.
bool is_at_or_below(std::string_view name, std::string_view directory) {
    return name.starts_with(directory) && (name.size() == directory.size() || name[directory.size()] == '/');
}

/// Whether git, on the server or in a clone, could take `name` for the branch, or could not store the two together.
/// Both are in lower case, since some file systems do not tell cases apart.
bool shadows(std::string_view name, const std::string& branch) {
    const std::string full = "refs/heads/" + branch;
    if (is_at_or_below(name, full) || is_at_or_below(full, name)) {
        return true;
    }
    for (const std::string_view place : {"refs/", "refs/tags/", "refs/heads/", "refs/remotes/"}) {
        for (const std::string_view way :
             {"", "heads/", "refs/heads/", "origin/", "remotes/origin/", "refs/remotes/origin/"}) {
            // A mirror of a clone carries its remote-tracking refs, and no clone of this repository fetches those.
            const bool tracking = name.starts_with("refs/remotes/origin/");
            if (!tracking && name == fmt::format("{}{}{}", place, way, branch)) {
                return true;
            }
        }
    }
    return name == "refs/heads/head" || name == "refs/tags/head";
}

/// Whether a name, in lower case, would be taken for a commit's id. A ref named after its commit misleads nobody.
bool shadows_commit_id(std::string_view name, const Oid& target, bool is_branch) {
    constexpr std::size_t abbreviated_digits = 7;
    const bool is_hex = name.size() >= abbreviated_digits && name.size() <= 2 * Oid::size_bytes &&
                        name.find_first_not_of("0123456789abcdef") == std::string_view::npos;
    // Longer numbers are dates and counters, and a clone has a branch only as origin/NAME.
    const bool is_number = name.size() > abbreviated_digits && name.find_first_of("abcdef") == std::string_view::npos;
    return is_hex && !target.hex().starts_with(name) &&
           (name.size() == 2 * Oid::size_bytes || !(is_number || is_branch));
}

/// Whether git would take the ref, in lower case, for a remote, for one of its own names, or for another kind of ref.
bool shadows_name_of_git(std::string_view ref, const Oid& target, const std::string& trunk) {
    constexpr auto own_names =
        std::to_array<std::string_view>({"@", "fetch_head", "orig_head", "merge_head", "cherry_pick_head",
                                         "revert_head", "rebase_head", "bisect_head", "auto_merge", "merge_autostash"});
    constexpr auto own_directories = std::to_array<std::string_view>({"head", "origin", "refs", "remotes/origin"});
    // Git looks for a name under refs/ and refs/tags/ before it looks among branches and remotes.
    constexpr auto later_directories =
        std::to_array<std::string_view>({"heads/", "tags/", "remotes/", "held/", "notes/firetrident"});

    const bool is_branch = ref.starts_with("refs/heads/");
    const bool is_tag = ref.starts_with("refs/tags/");
    if (ref.starts_with("refs/notes/") || ref.starts_with("refs/remotes/")) {
        return false;
    }
    const std::string_view name = is_branch || is_tag ? cut(cut(ref, '/').second, '/').second : cut(ref, '/').second;
    const std::string_view below_remote = cut(name, '/').second;
    return std::ranges::count(own_names, name) > 0 || shadows_commit_id(name, target, is_branch) ||
           std::ranges::any_of(own_directories, [&](std::string_view own) { return is_at_or_below(name, own); }) ||
           (is_tag && (name == "stash" || name == "upstream" || below_remote == trunk || below_remote == certified ||
                       below_remote == "head" || std::ranges::any_of(later_directories, [&](std::string_view later) {
                           return name.starts_with(later);
                       })));
}

/// Refs that only the server writes, and names that would stand in their way.
bool is_reserved(std::string_view name) {
    constexpr std::array<std::string_view, 9> directories{"refs/heads",    "refs/tags",         "refs/notes",
                                                          "refs/for",      "refs/held",         "refs/checks",
                                                          "refs/returned", "refs/heads/agents", proposal_branches};
    return name.starts_with(notes_ref) || name.starts_with(held_refs_prefix) || name.starts_with(offered_refs_prefix) ||
           name.starts_with(returned_refs_prefix) || name == certified_ref ||
           std::ranges::find(directories, name) != directories.end();
}

Refusable<RefPurpose> judge_proposal(const RefUpdate& update, std::string_view topic, std::string branch = {}) {
    if (!update.to) {
        return refuse(Code::forbidden, "a proposal is not stored as a ref, so there is none to delete",
                      "to take back a live one, call POST /api/v1/repos/NAME/proposals/ID/withdraw");
    }
    return RefPurpose{RefPurpose::Kind::proposal, std::string(topic), std::move(branch)};
}

/// `target` is what follows `refs/for/`. Git cannot store one branch below another, so at most one fits.
Refusable<RefPurpose> judge_proposal_for_branch(const RefUpdate& update, std::string_view target,
                                                const RefRules& rules) {
    for (auto end = target.size(); end != std::string_view::npos && end > 0; end = target.rfind('/', end - 1)) {
        if (std::string branch(target.substr(0, end)); rules.ledger->branch_head(branch)) {
            return judge_proposal(update, target.substr(std::min(target.size(), end + 1)), std::move(branch));
        }
    }
    return std::unexpected(takes_no_proposals(std::string(target), std::string(rules.trunk)));
}

/// Whether the ref is where the certified commit of a protected branch is or will be, or stands in that one's way.
bool is_for_certified(const RefUpdate& update, const RefRules& rules) {
    const std::string rest = name_below(std::string(certified_ref) + '-', update.name);
    if (rest.empty()) {
        return false;
    }
    const auto is_near = [&](const BranchHead& head) {
        return is_at_or_below(rest, head.branch) || is_at_or_below(head.branch, rest);
    };
    return update.to ? rules.policy->protects_branch(rest) || std::ranges::any_of(rules.ledger->branch_heads(), is_near)
                     : rules.ledger->branch_head(rest).has_value();
}

/// In a clone, git takes a tag before a branch of the same name, and either before a remote's.
bool shadows_protected_branch(const RefUpdate& update, const RefRules& rules) {
    const std::string tag = name_below(tag_refs_prefix, update.name);
    const std::string branch = name_below(branch_refs_prefix, update.name);
    // On some file systems, names that differ only in letter case are one ref.
    const auto is_namesake = [&](const BranchHead& head) { return equal_ignoring_case(head.branch, branch); };
    return update.to && (tag.empty() ? !update.from && rules.policy->protects_branch(branch) &&
                                           std::ranges::any_of(rules.ledger->branch_heads(), is_namesake)
                                     : rules.ledger->branch_head(tag).has_value());
}

Refusable<RefPurpose> judge_ordinary(const RefUpdate& update, const Pusher& pusher, std::string_view trunk) {
    const std::string& name = update.name;
    const std::string lower = ascii_lower(name);
    const std::string propose = fmt::format("to land a change: git push origin HEAD:refs/for/{}", trunk);
    if (is_reserved(lower)) {
        return refuse(Code::forbidden, fmt::format("only the server writes {}", name), propose);
    }
    if (shadows(lower, ascii_lower(trunk)) || shadows(lower, std::string(certified))) {
        return refuse(Code::forbidden, fmt::format("{} could be mistaken for {} or {}", name, trunk, certified),
                      "choose another name");
    }
    // A ref with such a name that exists already can be deleted.
    if (update.to && shadows_name_of_git(lower, update.to, ascii_lower(trunk))) {
        return refuse(Code::forbidden,
                      fmt::format("in a clone, {} could be mistaken for a remote, a commit or another ref", name),
                      "choose another name");
    }
    if (lower.starts_with("refs/replace/")) {
        return refuse(Code::forbidden, "a replace ref could make trunk look like something else",
                      "leave it out of the push");
    }
    const std::string own = fmt::format("refs/heads/agents/{}/", pusher.user);
    if (pusher.role == Role::agent && !name.starts_with(own)) {
        return refuse(Code::forbidden, fmt::format("an agent may push branches only under {}", own), propose);
    }
    const bool usual =
        name.starts_with("refs/heads/") || name.starts_with("refs/tags/") || name.starts_with("refs/notes/");
    if (!usual && pusher.role < Role::admin) {
        return refuse(Code::forbidden, "only an admin may push refs other than branches, tags and notes", propose);
    }
    return RefPurpose{};
}

}  // namespace

Refusable<void> check_protection(const RefUpdate& update, const Pusher& pusher, const RefRules& rules) {
    const std::string branch = name_below(branch_refs_prefix, update.name);
    const std::string tag = name_below(tag_refs_prefix, update.name);
    if (!tag.empty() && update.from && update.from != update.to && rules.policy->protects_tag(tag)) {
        return refuse(Code::forbidden, fmt::format("the tag {} is protected, so it is never moved or deleted", tag),
                      "make a tag with another name");
    }
    if (!branch.empty() && rules.ledger->branch_head(branch)) {
        return refuse(Code::trunk_protected,
                      fmt::format("nobody pushes to {0}: propose the change to refs/for/{0}", branch),
                      update.to ? fmt::format("git push origin HEAD:refs/for/{}", branch)
                                : "to delete it, an admin first takes it out of [branches] protect in the policy");
    }
    // What a protected branch starts with has passed no stage, unless trunk has it.
    if (!branch.empty() && update.to && pusher.role < Role::admin && rules.policy->protects_branch(branch) &&
        !rules.ledger->height_of(update.to)) {
        return refuse(
            Code::trunk_protected,
            fmt::format("{} would be protected, and only an admin may start it off trunk", branch),
            fmt::format("start it at a commit of origin/{}, and propose the rest to refs/for/{}", rules.trunk, branch));
    }
    if (is_for_certified(update, rules) || shadows_protected_branch(update, rules)) {
        return refuse(Code::forbidden,
                      fmt::format("{} could be mistaken for a protected branch or its certified commit", update.name),
                      "choose another name");
    }
    return {};
}

Refusable<RefPurpose> judge_ref(const RefUpdate& update, const Pusher& pusher, const RefRules& rules) {
    const std::string_view trunk = rules.trunk;
    const std::string_view name = update.name;
    if (pusher.role < Role::agent) {
        return refuse(Code::forbidden, "a viewer may not push",
                      "ask an admin for a token with the role agent or member");
    }
    if (!is_valid_ref(update.name)) {
        return refuse(Code::forbidden, "that is not a ref name that git can store", "see git check-ref-format");
    }
    const std::string proposal_ref = fmt::format("refs/for/{}", trunk);
    const std::string propose = fmt::format("git push origin HEAD:{}", proposal_ref);
    if (is_at_or_below(name, proposal_ref)) {
        return judge_proposal(update, name.substr(std::min(name.size(), proposal_ref.size() + 1)));
    }
    if (name != proposal_branches && is_at_or_below(name, proposal_branches)) {
        return judge_proposal(update, name.substr(proposal_branches.size() + 1));
    }
    if (name.starts_with("refs/for/")) {
        return judge_proposal_for_branch(update, name_below("refs/for/", name), rules);
    }
    if (name.starts_with("refs/heads/refs/for/")) {
        return refuse(Code::forbidden, fmt::format("a proposal is no branch: push to {}", proposal_ref), propose);
    }
    if (name != fmt::format("refs/heads/{}", trunk)) {
        auto allowed = check_protection(update, pusher, rules);
        return allowed ? judge_ordinary(update, pusher, trunk) : pass_on(allowed);
    }
    if (rules.ledger->head.tip || !update.to) {
        return refuse(Code::trunk_protected,
                      fmt::format("nobody pushes to {}: propose the change to {}", trunk, proposal_ref), propose);
    }
    if (pusher.role < Role::admin) {
        return refuse(Code::trunk_protected,
                      fmt::format("{} is empty, and only an admin may import its first history", trunk),
                      "ask an admin to push it, then " + propose);
    }
    return RefPurpose{RefPurpose::Kind::import, {}};
}

bool is_valid_trunk_name(std::string_view name) {
    const std::string full = ascii_lower(fmt::format("refs/heads/{}", name));
    return is_valid_ref(fmt::format("refs/heads/{}", name)) && !name.starts_with('-') && !name.starts_with("refs/") &&
           !is_reserved(full) && !shadows(full, std::string(certified)) && !is_at_or_below(full, proposal_branches) &&
           !is_at_or_below(full, "refs/heads/agents");
}

}  // namespace ft
