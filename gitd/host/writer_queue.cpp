#include "gitd/host/writer_queue.hpp"

#include "gitd/host/repository.hpp"
#include "gitd/os/crash_point.hpp"

namespace ft {
namespace {

// One is synced while the next is drafted. More would only be smaller, and each costs a sync.
constexpr std::size_t cycles_in_flight_max = 2;
// After this many turns, a job goes to the back of the pool's queue, so that busy repositories cannot keep every
// thread.
constexpr int turns_max = 16;
// Each answer wakes a thread that would take the journal's core. A few are not worth the hop to another.
constexpr std::size_t own_answers_max = 4;

std::optional<UpstreamSettings> settings_of(const std::optional<UpstreamState>& upstream) {
    return upstream ? std::optional(upstream->settings) : std::nullopt;
}

}  // namespace

WriterQueue::WriterQueue(Repository& repository, Hosting& hosting)
    : repository_(&repository),
      hosting_(&hosting),
      writer_(repository.context()),
      term_(hosting.storage.database.term()) {
    GitStore& store = repository.store();
    store.serve_as(repository.context().trunk_ref(), writer_.head().tip);
    store.serve_as(std::string(notes_ref), writer_.head().notes);
    for (const BranchHead& branch : Ledger(repository.state(), writer_.head()).branch_heads()) {
        store.serve_as(ref_of_branch(branch.branch), branch.tip);
    }
    publish();
}

void WriterQueue::post_push(std::unique_ptr<PreparedPush> push, Reply reply, Progress progress) {
    enqueue({[push = std::move(push), reply = std::move(reply), progress = std::move(progress)](
                 Writer& writer) mutable { writer.submit(std::move(push), std::move(reply), std::move(progress)); },
             true});
}

void WriterQueue::enqueue(QueuedTask task) {
    std::unique_lock lock(mutex_);
    tasks_.push_back(std::move(task));
    if (claim_drafting()) {
        lock.unlock();
        run_on_pool(&WriterQueue::draft_rounds);
    }
}

Result<void> WriterQueue::run_and_wait(WriterCommand command, const FindBranch& where) {
    auto promise = std::make_shared<std::promise<Result<void>>>();
    auto result = promise->get_future();
    // Only the writer keeps the promise, so a task that is dropped ends the wait.
    post([&command, &where, promise = std::move(promise)](Writer& writer) mutable {
        writer.run(
            std::move(command), [kept = std::move(promise)](Result<void> done) { kept->set_value(std::move(done)); },
            where(writer));
    });
    return result.get();
}

void WriterQueue::start(std::move_only_function<void(Cycle&, Branch&)> command, FindBranch where) {
    post([command = std::move(command), where = std::move(where)](Writer& writer) mutable {
        writer.run(
            [command = std::move(command)](Cycle& cycle, Branch& branch) mutable {
                command(cycle, branch);
                return Result<void>{};
            },
            {}, where(writer));
    });
}

void WriterQueue::wake() {
    post([](Writer& /*writer*/) {});
}

void WriterQueue::finish_due_cycle() {
    // The second task is taken up after the cycle that was due at the first.
    ask([](Writer& /*writer*/) {});
    ask([](Writer& /*writer*/) {});
}

void WriterQueue::renew_leases(const std::string& pusher) {
    if (writer_.repository().intents.activity().record_call(pusher, repository_->now())) {
        post([](Writer& writer) { writer.repository().intents.holder_is_back(); });
    }
}

void WriterQueue::run_on_pool(void (WriterQueue::*job)()) {
    hosting_->writers.post([this, job, alive = repository_->shared_from_this()] { (this->*job)(); });
}

std::unique_lock<std::mutex> WriterQueue::lock_when_settled() {
    for (;;) {
        std::unique_lock writing(writer_mutex_);
        std::unique_lock lock(mutex_);
        if (in_flight_.empty()) {
            return writing;
        }
        // A cycle that fails needs the writer to be settled.
        writing.unlock();
        settled_.wait(lock, [this] { return in_flight_.empty(); });
    }
}

bool WriterQueue::may_draft() const {
    if (failure_ || in_flight_.empty()) {
        return failure_ || wants_round_ || !tasks_.empty();
    }
    const bool has_room = in_flight_.size() < cycles_in_flight_max && in_flight_.back().drafted.record &&
                          in_flight_.back().term == repository_->term();
    return has_room && (tasks_.empty() ? wants_round_ : tasks_.front().may_overlap_cycles);
}

bool WriterQueue::claim_drafting() {
    return may_draft() && !std::exchange(is_drafting_, true);
}

/// No timer ticks: a change that finds the writer idle lands at once, and batches form while the last cycles are under
/// way.
void WriterQueue::draft_rounds() {
    for (int turn = 0; turn < turns_max; ++turn) {
        std::unique_lock writing(writer_mutex_);
        work_round(take_round());
        const bool has_more = has_work();
        writing.unlock();

        std::unique_lock lock(mutex_);
        wants_round_ = wants_round_ || has_more;
        const bool starts_committing = !in_flight_.empty() && !failure_ && !std::exchange(is_committing_, true);
        const bool goes_on = is_drafting_ = may_draft();
        lock.unlock();
        if (starts_committing) {
            // Without other work, a change is spared the wait for another thread.
            goes_on ? run_on_pool(&WriterQueue::commit_cycles) : commit_cycles();
        }
        if (!goes_on) {
            return;
        }
    }
    run_on_pool(&WriterQueue::draft_rounds);
}

WriterQueue::Round WriterQueue::take_round() {
    const std::scoped_lock lock(mutex_);
    Round round{.committed = std::exchange(committed_, 0), .failure = std::exchange(failure_, std::nullopt)};
    for (; round.failure && !in_flight_.empty(); in_flight_.pop_front()) {
        round.lost.push_back(std::move(in_flight_.front().drafted));
    }
    settled_.notify_all();
    round.has_cycles_in_flight = !in_flight_.empty();
    for (; !tasks_.empty() && (in_flight_.empty() || tasks_.front().may_overlap_cycles); tasks_.pop_front()) {
        round.tasks.push_back(std::move(tasks_.front().task));
    }
    wants_round_ = false;
    return round;
}

void WriterQueue::work_round(Round round) {
    const auto attempt = [this](const auto& work) { return repository_->attempt("the writer failed a task", work); };
    for (; round.committed > 0; --round.committed) {
        writer_.on_committed();
    }
    if (round.failure) {
        writer_is_stale_ =
            !attempt([&] { finish_failure(writer_.on_failed(std::move(round.lost), *round.failure)); }) ||
            writer_is_stale_;
    }
    if (!round.has_cycles_in_flight && (writer_is_stale_ || term_ != repository_->term())) {
        attempt([this] { start_over(); });
    }
    for (auto& task : round.tasks) {
        attempt([&] { task(writer_); });
    }
    if (has_work()) {
        attempt([this] { draft_cycle(); });
    } else if (writer_.has_callers()) {
        attempt([this] { start_over(); });
    }
    stalled_ = writer_.stalled();
    if (term_ != 0) {
        set_alarm();
    }
}

bool WriterQueue::has_work() const {
    return term_ != 0 && writer_.has_work();
}

/// Until this has succeeded, the writer counts as that of a node which does not lead.
void WriterQueue::start_over() {
    const std::uint64_t term = repository_->term();
    term_ = 0;
    CycleResult result = writer_.start_over(not_leading(), term != 0);
    term_ = term;
    writer_is_stale_ = false;
    finish_failure(std::move(result));
}

void WriterQueue::finish_failure(CycleResult result) {
    publish();
    start_effects(std::move(result.effects), term_);
    give(std::move(result.answers));
}

void WriterQueue::draft_cycle() {
    CycleInFlight cycle{.term = term_, .started = std::chrono::steady_clock::now()};
    const std::uint64_t landings_before = writer_.head().landings;
    cycle.drafted = writer_.draft_cycle();
    cycle.landings = writer_.head().landings - landings_before;
    cycle.upstream = settings_of(writer_.trunk().upstream.outbox().state());
    const std::scoped_lock lock(mutex_);
    in_flight_.push_back(std::move(cycle));
    log(LogLevel::debug, "a cycle is drafted",
        {{"repository", repository_->settings().name}, {"inFlight", std::to_string(in_flight_.size())}});
}

void WriterQueue::commit_cycles() {
    std::unique_lock lock(mutex_);
    for (int turn = 0; turn < turns_max; ++turn) {
        CycleInFlight& cycle = in_flight_.front();
        lock.unlock();
        const Result<void> committed = commit_cycle(cycle);
        lock.lock();
        if (committed) {
            in_flight_.pop_front();
            ++committed_;
            wants_round_ = true;
            settled_.notify_all();
        } else {
            failure_ = committed.error();
        }
        if (claim_drafting()) {
            run_on_pool(&WriterQueue::draft_rounds);
        }
        if (failure_ || in_flight_.empty()) {
            is_committing_ = false;
            return;
        }
    }
    run_on_pool(&WriterQueue::commit_cycles);
}

Result<void> WriterQueue::commit_cycle(CycleInFlight& cycle) {
    Result<void> committed = std::unexpected(not_leading());
    try {
        if (cycle.term == repository_->term()) {
            committed = cycle.drafted.commit(repository_->store());
        }
    } catch (const std::exception& failure) {
        repository_->context().log_fault(failure.what());
        committed = fail(ErrorKind::internal, failure.what(), "push again; if it keeps failing, tell the operator");
    }
    if (!committed) {
        return committed;
    }
    repository_->publish(cycle.drafted.head, std::move(cycle.upstream), [&](HeldRefs& held) {
        held.follow((*cycle.drafted.record)->rows, Ledger(repository_->state(), cycle.drafted.head));
    });
    Counters& counters = hosting_->counters;
    ++counters.cycles;
    counters.landings += cycle.landings;
    counters.cycle_microseconds += (std::chrono::steady_clock::now() - cycle.started) / std::chrono::microseconds(1);
    CycleResult result = cycle.drafted.take_result();
    if (cycle.landings != 0) {
        result.answers.emplace_back([] { crash_point("cycle-answered"); });
    }
    repository_->attempt("a cycle's effects failed", [&] { start_effects(std::move(result.effects), cycle.term); });
    give(std::move(result.answers));
    return {};
}

void WriterQueue::give(std::vector<Answer> answers) {
    const bool hands_over = answers.size() > own_answers_max && !repository_->is_server_stopping();
    Task tell = [repository = repository_->shared_from_this(), answers = std::move(answers)]() mutable {
        for (Answer& answer : answers) {
            repository->attempt("an answer failed", [&] { answer(); });
        }
    };
    hands_over ? hosting_->replies.post(std::move(tell)) : tell();
}

void WriterQueue::follow(const SharedRecord& record, const JournalPlace& place) {
    const auto writing = lock_when_settled();
    writer_is_stale_ = true;
    repository_->store().follow(record, place);
    const Ledger ledger(repository_->state(), Ledger::load_head(repository_->state()));
    repository_->publish(ledger.head, settings_of(Outbox::stored_state(ledger)),
                         [&](HeldRefs& held) { held.follow(record.rows, ledger); });
}

void WriterQueue::start_effects(Effects effects, std::uint64_t term) {
    const RepositoryPtr repository = repository_->shared_from_this();
    for (const ProposalId id : effects.questions_for_models) {
        hosting_->effects.consult_models(repository, id);
    }
    if (!effects.runs_to_start.empty() || !effects.runs_to_cancel.empty()) {
        hosting_->effects.dispatch_runs(repository, std::move(effects.runs_to_start), effects.runs_to_cancel);
    }
    if (effects.upstream_operation) {
        hosting_->effects.contact_upstream(repository, std::move(*effects.upstream_operation), term);
    }
}

void WriterQueue::publish() {
    if (writer_is_stale_) {
        return;
    }
    stalled_ = writer_.stalled();
    repository_->publish(writer_.head(), settings_of(writer_.trunk().upstream.outbox().state()),
                         [this](HeldRefs& held) {
                             std::vector<ProposalId> ids;
                             for (const auto& [id, live] : writer_.proposals()) {
                                 if (live->outcome.status == Status::held) {
                                     ids.push_back(id);
                                 }
                             }
                             held.show_only(ids, Ledger(repository_->state(), writer_.head()));
                         });
}

void WriterQueue::publish_head() {
    repository_->publish(writer_.head(), repository_->upstream(), [](HeldRefs& /*held*/) {});
}

void WriterQueue::set_alarm() {
    const auto due = writer_.next_due();
    if (!due || (!alarms_.empty() && *alarms_.begin() <= *due)) {
        return;
    }
    alarms_.insert(*due);
    hosting_->alarms.post_at(*due, [this, weak = repository_->weak_from_this(), time = *due] {
        if (const auto alive = weak.lock()) {
            post([this, time](Writer& /*writer*/) { alarms_.erase(time); });
        }
    });
}

}  // namespace ft
