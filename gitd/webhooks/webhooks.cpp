#include "gitd/webhooks/webhooks.hpp"

#include <fmt/core.h>

#include "gitd/forms/forms.hpp"
#include "gitd/os/log.hpp"
#include "hooks/events/feed_page.hpp"

namespace ft {
namespace {

using namespace std::chrono_literals;

constexpr char webhook_rows = std::to_underlying(Table::webhooks);
constexpr std::size_t webhooks_max = 20;
constexpr std::size_t page_events_max = 200;
// Saving a cursor takes a sync, which landings share. A kill repeats what was delivered in this time.
constexpr auto save_every = 1s;

Row row_of(const Webhook& hook) {
    return {webhook_rows + hook.id, codec::encode(hook), {}};
}

}  // namespace

Webhooks::Webhooks(const Catalog& catalog, Networks networks)
    : catalog_(&catalog), sender_(std::make_shared<WebhookSender>(std::move(networks))) {
    follow_term();
    thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
}

std::vector<Webhook> Webhooks::stored_in(const Repository& repository) {
    std::vector<Webhook> hooks;
    repository.state().scan({&webhook_rows, 1}, {}, [&](std::string_view /*key*/, std::string_view value) {
        hooks.push_back(codec::decode<Webhook>(value));
        return true;
    });
    return hooks;
}

bool Webhooks::is_in_term() const {
    return term_ != 0 && term_ == catalog_->database().term();
}

void Webhooks::follow_term() {
    const std::scoped_lock editing(edit_mutex_);
    {
        const std::scoped_lock lock(mutex_);
        active_.clear();
        term_ = catalog_->database().term();
    }
    for (const RepositoryPtr& repository : term_ != 0 ? catalog_->all() : std::vector<RepositoryPtr>{}) {
        for (const Webhook& hook : stored_in(*repository)) {
            activate(repository, hook);
        }
    }
}

void Webhooks::activate(const RepositoryPtr& repository, const Webhook& hook) {
    const auto active = std::make_shared<Active>(Active{repository, hook, {}, hook.cursor});
    {
        const std::scoped_lock lock(mutex_);
        active_[hook.id] = active;
    }
    repository->watchers().add([sender = sender_, weak = std::weak_ptr(active)] {
        sender->wake();
        return !weak.expired();
    });
}

Result<Webhook> Webhooks::add(const RepositoryPtr& repository, Webhook hook) {
    if (auto usable = sender_->check(hook.url); !usable) {
        return pass_on(usable);
    }
    const std::scoped_lock editing(edit_mutex_);
    if (list(*repository).size() >= webhooks_max) {
        return fail(ErrorKind::too_large, fmt::format("a repository has at most {} webhooks", webhooks_max),
                    "delete one first");
    }
    hook.id = to_hex(random_bytes(8));
    hook.key = random_bytes(32);
    hook.created = repository->now();
    hook.cursor = repository->head().events;
    if (auto stored = repository->commit_rows({row_of(hook)}); !stored) {
        return pass_on(stored);
    }
    activate(repository, hook);
    return hook;
}

std::vector<Webhook> Webhooks::list(const Repository& repository) const {
    if (!is_in_term()) {
        return stored_in(repository);
    }
    const std::scoped_lock lock(mutex_);
    std::vector<Webhook> hooks;
    for (const auto& [id, active] : active_) {
        if (active->repository.get() == &repository) {
            hooks.push_back(active->hook);
        }
    }
    return hooks;
}

Result<void> Webhooks::remove(Repository& repository, const std::string& id) {
    const std::scoped_lock editing(edit_mutex_);
    const std::string key = webhook_rows + id;
    if (!repository.state().get(key)) {
        return fail(ErrorKind::not_found, "there is no such webhook", "list them to find its id");
    }
    auto removed = repository.commit_rows({{key, {}, {}}});
    if (removed) {
        const std::scoped_lock lock(mutex_);
        active_.erase(id);
    }
    return removed;
}

void Webhooks::run(const std::stop_token& stop) {
    const std::stop_callback wake(stop, [this] { sender_->wake(); });
    auto saved = std::chrono::steady_clock::now();
    while (!stop.stop_requested()) {
        for (const PostResult& result : sender_->wait(start_due())) {
            finish(result);
        }
        if (const auto now = std::chrono::steady_clock::now(); now >= saved + save_every) {
            save();
            saved = now;
        }
    }
    save();
}

void Webhooks::refill(Active& active) {
    const FeedPage page = read_feed(active.repository->ledger(), active.read_to, page_events_max);
    const std::string& name = active.repository->settings().name;
    if (page.missed > 0) {
        const FeedItem gap = missed_item(active.read_to, page.missed, active.repository->now());
        active.waiting.push_back({gap.id, webhook_body(gap, name)});
    }
    for (const Event& event : page.events) {
        if (active.hook.wants(event.kind)) {
            active.waiting.push_back({event.id, webhook_body(feed_item(event), name)});
        }
    }
    active.read_to = page.end;
}

void Webhooks::send_next(Active& active, Time now) {
    Webhook& hook = active.hook;
    const Delivery& next = active.waiting.front();
    const std::string& repository = active.repository->settings().name;
    if (catalog_->accounts().may_still_read(hook.creator, hook.created, repository)) {
        sender_->start(fmt::format("{} {}", hook.id, term_.load()), hook.post(next.event, next.body, now));
        active.sending = true;
        return;
    }
    const std::string cause = fmt::format(
        "{}, who made it, can no longer read the repository; if it is still wanted, delete it and make another",
        hook.creator);
    hook.record(next.event, {.failure = cause}, now);
    active.unsaved = true;
    if (hook.failures == 1) {
        log_warning("a webhook is failing", {{"repository", repository}, {"webhook", hook.id}, {"cause", cause}});
    }
}

std::chrono::milliseconds Webhooks::start_due() {
    const std::scoped_lock lock(mutex_);
    std::erase_if(active_, [](const auto& entry) { return entry.second->repository->closed(); });
    const Time now = clock_.now();
    std::chrono::milliseconds pause = active_.empty() ? std::chrono::milliseconds(1h) : save_every;
    for (const auto& [id, active] : active_) {
        Webhook& hook = active->hook;
        if (active->sending || hook.gone || !is_in_term()) {
            continue;
        }
        if (hook.next_attempt > now) {
            pause = std::min(pause, hook.next_attempt - now);
            continue;
        }
        try {
            if (active->waiting.empty() && active->read_to < active->repository->head().events) {
                refill(*active);
                pause = 0ms;
            }
            if (!active->waiting.empty()) {
                send_next(*active, now);
            } else if (hook.cursor != active->read_to) {
                hook.cursor = active->read_to;
                active->unsaved = true;
            }
        } catch (const std::exception& failure) {
            log_error("a webhook cannot be sent", {{"webhook", id}, {"cause", failure.what()}});
            hook.record(hook.cursor + 1, {.failure = "the server failed; its log has the cause"}, now);
        }
    }
    return pause;
}

void Webhooks::finish(const PostResult& result) {
    const std::scoped_lock lock(mutex_);
    const auto [id, term] = cut(result.name, ' ');
    const auto found = active_.find(std::string(id));
    if (found == active_.end() || parse_number<std::uint64_t>(term) != term_) {
        return;
    }
    Active& active = *found->second;
    active.hook.record(active.waiting.front().event, result, clock_.now());
    active.sending = false;
    active.unsaved = true;
    if (result.failure.empty()) {
        active.waiting.pop_front();
    } else if (active.hook.failures == 1 || active.hook.gone) {
        log_warning("a webhook is failing",
                    {{"repository", active.repository->settings().name}, {"webhook", id}, {"cause", result.failure}});
    }
}

void Webhooks::save() {
    const std::scoped_lock editing(edit_mutex_);
    std::map<RepositoryPtr, std::vector<Row>> rows;
    {
        const std::scoped_lock lock(mutex_);
        for (const auto& [id, active] : active_) {
            if (std::exchange(active->unsaved, false) && is_in_term()) {
                rows[active->repository].push_back(row_of(active->hook));
            }
        }
    }
    for (auto& [repository, changed] : rows) {
        // A cursor that stays behind only repeats deliveries.
        std::ignore = repository->commit_rows(std::move(changed));
    }
}

}  // namespace ft
