#include "gitd/host/intent_commands.hpp"

#include "gitd/host/writer_queue.hpp"

namespace ft {

void call_intent(Repository& repository, IntentCall call, IntentCallback reply) {
    repository.writer_queue().post([call = std::move(call), reply = std::move(reply)](Writer& writer) mutable {
        writer.repository().intents.call(std::move(call), std::move(reply));
    });
}

std::uint64_t take_best_intent(Repository& repository, Pusher by, Wanted wanted, Time until, IntentCallback reply) {
    static std::atomic<std::uint64_t> takes{0};
    const std::uint64_t number = ++takes;
    Taker taker{std::move(by), until, std::move(reply), wanted};
    repository.writer_queue().post([number, taker = std::move(taker)](Writer& writer) mutable {
        writer.repository().intents.take(number, std::move(taker));
    });
    return number;
}

void cancel_take(Repository& repository, std::uint64_t number) {
    repository.writer_queue().post([number](Writer& writer) { writer.repository().intents.cancel_take(number); });
}

Result<void> report_attempt(Repository& repository, IntentId id, const Pusher& by, const Attempt& attempt) {
    return repository.writer_queue().edit_intents([&](IntentEditor& intents) -> Result<void> {
        Intent intent = intents.table().load(id, intents.cycle().ledger()).value();
        if (std::ranges::count(intent.last_holders, by.id) == 0) {
            return fail(ErrorKind::conflict, "only a token that has lately held an intent may report on it",
                        "take it first");
        }
        intents.add_attempt(std::move(intent), attempt);
        return {};
    });
}

Result<void> start_contest(Repository& repository, IntentId id, std::uint64_t attempts) {
    return repository.writer_queue().commit(
        [&](Cycle& cycle, Branch& branch) { return branch.contests.start(cycle, id, attempts); },
        WriterQueue::on(repository.ledger().get_or_default<Intent>(Table::intents, key_of(id)).spec.branch));
}

std::vector<IntentView> intent_views(Repository& repository, const std::vector<IntentId>& ids) {
    return repository.writer_queue().ask([&](Writer& writer) {
        const IntentTable& table = writer.repository().intents.table();
        const Ledger ledger = repository.ledger();
        std::vector<IntentView> views;
        for (const IntentId id : ids) {
            if (auto intent = table.load(id, ledger)) {
                views.push_back(table.view(std::move(*intent)));
            }
        }
        return views;
    });
}

std::vector<IntentView> intents_held_by(Repository& repository, const Pusher& pusher) {
    return repository.writer_queue().ask([&](Writer& writer) {
        const IntentTable& table = writer.repository().intents.table();
        std::vector<IntentView> views;
        for (const IntentId id : table.in_state(Intent::State::taken)) {
            if (table.find(id)->holder.id == pusher.id) {
                views.push_back(table.view(*table.find(id)));
            }
        }
        return views;
    });
}

std::vector<IntentId> live_intent_ids(Repository& repository, const std::set<Intent::State>& states, IntentId after,
                                      std::size_t count) {
    std::vector<IntentId> found;
    repository.writer_queue().ask([&](Writer& writer) {
        for (const Intent::State state : states) {
            const std::set<IntentId>& ids = writer.repository().intents.table().in_state(state);
            std::size_t left = count;
            for (auto id = ids.upper_bound(after); id != ids.end() && left > 0; ++id, --left) {
                found.push_back(*id);
            }
        }
    });
    std::ranges::sort(found);
    found.resize(std::min(found.size(), count));
    return found;
}

}  // namespace ft
