#include "lanes/ledger/trunk_index.hpp"

#include <unordered_set>

#include "notes/git/commit.hpp"

namespace ft {
namespace {

// Bounds the memory that importing a long history takes.
constexpr std::size_t record_rows_max = 20'000;

Result<void> commit_if_full(Ledger& ledger, Journal* journal) {
    return journal == nullptr || ledger.drafted_rows() < record_rows_max ? Result<void>{}
                                                                         : journal->commit({{}, ledger.take_rows()});
}

/// The first parents of `tip`, oldest first, down to where a protected branch leaves trunk. Sets that `fork_height`.
std::vector<Oid> own_line(Ledger& ledger, const Objects& objects, const Oid& tip) {
    std::vector<Oid> line;
    ledger.head.fork_height = 0;
    for (Oid id = tip; id; id = read_commit(objects, id).first_parent()) {
        const auto shared = ledger.head.is_trunk() ? std::nullopt : ledger.trunk_height_of(id);
        if (shared && ledger.trunk_commit_at(*shared) == id) {
            ledger.head.fork_height = *shared;
            break;
        }
        line.push_back(id);
    }
    std::ranges::reverse(line);
    return line;
}

}  // namespace

Result<void> index_trunk(Ledger& ledger, const Objects& objects, const Oid& tip, Journal* journal) {
    const std::vector<Oid> line = own_line(ledger, objects, tip);
    const std::uint64_t fork = ledger.head.fork_height;
    std::uint64_t height = fork;
    std::unordered_set<Oid> seen;
    for (const Oid& on_trunk : line) {
        ++height;
        for (std::vector<Oid> waiting{on_trunk}; !waiting.empty();) {
            const Oid id = waiting.back();
            waiting.pop_back();
            if (!seen.insert(id).second || (fork > 0 && ledger.trunk_height_of(id).value_or(height) <= fork)) {
                continue;
            }
            ledger.put_place(id, height, id == on_trunk);
            std::ranges::copy(read_commit(objects, id).parents, std::back_inserter(waiting));
            if (auto committed = commit_if_full(ledger, journal); !committed) {
                return committed;
            }
        }
    }
    ledger.head.tip = tip;
    ledger.head.tree = read_commit(objects, tip).tree;
    ledger.head.height = height;
    return {};
}

Result<void> erase_old_indexes(Ledger& ledger, Journal& journal) {
    Result<void> result;
    for (const Table table : {Table::places, Table::heights}) {
        // Epochs only rise, so the old ones come first.
        ledger.scan(table, {}, [&](std::string_view key, std::string_view /*value*/) {
            if (!result || key.starts_with(codec::sortable(ledger.head.epoch))) {
                return false;
            }
            ledger.erase(table, key);
            result = commit_if_full(ledger, &journal);
            return true;
        });
    }
    return !result || ledger.drafted_rows() == 0 ? result : journal.commit({{}, ledger.take_rows()});
}

std::vector<std::uint64_t> ladder_heights(std::uint64_t tip_height) {
    std::vector<std::uint64_t> heights;
    for (std::uint64_t stride = 1; tip_height > 1 && (heights.empty() || heights.back() > 1); stride *= 2) {
        const std::uint64_t height = tip_height < 2 * stride ? 1 : (tip_height / stride - 1) * stride;
        if (heights.empty() || heights.back() != height) {
            heights.push_back(height);
        }
    }
    return heights;
}

}  // namespace ft
