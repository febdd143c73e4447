#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lanes/ledger/ledger.hpp"
#include "lanes/validate/context.hpp"

/// In pull-request mode, a merge commit of the server's takes into trunk whatever has reached the upstream's main. It
/// leaves out trunk's own work, in whatever form main has that, so nothing lands twice.
namespace ft {

/// Such a merge names only so many.
inline constexpr std::size_t named_conflicts_max = 200;

/// What such a merge says of itself. All that the server must remember is in it, so it needs no other commit point.
struct BroughtBack {
    Oid main;
    Oid carried;                         ///< Main has the work of trunk up to this commit. May be none.
    std::vector<std::string> conflicts;  ///< Paths that stay as trunk had them.
};

/// None unless `commit` is such a merge.
[[nodiscard]] std::optional<BroughtBack> read_brought_back(const Oid& commit, const Objects& objects);

/// A commit, with what it needs beyond the repository.
struct MadeCommit {
    Oid id;
    std::vector<NewObject> objects;
};

/// The signed merge of `main` into the ledger's tip.
[[nodiscard]] MadeCommit bring_back(const Oid& main, const Ledger& ledger, const Context& context);

/// The commit from which the work of trunk up to `commit` differs by just what main lacks: the last tip of main that
/// `commit` has, or `carried`.
[[nodiscard]] Oid main_within(const Oid& commit, const Oid& carried, const Ledger& ledger, const Objects& objects);

/// The trailer by which a pull request's commit names the landing that it copies.
inline constexpr std::string_view copy_trailer = "FT-Copy-Of";

}  // namespace ft
