#pragma once

#include "lanes/branches/backport_stage.hpp"
#include "lanes/checks/brake_stage.hpp"
#include "lanes/checks/certifier_stage.hpp"
#include "lanes/checks/flake_stage.hpp"
#include "lanes/checks/gate/gate_stage.hpp"
#include "lanes/generate/generate_stage.hpp"
#include "lanes/proposals/journal_publisher.hpp"
#include "lanes/requests/contest_stage.hpp"
#include "lanes/review/pause_stage.hpp"
#include "lanes/review/recheck_stage.hpp"
#include "lanes/review/review_stage.hpp"
#include "lanes/upstream/upstream_publisher.hpp"
#include "lanes/work/intent_stage.hpp"
#include "lanes/work/turn_stage.hpp"

namespace ft {

/// What a writer holds for the whole repository, whichever branch a proposal is for. Unlike a `Branch`, it has callers
/// and work under way outside the writer, so it outlasts a failed cycle.
struct RepositoryState {
    RepositoryState(const Context& context, const Head& head) : intents(context, head) {}

    IntentService intents;
    Runs runs;
    OperationSlot upstream_operation;
};

/// What a writer holds for one branch: its proposals, its stages and its publishers. All of it is made from the stored
/// rows, and made again after a failed cycle.
class Branch {
public:
    Branch(const Context& context, const Ledger& ledger, RepositoryState& shared)
        : repository(shared),
          lifecycle(*context.limits, stages),
          pipeline(context, stages, lifecycle),
          admission(*context.limits, stages, lifecycle, pipeline),
          pause(lifecycle),
          turns(context, ledger, lifecycle),
          intents(repository.intents, lifecycle),
          contests(ledger, lifecycle, repository.intents, repository.runs),
          review(*context.screen, lifecycle, admission, repository.intents, contests),
          recheck(lifecycle, pipeline),
          flakes(repository.intents),
          gate(ledger, lifecycle, pipeline, repository.runs, flakes),
          generate(context, lifecycle, repository.runs, gate),
          certifier(context, ledger, admission, repository.intents, repository.runs),

          brake(certifier, repository.intents, lifecycle),
          journal(lifecycle, gate, *context.limits),
          upstream(context, ledger, repository.upstream_operation, lifecycle, pipeline, gate, repository.intents) {
        lifecycle.load(ledger, publisher());
    }

    Branch(const Branch&) = delete;
    Branch& operator=(const Branch&) = delete;

    [[nodiscard]] Publisher& publisher() {
        return upstream.outbox().state() ? static_cast<Publisher&>(upstream) : journal;
    }
    [[nodiscard]] const Publisher& publisher() const {
        return upstream.outbox().state() ? static_cast<const Publisher&>(upstream) : journal;
    }

    /// Tells every stage of a run's result. Returns false if the run is not under way.
    bool finish_run(Cycle& cycle, RunId id, RunResult result) {
        const auto finished = repository.runs.finish(cycle, id, std::move(result));
        for (Stage* stage : finished ? stages : StageList{}) {
            stage->on_run_finished(cycle, *finished);
        }
        return finished.has_value();
    }

    /// The one list of stages, in the order in which they are asked. The stages that cost the least come first, and the
    /// gate comes after all that can refuse, so that no run is spent on a proposal that could not land.
    const StageList stages{&pause,   &brake,    &turns,    &intents, &backports, &review,
                           &recheck, &generate, &contests, &gate,    &certifier, &flakes};

    RepositoryState& repository;
    Lifecycle lifecycle;
    Pipeline pipeline;
    Admission admission;

    PauseStage pause;
    TurnStage turns;
    IntentStage intents;
    BackportStage backports;
    ContestStage contests;
    ReviewStage review;
    RecheckStage recheck;
    FlakeStage flakes;
    GateStage gate;
    GenerateStage generate;
    CertifierStage certifier;

    BrakeStage brake;

    JournalPublisher journal;
    UpstreamPublisher upstream;
};

}  // namespace ft
