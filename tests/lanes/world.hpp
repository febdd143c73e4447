#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "lanes/writer/writer.hpp"
#include "notes/signature.hpp"
#include "tests/lanes/pretend_policy.hpp"

namespace ft::test {

/// Paths with their content. In a change, none deletes the file.
using Files = std::map<std::string, std::optional<std::string>>;

/// What the pretend policy's generator makes of `files`: the paths under `deps/`, one a line.
[[nodiscard]] std::string lock_for(const Files& files);

/// Filled in when the push is answered.
using Pending = std::shared_ptr<std::optional<Outcome>>;

/// One repository in memory, with a real writer, and the clones of those who push to it.
class World final : private State,
                    private Journal,
                    private Screen,
                    private Objects,
                    private Signers,
                    private Clock,
                    private Refs {
public:
    /// What becomes of the next record.
    enum class Disk { sound, refuses, fails_and_keeps, fails_and_loses };

    explicit World(const Files& files);

    /// A commit in some clone, on `parent` or else on the first commit. Each has a second of its own.
    Oid change(const Files& files, const Oid& parent = {}, const std::string& message = "Change");

    /// The pusher `admin` is one; any other is an agent.
    Pending push(const Oid& head, const std::string& pusher = "agent", const Options& options = {},
                 const std::string& branch = {});
    /// Has the server make the change of `source` on `branch`, and propose that.
    Pending backport(const Oid& source, const std::string& branch);
    /// An admin pushes a new branch, at a commit of the repository.
    void make_branch(const std::string& name, const Oid& commit);
    /// A commit in some clone with exactly these files.
    Oid merge(const Files& files, const Oid& first, const Oid& second);
    /// Pushes, and runs cycles until there is no more to do.
    Outcome land(const Oid& head, const std::string& pusher = "agent", const Options& options = {});
    /// Drafts a cycle, and commits all that are in flight.
    void cycle();
    /// Returns false, and drafts nothing, after a draft that failed.
    bool draft_cycle();
    /// Commits the oldest cycle in flight. If that fails, the later ones are lost too.
    void commit_cycle();
    [[nodiscard]] std::size_t cycles_in_flight() const { return in_flight_.size(); }
    void settle();
    /// Forgets all that is not durable, as a crash would.
    void restart();
    /// Restarts with `syntax`, which must outlive the world.
    void parse_with(const SyntaxCache& syntax) {
        context_.syntax = &syntax;
        restart();
    }
    /// As when this node comes to lead again. The runs and the operation that it had under way are lost.
    void change_leader();

    /// A change that adds `deps/NAME` to `files`, with `deps.lock` made again.
    [[nodiscard]] static Files with_dependency(Files files, const std::string& name);
    /// Tells the writer what the generator makes in that run.
    void finish_generator(const RunOrder& order);

    /// Gives the clones what has been pushed to an upstream.
    void share(std::span<const NewObject> objects) { clones_.add_all(objects); }
    /// Takes a clone's commit into the repository, as a fetch from an upstream does.
    void fetch(const Oid& commit);

    [[nodiscard]] Writer& writer() { return *writer_; }
    [[nodiscard]] const Context& context() const { return context_; }
    [[nodiscard]] Oid tip(const std::string& branch = {}) const { return ledger(branch).head.tip; }
    [[nodiscard]] Ledger ledger(const std::string& branch = {}) const;
    /// Where trunk was when a record moved a branch to `commit`, or sealed that move for an upstream. None if none did.
    [[nodiscard]] Oid trunk_before(const Oid& commit) const;
    [[nodiscard]] const Objects& repository() const { return repository_; }
    /// The files of a commit that is on trunk or in a clone.
    [[nodiscard]] Files files_of(const Oid& commit) const;
    /// The files of the tree that a run is to test.
    [[nodiscard]] Files files_of(const RunOrder& order) const;
    /// The note of each landing, oldest first.
    [[nodiscard]] std::vector<std::pair<Oid, Note>> lineage() const;

    Disk disk = Disk::sound;
    Limits limits;
    LeaseRules rules{.turns = false};
    Time time{std::chrono::seconds(1'700'000'000)};
    /// What cycles have left for the host, until a test takes it.
    Effects effects;
    std::size_t records = 0;
    std::string revoked;
    /// While it is set, the writer's reads of such objects fail.
    std::optional<ObjectType> unreadable;
    std::vector<std::string> logged_faults;

private:
    [[nodiscard]] std::optional<std::string> get(std::string_view key) const override;
    void scan(std::string_view prefix, std::string_view start, const Visitor& visit) const override;
    Result<void> commit(const Record& record) override;
    [[nodiscard]] std::shared_ptr<const Policy> policy_at(const Oid& tree, const Objects& objects) const override;
    [[nodiscard]] bool still_allowed(const Pusher& pusher) const override { return pusher.id != revoked; }
    [[nodiscard]] bool has_models() const override { return true; }
    [[nodiscard]] ObjectPtr find(const Oid& id) const override;
    [[nodiscard]] std::shared_ptr<const Signer> at(Time /*time*/) const override { return signer_; }
    [[nodiscard]] Time now() const override { return time; }

    [[nodiscard]] Oid target_of(const std::string& name) const override;
    [[nodiscard]] std::vector<std::string> names_from(const std::string& prefix) const override;

    Pending submit(Refusable<Submission> submission, const Ledger& rows);
    void take_result(CycleResult result);
    Oid make_commit(const Files& files, const Oid& parent, const std::string& message);

    ObjectSet repository_;
    ObjectSet clones_;
    LayeredObjects everything_{clones_, repository_};
    std::map<std::string, Row, std::less<>> rows_;
    std::map<std::string, Oid> refs_;
    std::map<Oid, Oid> trunks_before_;

    std::shared_ptr<const Signer> signer_ = std::make_shared<Ed25519Signer>(std::string(32, 'k'));
    mutable std::map<std::set<std::string>, PretendPolicy> policies_;  ///< By the policy's files.
    Context context_;
    std::optional<Writer> writer_;
    std::vector<DraftedCycle> in_flight_;
    Oid root_;
};

}  // namespace ft::test
