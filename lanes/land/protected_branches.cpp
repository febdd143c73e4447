#include "lanes/land/protected_branches.hpp"

#include <fmt/format.h>

#include "lanes/ledger/trunk_index.hpp"
#include "notes/check_note.hpp"
#include "notes/excerpt.hpp"

namespace ft {
namespace {

/// A ref is a file, so none can be at a directory of another.
bool has_room_for(const std::string& ref, const Refs& refs) {
    for (auto slash = ref.find('/'); slash != std::string::npos; slash = ref.find('/', slash + 1)) {
        if (refs.target_of(ref.substr(0, slash))) {
            return false;
        }
    }
    return refs.names_from(ref + '/').empty();
}

void index_branch(Ledger& ledger, BranchHead branch, const Objects& objects) {
    ++branch.epoch;
    ledger.head = ledger.head.on(branch);
    or_throw(index_trunk(ledger, objects, branch.tip, nullptr));
    Head& head = ledger.head;
    head.protected_at = head.protected_at == 0 ? head.height : std::min(head.protected_at, head.height);
    ledger.put_head();
    head = head.on(head.trunk());
}

}  // namespace

void open_if_protected(Cycle& cycle, const std::string& name, const Oid& tip, const Objects& objects) {
    Ledger& ledger = cycle.ledger();
    if (name.empty() || !cycle.policy().protects_branch(name) || name == cycle.context().trunk || !tip ||
        ledger.branch_head(name)) {
        return;
    }
    index_branch(ledger,
                 {.branch = name,
                  .branch_id = ++ledger.head.branches,
                  .tip = tip,
                  .has_certified_ref = has_room_for(certified_ref_of(name), *cycle.context().refs)},
                 objects);
}

void open_protected_branches(Cycle& cycle) {
    const Refs& refs = *cycle.context().refs;
    for (const std::string& ref : refs.names_from(std::string(branch_refs_prefix))) {
        open_if_protected(cycle, name_below(branch_refs_prefix, ref), refs.target_of(ref), cycle.objects());
    }
}

void index_branches_again(Cycle& cycle, const Objects& objects) {
    for (const BranchHead& branch : cycle.ledger().branch_heads()) {
        index_branch(cycle.ledger(), branch, objects);
    }
}

bool is_to_be_closed(const std::string& name, const Policy& policy) {
    return !name.empty() && policy.is_readable() && !policy.protects_branch(name);
}

Refusal takes_no_proposals(const std::string& name, const std::string& trunk) {
    return Refusal::of(Code::forbidden, fmt::format("{} is not a protected branch, so it takes no proposals", name),
                       fmt::format("push to refs/for/{}; or an admin makes the branch, and names it under [branches] "
                                   "protect in the policy",
                                   trunk));
}

std::unexpected<Error> no_such_branch(const std::string& name) {
    return fail(ErrorKind::not_found, masked_excerpt(name, 100) + " is neither trunk nor a protected branch",
                "git ft branches lists those");
}

void name_branch_in(Refusal& refusal, const std::string& branch) {
    // Such a refusal quotes a person, or is about trunk's policy.
    if (branch.empty() || refusal.code == Code::rejected || refusal.code == Code::rule) {
        return;
    }
    const auto rename = [&](std::string& text) {
        constexpr std::string_view word = "trunk";
        for (auto at = text.find(word); at != std::string::npos; at = text.find(word, at + 1)) {
            const std::string_view rest = std::string_view(text).substr(at + word.size());
            const bool ends_word = rest.empty() || rest == "." || rest.starts_with(". ") ||
                                   std::string_view(" ,;:)'").contains(rest.front());
            if (at > 0 && std::string_view(" (").contains(text[at - 1]) && ends_word) {
                text.replace(at, word.size(), branch);
                at += branch.size();
            }
        }
    };
    rename(refusal.message);
    rename(refusal.hint);
    for (PathProblem& problem : refusal.paths) {
        rename(problem.reason);
    }
}

}  // namespace ft
