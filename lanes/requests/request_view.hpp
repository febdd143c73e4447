#pragma once

#include <array>
#include <map>

#include "lanes/checks/releases.hpp"
#include "lanes/requests/requests.hpp"

namespace ft {

/// Where a request stands.
struct RequestView {
    enum class Stage { proposed, needs_answer, building, checking, shipped, not_built };
    static constexpr std::array<std::string_view, 6> stage_names{"proposed", "needs-answer", "building",
                                                                 "checking", "shipped",      "not-built"};

    Request request;
    std::vector<Intent> tasks;
    Stage stage = Stage::proposed;
    std::string reason;  ///< What it waits for, or why it was not built.
    bool needs_person = false;
    bool awaits_judging = false;         ///< All has landed and is certified, and some criteria are open.
    ProposalId held = ProposalId::none;  ///< The change for one of its tasks on which a person has to decide.
    std::optional<Release> release;      ///< The live release, if that has all of the request's landings.
};

/// What stands between a change and shipping.
struct Shipping {
    bool is_certified = false;  ///< The policy has checks that certify.
    bool is_released = false;
    std::map<IntentId, ProposalId> held;  ///< The changes that wait for a person's decision, by their intents.
};

[[nodiscard]] RequestView view_of(Request request, const Ledger& ledger, const Shipping& shipping);

/// The newest first.
[[nodiscard]] std::vector<Request> latest_requests(const Ledger& ledger, std::size_t count);

/// The newest of the latest requests that has much the same words as `text`, and is open or shipped.
[[nodiscard]] std::optional<RequestView> likely_duplicate(const std::string& text, const Ledger& ledger,
                                                          const Shipping& shipping);

/// Whether trunk has `commit` at or before `tip`.
[[nodiscard]] bool is_within(const Oid& commit, const Oid& tip, const Ledger& ledger);

}  // namespace ft
