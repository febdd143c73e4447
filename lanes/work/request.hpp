#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ft/event.hpp"
#include "lanes/ledger/ledger.hpp"

namespace ft {

/// Something that must be true before a request has shipped.
struct Criterion {
    /// An `undecided` one could not be judged, and waits for a person, as an `unmet` one does.
    enum class State { open, met, unmet, undecided };
    static constexpr std::array<std::string_view, 4> state_names{"open", "met", "unmet", "undecided"};

    std::string text;
    bool is_command = false;
    State state = State::open;
    std::string reason;
    std::vector<std::string> quotes;  ///< The changed lines that meet a sentence.
    std::string model;
    std::string ticked_by;
    Oid commit;  ///< At which it was judged.

    [[nodiscard]] bool asks_the_same_as(const Criterion& other) const {
        return text == other.text && is_command == other.is_command;
    }
    [[nodiscard]] Criterion unjudged() const { return {text, is_command}; }
    static auto fields(auto& self) {
        return std::tie(self.text, self.is_command, self.state, self.reason, self.quotes, self.model, self.ticked_by,
                        self.commit);
    }
};

/// A wish in plain words, and the intents that it has become.
struct Request {
    /// One round of the planner's questions.
    struct Exchange {
        std::vector<std::string> questions;
        std::string answer;

        static auto fields(auto& self) { return std::tie(self.questions, self.answer); }
    };

    RequestId id = RequestId::none;
    std::string text;
    Pusher creator;
    Time created;
    IntentId plan = IntentId::none;
    std::vector<IntentId> tasks;
    std::vector<Exchange> exchanges;
    std::string cancelled;  ///< By whom, and why.
    std::vector<Criterion> criteria;
    IntentId repair = IntentId::none;  ///< The task that was added for unmet criteria.

    static auto fields(auto& self) {
        return std::tie(self.id, self.text, self.creator, self.created, self.plan, self.tasks, self.exchanges,
                        self.cancelled, self.criteria, self.repair);
    }
};

[[nodiscard]] inline std::optional<Request> find_request(const Ledger& ledger, RequestId id) {
    return ledger.get<Request>(Table::requests, to_string(id));
}

/// Stores the request, and lists it for judging while a criterion is open.
void store_request(Ledger& ledger, const Request& request);
[[nodiscard]] std::vector<RequestId> requests_to_judge(const Ledger& ledger);
void stop_judging(Ledger& ledger, RequestId id);

}  // namespace ft
