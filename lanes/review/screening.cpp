#include "lanes/review/screening.hpp"

#include <set>

#include <fmt/core.h>

#include "lanes/review/records.hpp"

namespace ft {
namespace {

Candidate candidate_of(Ticket& ticket, std::span<const Step> steps, const Objects& objects) {
    const Submission& submission = ticket.submission;
    return {.steps = steps,
            .pusher = &submission.pusher,
            .objects = &objects,
            .diffs = &ticket.memo.diffs,
            .is_ordered = submission.order.has_value()};
}

}  // namespace

const Refusable<Screening>& screen_as_pushed(Ticket& ticket, const std::shared_ptr<const Policy>& policy,
                                             const Ledger& ledger, const Objects& objects) {
    if (ticket.screened_by != policy) {
        const Submission& submission = ticket.submission;
        Candidate candidate = candidate_of(ticket, ticket.proposal->steps, objects);
        candidate.others_landings = [&](const Path& path) {
            std::vector<PastLanding> landings = past_landings(ledger, path, submission.arrived);
            std::erase_if(landings, [&](const PastLanding& landing) {
                const bool is_own = landing.intent == submission.options.intent &&
                                    (!landing.intent.empty() || landing.pusher.id == submission.pusher.id);
                return is_own || !ledger.height_of(landing.commit);
            });
            return landings;
        };
        ticket.screening = policy->examine(candidate);
        ticket.screened_by = policy;
    }
    return ticket.screening;
}

Refusable<void> screen_merges(Screening& screening, Ticket& ticket, const Rebased& rebased, const Policy& policy,
                              const Objects& objects) {
    if (std::ranges::all_of(rebased.merges, [](const auto& merges) { return merges.empty(); })) {
        return {};
    }
    auto merged = policy.examine(candidate_of(ticket, rebased.steps, objects));
    if (!merged) {
        return pass_on(merged);
    }
    std::set<std::pair<std::string, Path>> known;
    for (const Concern& concern : screening.concerns) {
        known.emplace(concern.check, concern.path);
    }
    std::ranges::copy_if(merged->concerns, std::back_inserter(screening.concerns),
                         [&](const Concern& concern) { return !known.contains({concern.check, concern.path}); });
    screening.remarks = std::move(merged->remarks);
    return {};
}

Refusable<void> recall_rejections(Screening& screening, const Ticket& ticket, const Ledger& ledger) {
    for (Concern& concern : screening.concerns) {
        if (const auto why = concern.asked < Asked::person ? doubt_about(ledger, ticket.submission.pusher.user, concern)
                                                           : std::nullopt) {
            concern.asked = Asked::person;
            concern.reason += fmt::format(", as before when {}", *why);
        }
    }
    for (const Oid& commit : ticket.proposal->commits) {
        const auto rejection = rejection_of(ledger, commit);
        if (!rejection) {
            continue;
        }
        if (commit == ticket.submission.head && rejection->layer == layer::human) {
            return std::unexpected(rejected(*rejection));
        }
        screening.concerns.push_back({.check = "rejected",
                                      .reason = fmt::format("holds commit {}, which {} rejected: {}",
                                                            commit.abbreviated(), rejection->by, rejection->reason)});
    }
    return {};
}

}  // namespace ft
