#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "bench/audit/repository.hpp"
#include "bench/drive/stock_git.hpp"
#include "notes/git/commit.hpp"

namespace ft::bench {

/// One step along the first parents of the project that is replayed.
struct Step {
    Oid id;
    Commit commit;
    std::vector<Change> changes;  ///< Against its first parent.
};

/// Where a replay makes its commits. It borrows the project's objects, and writes nothing to the project.
class ReplayClone {
public:
    ReplayClone(const fs::path& directory, const fs::path& project);

    [[nodiscard]] const Git& git() const { return git_; }
    [[nodiscard]] const Repository& objects() const { return objects_; }

    /// At most `count` steps up to `revision`, oldest first. A root commit is no step.
    [[nodiscard]] std::vector<Step> last_steps(const std::string& revision, std::size_t count) const;

    /// Writes a commit of `tree` on `parent` (none for a first one), with the author and message of `model`.
    [[nodiscard]] Oid commit(const Oid& tree, const Oid& parent, const Commit& model) const;

    /// `tree` with the step's patch, if `git apply` takes it there.
    [[nodiscard]] std::optional<Oid> apply(const Oid& tree, const Step& step) const;

    /// `tree` with each path of `changes` holding its `after`.
    [[nodiscard]] Oid edit(const Oid& tree, std::span<const Change> changes) const;

    /// `change` made to a path that holds `ours` by now, as git would merge it; none if they conflict.
    [[nodiscard]] std::optional<Entry> merge(const Change& change, const Entry& ours) const;

private:
    Git project_;
    Git git_;
    Repository objects_;
};

}  // namespace ft::bench
