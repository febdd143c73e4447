#include "gitd/host/repository.hpp"

#include "gitd/os/crash_point.hpp"
#include "gitd/os/log.hpp"
#include "gitd/review/consultation.hpp"
#include "gitd/upstream/trips.hpp"

namespace ft {

Repository::Repository(RepositorySettings settings, Facilities& facilities)
    : settings_(std::move(settings)),
      facilities_(&facilities),
      state_(facilities.database, settings_.scope()),
      store_({facilities.directory.repositories() / (settings_.name + ".git"), "refs/heads/" + settings_.trunk,
              settings_.id, settings_.scope()},
             facilities.database, facilities.cache),
      screen_([this](const Pusher& pusher) { return facilities_->accounts.may_still_land(pusher, settings_.name); },
              !facilities.models || !facilities.models->empty()),
      context_{settings_.name,
               settings_.trunk,
               &store_,
               &state_,
               &store_,
               &screen_,
               &facilities.keys,
               &facilities.clock,
               &facilities.limits,
               std::ranges::count(facilities.releases, settings_.name, &ReleaseSettings::repository) > 0},
      writer_(context_),
      held_(facilities.directory.scratch(), store_),
      repacker_(store_, facilities.directory.scratch()),
      watchers_(std::make_shared<Watchers>(facilities.pools.calls)),
      last_moved_(facilities.clock.now()) {
    store_.serve_as(writer_.head().tip, writer_.head().notes);
    publish();
}

Head Repository::head() const {
    const std::scoped_lock lock(mutex_);
    return head_;
}

std::optional<UpstreamSettings> Repository::upstream() const {
    const std::scoped_lock lock(mutex_);
    return upstream_;
}

std::chrono::milliseconds Repository::quiet_for() const {
    const std::scoped_lock lock(mutex_);
    return facilities_->clock.now() - last_moved_;
}

void Repository::post(std::move_only_function<void(Writer&)> task) {
    {
        const std::scoped_lock lock(mutex_);
        tasks_.push_back(std::move(task));
        if (std::exchange(draining_, true)) {
            return;
        }
    }
    facilities_->pools.writers.post([self = shared_from_this()] { self->drain(); });
}

Result<void> Repository::have_done(const std::function<void(Writer&, Done)>& start) {
    auto promise = std::make_shared<std::promise<Result<void>>>();
    auto result = promise->get_future();
    // Only the writer keeps the promise, so a task that is dropped ends the wait.
    post([&start, promise = std::move(promise)](Writer& writer) mutable {
        start(writer, [kept = std::move(promise)](Result<void> done) { kept->set_value(std::move(done)); });
    });
    return result.get();
}

/// No timer ticks: a change that finds the writer idle lands at once, and batches form while the last cycle syncs.
void Repository::drain() {
    // After this many, it goes to the back of the pool's queue, so that busy repositories cannot keep every thread.
    constexpr int rounds_max = 16;
    for (int round = 0; round < rounds_max; ++round) {
        std::unique_lock lock(mutex_);
        if (tasks_.empty() && !writer_.has_work()) {
            draining_ = false;
            return;
        }
        auto tasks = std::exchange(tasks_, {});
        lock.unlock();
        const auto attempt = [this](const auto& work) {
            try {
                work();
            } catch (const std::exception& failure) {
                log_error("the writer failed a task", {{"repository", settings_.name}, {"cause", failure.what()}});
            }
        };
        for (auto& task : tasks) {
            attempt([&] { task(writer_); });
        }
        attempt([this] { writer_.has_work() ? run_cycle() : publish(); });
        set_alarm();
    }
    facilities_->pools.writers.post([self = shared_from_this()] { self->drain(); });
}

void Repository::run_cycle() {
    const auto start = std::chrono::steady_clock::now();
    const std::uint64_t landings_before = writer_.head().landings;
    std::vector<Answer> answers = writer_.run_cycle();
    publish();
    for (const ProposalId id : writer_.take_questions()) {
        consult_models(shared_from_this(), id);
    }
    facilities_->dispatcher.follow(shared_from_this(), writer_.take_run_errands());
    if (auto trip = writer_.take_trip(); trip && facilities_->is_serving()) {
        start_trip(shared_from_this(), std::move(*trip));
    }
    Counters& counters = facilities_->counters;
    ++counters.cycles;
    counters.landings += writer_.head().landings - landings_before;
    counters.cycle_microseconds += (std::chrono::steady_clock::now() - start) / std::chrono::microseconds(1);
    const bool has_landed = writer_.head().landings != landings_before;
    // The writer bounds the rate, and each answer wakes a thread that would take its core. A few are not worth the hop.
    constexpr std::size_t own_answers_max = 4;
    const bool hands_over = answers.size() > own_answers_max && !facilities_->stopping;
    Task tell = [self = shared_from_this(), answers = std::move(answers), has_landed]() mutable {
        for (Answer& answer : answers) {
            answer();
        }
        if (has_landed) {
            crash_point("cycle-answered");
        }
    };
    hands_over ? facilities_->pools.requests.post(std::move(tell)) : tell();
}

void Repository::publish() {
    try {
        held_.update(writer_);
    } catch (const std::exception& failure) {
        log_error("held proposals cannot be made fetchable",
                  {{"repository", settings_.name}, {"cause", failure.what()}});
    }
    const std::scoped_lock lock(mutex_);
    last_moved_ = head_.tip == writer_.head().tip ? last_moved_ : facilities_->clock.now();
    const bool has_news = head_.events != writer_.head().events;
    head_ = writer_.head();
    const std::optional<Bond>& bond = writer_.outbox().bond();
    upstream_ = bond ? std::optional(bond->settings) : std::nullopt;
    stalled_ = writer_.stalled();
    if (has_news) {
        watchers_->ring();
    }
}

void Repository::set_alarm() {
    const auto due = writer_.next_due();
    if (!due || (!alarms_.empty() && *alarms_.begin() <= *due)) {
        return;
    }
    alarms_.insert(*due);
    facilities_->pools.alarms.at(*due, [weak = weak_from_this(), time = *due] {
        if (const auto self = weak.lock()) {
            self->post([repository = self.get(), time](Writer& /*writer*/) { repository->alarms_.erase(time); });
        }
    });
}

Result<void> Repository::set_trunk(Writer& writer, const Oid& tip, std::vector<RefMove> moves, const Objects& objects,
                                   const std::string& rewrite_accepted_by) {
    auto set = writer.set_trunk(tip, std::move(moves), objects, rewrite_accepted_by);
    publish();
    return set;
}

void Repository::propose(Submission submission, Reply reply, Progress progress) {
    Outcome refused{
        .trunk = head().tip, .head = submission.head, .pusher = submission.pusher, .time = submission.arrived};
    auto ticket = prepare(std::move(submission), context_, head());
    if (!ticket) {
        refused.refusal = std::move(ticket.error());
        reply(refused);
        return;
    }
    post([ticket = std::move(*ticket), reply = std::move(reply), progress = std::move(progress)](
             Writer& writer) mutable { writer.submit(std::move(ticket), std::move(reply), std::move(progress)); });
}

void Repository::hear_from(const Pusher& pusher) {
    if (writer_.desk().presence().hear(pusher.id, facilities_->clock.now())) {
        post([](Writer& writer) { writer.desk().holder_is_back(); });
    }
}

void Repository::stop_waiting() {
    post([](Writer& writer) { writer.close(); });
    watchers_->ring();
}

Result<void> Repository::commit_rows(std::vector<Row> rows) {
    const std::shared_lock lock(closing_mutex_);
    if (closed_) {
        return fail(ErrorKind::not_found, "the repository has been deleted", "check the name");
    }
    return state_.commit({{}, std::move(rows)});
}

void Repository::close() {
    {
        const std::unique_lock lock(closing_mutex_);
        closed_ = true;
    }
    stop_waiting();
    ask([this](Writer& /*writer*/) { store_.close(); });
    const auto repacks_ended = repacker_.pause();
}

}  // namespace ft
