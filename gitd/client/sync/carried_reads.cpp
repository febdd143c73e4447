#include "gitd/client/sync/carried_reads.hpp"

#include <fmt/core.h>

#include "lanes/read_syntax.hpp"
#include "lanes/reads.hpp"

namespace ft::client {
namespace {

/// Lines that only moved are not stale, but the trailer's numbers would then name others.
bool lines_moved(Trees& trees, const Read& read, const Oid& base, const Oid& onto, LineDiffs& diffs) {
    const LineDiff& diff = diffs.between(trees.objects(), trees.find(base, read.path), trees.find(onto, read.path));
    bool moved = false;
    for (const Hunk& hunk : diff.hunks) {
        moved = hunk.old_end < read.first_line ? hunk.new_end != hunk.old_end : moved;
    }
    return moved;
}

}  // namespace

std::vector<std::string> outdated_reads(const Objects& objects, const Commit& commit, const Oid& onto) {
    // A malformed trailer is the server's to refuse.
    const auto reads = parse_read_trailers(commit.message);
    if (!reads || reads->empty()) {
        return {};
    }
    // Posed as a change that writes nothing, so that a file which the commit also edits is not excused.
    const Oid base = read_commit(objects, commit.first_parent()).tree;
    const Proposal proposal{.base_tree = base, .steps = {{.tree_before = base, .tree_after = base}}, .reads = *reads};
    Trees trees(objects);
    Memo memo;
    std::vector<std::string> sentences;
    for (const Finding& finding : find_stale_reads(proposal, onto, trees, memo)) {
        sentences.push_back(finding.problem.path.str() + ' ' + finding.problem.reason);
    }
    for (const Read& read : *reads) {
        if (read.kind == Read::Kind::lines && lines_moved(trees, read, base, onto, memo.diffs)) {
            sentences.push_back(fmt::format("{} no longer has the lines that you read at {}-{}", read.path.str(),
                                            read.first_line, read.last_line));
        }
    }
    return sentences;
}

}  // namespace ft::client
