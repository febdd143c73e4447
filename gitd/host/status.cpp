#include "gitd/host/status.hpp"

#include "gitd/host/writer_queue.hpp"
#include "lanes/upstream/rewrite.hpp"

namespace ft {
namespace {

CheckStatus check_status(const CertificationState& state, const Head& head) {
    CheckStatus status{.certified = head.certified,
                       .health = CertificationState::health_names.at(static_cast<std::size_t>(state.health)),
                       .tested = state.last.commit,
                       .testing = state.round ? state.round->commit : Oid{},
                       .braked = head.braked,
                       .lost_tests = state.lost_tests,
                       .problem = state.problem};
    if (const auto& breakage = state.breakage) {
        status.failed_run = breakage->shown_failure().id;
        if (!breakage->is_bisected || breakage->unexplained) {
            status.bisecting = breakage->bad - breakage->good;
        }
        status.first_bad = breakage->first_bad;
        status.culprits = breakage->culprits;
        status.repair = breakage->repair;
    }
    return status;
}

std::optional<UpstreamStatus> upstream_status(const Outbox& outbox, const Ledger& ledger) {
    const std::optional<UpstreamState>& upstream = outbox.state();
    if (!upstream) {
        return std::nullopt;
    }
    UpstreamStatus status{.settings = upstream->settings,
                          .seen = outbox.seen(),
                          .pushed = upstream->pushed != Time{} ? std::optional(upstream->pushed) : std::nullopt,
                          .unsettled = outbox.sealed() ? outbox.sealed()->tip : Oid{},
                          .is_pushing = outbox.sealed() && !outbox.is_in_doubt(),
                          .problem = outbox.problem(),
                          .follow_problem = outbox.follow_problem()};
    std::ranges::transform(outbox.behind(ledger), std::back_inserter(status.behind), &PushedRef::name);
    return status;
}

std::optional<Halt> halt_of(Repository& repository, const Head& head, const Outbox& outbox) {
    if (const auto moved = head.is_trunk() ? repository.store().trunk_moved() : std::nullopt) {
        return Halt{"something other than the server moved trunk on disk", *moved};
    }
    const auto rewritten = outbox.state().value_or(UpstreamState{}).rewritten;
    return rewritten ? std::optional(Halt{describe_rewrite(*rewritten).message, *rewritten}) : std::nullopt;
}

}  // namespace

std::future<RepositoryStatus> request_status(Repository& repository, std::string branch) {
    return repository.writer_queue().submit([&repository, name = std::move(branch)](Writer& writer) {
        const LoadedBranch* found = writer.branch(name);
        const LoadedBranch& loaded = found != nullptr ? *found : *writer.branch({});
        const Head head = writer.head().on(loaded.head);
        const Ledger ledger(repository.state(), head);
        const IntentTable& table = writer.repository().intents.table();
        RepositoryStatus status{.head = head,
                                .uncertified = head.height - ledger.height_of(head.certified).value_or(0),
                                .intents_over_budget = table.over_budget().size(),
                                .checks = check_status(loaded.branch.certifier.state(), head),
                                .upstream = upstream_status(loaded.branch.upstream.outbox(), ledger),
                                .halt = halt_of(repository, head, loaded.branch.upstream.outbox()),
                                .is_stalled = writer.stalled()};
        for (const auto& [id, live] : writer.proposals()) {
            ++(live->outcome.status == Status::held ? status.held : status.queued);
        }
        using enum Intent::State;
        for (const Intent::State state : {blocked, open, taken, escalated}) {
            status.live_intents[state] = table.in_state(state).size();
        }
        return status;
    });
}

}  // namespace ft
