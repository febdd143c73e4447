#include "gitd/host/repository.hpp"

#include "gitd/host/writer_queue.hpp"
#include "lanes/land/protected_branches.hpp"

namespace ft {

std::string evidence_name(std::uint64_t repository, RunId run, std::string_view file) {
    return run == RunId::none ? fmt::format("{}-", repository)
                              : fmt::format("{}-{}-{}", repository, to_string(run), file);
}

Repository::Repository(RepositorySettings settings, Hosting& hosting)
    : settings_(std::move(settings)),
      hosting_(&hosting),
      state_(hosting.storage.database, settings_.scope()),
      store_({hosting.storage.directory.repositories() / (settings_.name + ".git"), "refs/heads/" + settings_.trunk,
              settings_.id, settings_.scope()},
             hosting.storage.database, hosting.storage.cache),
      lfs_(store_.directory(), settings_.scope(), hosting.storage.database),
      screen_(
          [this](const Pusher& pusher) { return hosting_->storage.accounts.may_still_land(pusher, settings_.name); },
          hosting.has_models),
      context_{settings_.name,
               settings_.trunk,
               &store_,
               &state_,
               &store_,
               &screen_,
               &hosting.storage.keys,
               &hosting.storage.clock,
               &hosting.storage.limits,
               &store_,
               hosting.repositories_with_release.contains(settings_.name),
               [name = settings_.name](std::string_view cause) {
                   log_error("the writer met a fault", {{"repository", name}, {"cause", cause}});
               },
               &hosting.parsers.syntax(),
               [&effects = hosting.effects] { return effects.runners(); }},
      held_(hosting.storage.directory.scratch(), store_),
      repacker_(store_, hosting.storage.directory.scratch()),
      watchers_(std::make_shared<Watchers>(hosting.calls)),
      last_moved_(hosting.storage.clock.now()),
      writer_queue_(std::make_unique<WriterQueue>(*this, hosting)) {}

Repository::~Repository() = default;

Head Repository::head() const {
    const std::scoped_lock lock(mutex_);
    return head_;
}

Result<Ledger> Repository::ledger_of(const std::string& branch) const {
    const auto seen = branch.empty() ? head() : Ledger::load_head(state_, branch);
    return seen ? Result<Ledger>(Ledger(state_, *seen)) : no_such_branch(branch);
}

std::optional<UpstreamSettings> Repository::upstream() const {
    const std::scoped_lock lock(mutex_);
    return upstream_;
}

std::chrono::milliseconds Repository::quiet_for() const {
    const std::scoped_lock lock(mutex_);
    return now() - last_moved_;
}

bool Repository::stalled() const {
    return writer_queue_->stalled();
}

void Repository::publish(const Head& head, std::optional<UpstreamSettings> upstream,
                         const std::function<void(HeldRefs&)>& update_held) {
    attempt("held proposals cannot be made fetchable", [&] { update_held(held_); });
    const std::scoped_lock lock(mutex_);
    last_moved_ = head_.tip == head.tip && head_.notes == head.notes ? last_moved_ : now();
    const bool has_news = head_.events != head.events;
    head_ = head;
    upstream_ = std::move(upstream);
    if (has_news) {
        watchers_->notify();
    }
}

void Repository::renew_leases(const std::string& pusher) {
    writer_queue_->renew_leases(pusher);
}

void Repository::mirror_refs() {
    if (upstream()) {
        hosting_->effects.mirror_refs(shared_from_this());
    }
}

void Repository::stop_waiting() {
    writer_queue_->post([](Writer& writer) { writer.close(); });
    watchers_->notify();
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
    writer_queue_->ask([this](Writer& /*writer*/) { store_.close(); });
    lfs_.close();
    const auto repacks_ended = repacker_.pause();
}

std::optional<User> Repository::find_person(const std::string& name) const {
    return hosting_->storage.accounts.find_person(name, settings_.name);
}

}  // namespace ft
