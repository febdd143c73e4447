#pragma once

#include <memory>

#include "gitd/git/receive_pack.hpp"
#include "gitd/host/quarantine.hpp"
#include "gitd/host/trunk_commands.hpp"
#include "gitd/wire/push_request.hpp"
#include "gitd/wire/stream.hpp"
#include "hooks/receive/ref_rules.hpp"

namespace ft {

/// One push, from its commands to its report. Its steps run one after another, each on the thread that suits it, and
/// between them it holds none.
class Push : public std::enable_shared_from_this<Push> {
public:
    /// Judges the options and the refs.
    Push(Pool& git_pool, IncomingPush incoming, PushRequest request);

    /// False if everything has been refused already, so that the pack would only be thrown away.
    [[nodiscard]] bool wants_objects() const;
    [[nodiscard]] bool has_undecided() const;
    /// Whether the push names no ref but a proposal's, so that sending it twice does no harm.
    [[nodiscard]] bool only_proposes() const;

    /// Carries the push out, and reports. `pack` is complete, or null if there is none.
    void start(std::shared_ptr<PackReader> pack);

    /// Refuses all that is still undecided, and reports.
    void fail(const Error& error);

private:
    struct Command {
        RefUpdate update;
        RefPurpose purpose;
        std::optional<Refusal> refusal;
    };

    void judge();
    void refuse_pending(const Refusal& refusal);
    void refuse_protected();
    void refuse_obstructed();
    void refuse_tags_off_trunk();
    void apply_atomicity();
    [[nodiscard]] std::vector<Command*> pending_refs();
    [[nodiscard]] std::vector<Oid> pending_tips();
    [[nodiscard]] Command* pending_proposal();
    [[nodiscard]] Strictness strictness() const;

    /// Runs `step`, and turns what it throws into a refusal.
    void run_step(const std::function<void()>& step);
    void in_git_pool(std::function<void()> step);

    void unpack(PackReader& pack);
    [[nodiscard]] bool term_has_ended() const;
    void check_refs();
    void check_proposal();
    void check_files_then(const ObjectSet& files, std::function<void()> next);
    /// Has a thread that may wait write the large files of `pushed` ahead of the writer.
    void pack_ahead_then(const ObjectSet& pushed, std::function<void()> next);
    void store_refs();
    void import_trunk(const CommitRefs& commit);
    [[nodiscard]] Result<RefEdit> choose_moves();
    void finish_refs(const Result<void>& committed);
    void propose();
    void tell(std::string_view text);
    /// Whether the push is a proposal that got no verdict, and which another leader could take up.
    [[nodiscard]] bool is_cut_short_by_stop() const;
    void report(const std::optional<Outcome>& outcome);
    [[nodiscard]] std::string side_band_text(const std::optional<Outcome>& outcome) const;

    Pool* git_pool_;
    RepositoryPtr repository_;
    Pusher pusher_;
    PushRequest request_;
    std::shared_ptr<Output> output_;
    std::optional<PushOrder> delayed_from_;
    std::uint64_t term_;
    Options options_;
    std::vector<Command> commands_;
    std::optional<Quarantine> quarantine_;
    Quarantine::Checked for_refs_;
    Quarantine::Checked for_proposal_;
    std::vector<AheadPackPtr> ahead_packs_;
    /// Freeing a huge object takes milliseconds. The push keeps these until it reports, so that the writer never does
    /// it.
    std::vector<ObjectPtr> huge_objects_;
    bool refs_updated_ = false;
    bool uncertain_ = false;  ///< A write failed part of the way, so the refs may yet move.
    std::string pack_error_;
};

}  // namespace ft
