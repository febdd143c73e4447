#pragma once

#include <optional>
#include <span>

#include "lanes/checks/standing.hpp"
#include "lanes/ledger/ledger.hpp"

/// Which commit a bisect tests next, and as which tree.
namespace ft {

/// The commits that landed together with the one at `height`.
[[nodiscard]] Stretch stretch_around(std::uint64_t height, const Ledger& ledger, const Objects& objects);

/// The height to test, or none if `bad` is the first bad commit. The ends of proposals come first, since a commit in
/// the middle of one may fail and be mended by the next.
[[nodiscard]] std::optional<std::uint64_t> next_probe(const Breakage& breakage, const Ledger& ledger,
                                                      const Objects& objects);

struct ProbeTree {
    Oid tree;
    ObjectSet made;
    bool is_doubtful = false;
};

/// Trunk's tree at `height`, less those landings of `undone` that are in it.
[[nodiscard]] ProbeTree tree_to_probe(std::uint64_t height, std::span<const Stretch> undone, const Ledger& ledger,
                                      const Objects& objects);

}  // namespace ft
