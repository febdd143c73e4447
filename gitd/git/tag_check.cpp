#include "gitd/git/tag_check.hpp"

#include <fmt/core.h>

#include "notes/git/commit.hpp"

namespace ft {
namespace {

Oid peel(Oid id, const Objects& objects) {
    while (id && objects.type_of(id) == ObjectType::tag) {
        id = parse_tag_target(objects.find(id)->data).value_or(TagTarget{}).id;
    }
    return id;
}

}  // namespace

TagCheck::TagCheck(Repository& repository, const Objects& pushed, const Oid& proposed,
                   std::span<const RefUpdate> updates)
    : ledgers_{repository.ledger()}, objects_(pushed, repository.store()) {
    for (const BranchHead& branch : ledgers_.front().branch_heads()) {
        ledgers_.emplace_back(repository.state(), ledgers_.front().head.on(branch));
    }
    const std::string branches = "refs/heads/";
    for (const Ref& branch : repository.store().refs().list({&branches, 1})) {
        branch_tips_.insert(branch.id);
    }
    for (const RefUpdate& update : updates) {
        if (update.name.starts_with(branches)) {
            branch_tips_.insert(update.to);
        }
    }
    const std::uint64_t walked_max = repository.limits().proposal_commits_max;
    for (std::vector<Oid> waiting{proposed}; proposed && !waiting.empty() && proposed_commits_.size() < walked_max;) {
        const Oid id = waiting.back();
        waiting.pop_back();
        if (!is_on_a_branch(id) && objects_.type_of(id) == ObjectType::commit && proposed_commits_.insert(id).second) {
            std::ranges::copy(parse_commit(objects_.find(id)).value_or(Commit{}).parents, std::back_inserter(waiting));
        }
    }
}

bool TagCheck::is_on_a_branch(const Oid& commit) const {
    return std::ranges::any_of(ledgers_, [&](const Ledger& ledger) { return ledger.height_of(commit).has_value(); });
}

Refusable<void> TagCheck::check(const RefUpdate& tag) const {
    const Oid commit = peel(tag.to, objects_);
    if (!commit || is_on_a_branch(commit)) {
        return {};
    }
    std::optional<Receipt> receipt;
    std::ranges::for_each(ledgers_,
                          [&](const Ledger& ledger) { receipt = receipt ? receipt : ledger.receipt(commit); });
    const bool is_proposed = proposed_commits_.contains(commit);
    // What was landed from a release branch may be tagged there.
    if (receipt && (is_proposed || !branch_tips_.contains(commit))) {
        return refuse(Code::forbidden,
                      fmt::format("{} would not be on trunk: it names {}, which landed as {}", tag.name,
                                  commit.abbreviated(), receipt->copy.abbreviated()),
                      fmt::format("git fetch, make the tag again with git tag -f on {}, and push it. To tag the "
                                  "original all the same, push a branch that ends there",
                                  receipt->copy.hex()));
    }
    if (is_proposed) {
        return refuse(Code::forbidden,
                      fmt::format("{} would not be on trunk: it names {}, which lands as a copy with another id",
                                  tag.name, commit.abbreviated()),
                      "once the proposal has landed, git fetch, make the tag again with git tag -f on the copy, and "
                      "push it");
    }
    return {};
}

std::vector<std::string> remarks_on_stranded_tags(Repository& repository, std::span<const LandedCommit> landed) {
    const GitStore& store = repository.store();
    // Only another ref brings an original into the repository, so most landings have no tags to look through.
    if (std::ranges::none_of(landed,
                             [&](const LandedCommit& commit) { return store.type_of(commit.from).has_value(); })) {
        return {};
    }
    std::vector<std::string> remarks;
    const std::string tags = "refs/tags/";
    for (const Ref& tag : repository.store().refs().list({&tags, 1})) {
        if (const auto commit = std::ranges::find(landed, peel(tag.id, store), &LandedCommit::from);
            commit != landed.end()) {
            remarks.push_back(
                fmt::format("{} is not on trunk: it names {}, which landed as {}. To move it, git fetch, "
                            "make it again with git tag -f, and push it with --force",
                            tag.name, commit->from.abbreviated(), commit->to.abbreviated()));
        }
    }
    return remarks;
}

}  // namespace ft
