#pragma once

#include "gitd/host/repository.hpp"
#include "lanes/checks/releases.hpp"
#include "lanes/requests/request_view.hpp"

/// Commands for requests, budgets and releases. Each blocks until it is durable.
namespace ft {

[[nodiscard]] Result<RequestId> make_request(Repository& repository, const std::string& text, const Pusher& by);
/// From the holder of the `plan` intent `id`.
[[nodiscard]] Result<RequestId> submit_plan(Repository& repository, IntentId id, const Plan& plan, const Pusher& by);
/// `round` counts from 1, and says which questions the person was shown.
[[nodiscard]] Result<void> answer_request(Repository& repository, RequestId id, std::uint64_t round,
                                          const std::string& text);
/// Also returns the request's live proposals.
[[nodiscard]] Result<void> cancel_request(Repository& repository, RequestId id, const std::string& reason,
                                          const Pusher& by);

[[nodiscard]] Result<void> edit_criteria(Repository& repository, RequestId id, const std::vector<Criterion>& typed);
[[nodiscard]] Result<void> tick_criterion(Repository& repository, RequestId id, const std::string& text,
                                          const std::string& user);
[[nodiscard]] Result<void> settle_criteria(Repository& repository, const Request& judged);
[[nodiscard]] Result<void> stop_judging(Repository& repository, RequestId id);

[[nodiscard]] Shipping shipping_of(Repository& repository);

/// A change to a cap on spending. What it leaves out stays as it is.
struct CapEdit {
    std::optional<std::uint64_t> tokens;
    std::optional<std::uint64_t> cost_micros;
};
struct CapEdits {
    CapEdit request;
    CapEdit user;
    CapEdit repository;
};
[[nodiscard]] Result<void> edit_request_cap(Repository& repository, RequestId id, const CapEdit& edit);
[[nodiscard]] Result<void> edit_caps(Repository& repository, const CapEdits& edits);

/// `release_certified` and `roll_back_release` return the id of the release that they queue.
[[nodiscard]] Result<std::uint64_t> release_certified(Repository& repository, const std::string& by);
[[nodiscard]] Result<std::uint64_t> roll_back_release(Repository& repository, const Rollback& rollback);
/// Fails if the release has been skipped meanwhile.
[[nodiscard]] Result<void> save_release(Repository& repository, const Release& release);

}  // namespace ft
