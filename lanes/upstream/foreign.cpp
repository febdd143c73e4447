#include "lanes/upstream/foreign.hpp"

#include <unordered_set>

#include <fmt/core.h>

#include "notes/verify.hpp"

namespace ft {

std::optional<std::vector<Oid>> line_between(const Oid& from, const Oid& tip, const Ledger& ledger,
                                             const Objects& objects) {
    std::vector<Oid> line;
    std::unordered_set<Oid> seen;
    // Each commit to try, with how many of `line` lead to it.
    for (std::vector<std::pair<Oid, std::size_t>> untried{{tip, 0}}; tip && !untried.empty();) {
        const auto [id, depth] = untried.back();
        untried.pop_back();
        line.resize(depth);
        if (id == from) {
            std::ranges::reverse(line);
            return line;
        }
        if (seen.insert(id).second && !ledger.height_of(id)) {
            line.push_back(id);
            const std::vector<Oid> parents = read_commit(objects, id).parents;
            std::for_each(parents.rbegin(), parents.rend(),
                          [&](const Oid& parent) { untried.emplace_back(parent, line.size()); });
        }
    }
    return std::nullopt;
}

void extend_trunk(Ledger& ledger, const Oid& commit, const Objects& objects) {
    Head& head = ledger.head;
    head.tip = commit;
    head.tree = read_commit(objects, commit).tree;
    ++head.height;
    for (std::vector<Oid> waiting{commit}; !waiting.empty();) {
        const Oid id = waiting.back();
        waiting.pop_back();
        if (!ledger.height_of(id)) {
            ledger.put_place(id, head.height, id == commit);
            std::ranges::copy(read_commit(objects, id).parents, std::back_inserter(waiting));
        }
    }
}

std::vector<Oid> commits_lost(const Ledger& before, const Ledger& after, const Objects& objects) {
    std::vector<Oid> lost;
    std::unordered_set<Oid> seen;
    for (std::vector<Oid> waiting{before.head.tip}; before.head.tip && !waiting.empty();) {
        const Oid id = waiting.back();
        waiting.pop_back();
        if (seen.insert(id).second && !after.height_of(id)) {
            lost.push_back(id);
            std::ranges::copy(read_commit(objects, id).parents, std::back_inserter(waiting));
        }
    }
    return lost;
}

Refusable<void> check_not_removed(std::span<const Oid> commits, const Ledger& ledger, const Objects& objects) {
    const auto copy_of = [&](const Oid& original) {
        return ledger.get<Receipt>(Table::receipts, original.raw()).value_or(Receipt{}).copy;
    };
    for (const Oid& id : ledger.head.has_removals ? commits : std::span<const Oid>{}) {
        const Commit commit = read_commit(objects, id);
        for (const Oid& form : {id, copy_of(id), copy_of(claim_of(commit).value_or(Attribution{}).original)}) {
            if (ledger.is_removed(form)) {
                return refuse(
                    Code::already_landed,
                    fmt::format("{} would bring back {}, which a rewrite of the upstream took off trunk",
                                id.abbreviated(), form.abbreviated()),
                    "git fetch, and cherry-pick only your new commits onto trunk; if it is meant to come back, push "
                    "with -o reland");
            }
        }
    }
    return {};
}

}  // namespace ft
