#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "gitd/os/files.hpp"
#include "hooks/checks/job.hpp"
#include "notes/git/tree.hpp"

namespace ft {

class Repository;

/// One attempt at a run, by the server or by a runner: its directory, from its inputs to its evidence.
class Assignment {
public:
    Assignment(std::shared_ptr<Repository> repository, RunOrder order, std::string runner);

    /// Writes the inputs. If that fails, the run has got its result.
    [[nodiscard]] bool prepare(bool setup_network);
    /// Judges the run, keeps the evidence, and tells the writer.
    void conclude(const Execution& execution);
    /// Tells the writer that the check could not be run.
    void give_up(const std::string& problem);

    [[nodiscard]] Repository& repository() const { return *repository_; }
    [[nodiscard]] const RunOrder& order() const { return order_; }
    [[nodiscard]] const std::string& runner() const { return runner_; }
    /// `job` and `directory` need a successful `prepare`.
    [[nodiscard]] const Job& job() const { return job_; }
    [[nodiscard]] const fs::path& directory() const { return directory_.value().path(); }

    std::atomic<bool> cancelled{false};
    /// The server itself runs it, and so its log grows in `directory`.
    std::atomic<bool> is_running_here{false};

private:
    [[nodiscard]] Result<void> write_inputs();
    void add_given_files(const std::vector<Change>& files, Trees& trees) const;
    [[nodiscard]] bool uses_lfs(const Objects& objects) const;
    /// Where the content is of each of `files` that is in Git LFS.
    [[nodiscard]] std::map<Path, std::string> provide_large_files(const std::vector<Change>& files, Trees& trees) const;
    [[nodiscard]] Result<void> store_large_files(MadeFiles& made, const Objects& objects) const;
    [[nodiscard]] Result<MadeFiles> take_made_files() const;
    void keep_evidence(std::string_view log, bool has_files) const;
    void tell(RunResult result);

    std::shared_ptr<Repository> repository_;
    RunOrder order_;
    std::string runner_;
    Job job_;
    std::vector<Change> attribute_files_;  ///< The `.gitattributes` of the tree.
    std::optional<ScratchDirectory> directory_;
};

}  // namespace ft
