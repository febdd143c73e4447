#include "lanes/requests/request_view.hpp"

#include <fmt/core.h>

namespace ft {
namespace {

constexpr std::uint64_t compared_requests_max = 2'000;

Intent stored_intent(const Ledger& ledger, IntentId id) {
    return ledger.get<Intent>(Table::intents, key_of(id)).value();
}

void tell_if_stuck(RequestView& view, const Intent& intent) {
    if (intent.state == Intent::State::escalated ||
        (intent.is_live() && intent.spec.waits_for == IntentSpec::Wait::budget)) {
        view.needs_person = true;
        view.reason = intent.state == Intent::State::escalated
                          ? fmt::format("intent {} is escalated: {}", to_string(intent.id), intent.reason)
                          : intent.reason;
    }
}

void tell_if_held(RequestView& view, const Intent& task, const Shipping& shipping) {
    if (const auto held = shipping.held.find(task.id); held != shipping.held.end() && task.is_live()) {
        view.needs_person = true;
        view.held = held->second;
        view.reason = fmt::format("proposal {}, for intent {}, waits for a person's decision", to_string(view.held),
                                  to_string(task.id));
    }
}

void judge_plan(RequestView& view, const Intent& plan) {
    if (!plan.is_live()) {
        view.stage = RequestView::Stage::not_built;
        view.reason = "its plan was withdrawn" + (plan.reason.empty() ? "" : ": " + plan.reason);
    } else if (plan.spec.waits_for == IntentSpec::Wait::answer) {
        view.stage = RequestView::Stage::needs_answer;
        view.reason = "the planner has questions";
        view.needs_person = true;
    } else {
        view.reason = plan.state == Intent::State::taken ? "it is being planned" : "it waits for a planner";
        tell_if_stuck(view, plan);
    }
}

/// Returns whether any criterion is still to be met.
bool tell_of_criteria(RequestView& view) {
    const std::vector<Criterion>& criteria = view.request.criteria;
    const auto unmet =
        std::ranges::find_if(criteria, [](const Criterion& one) { return one.state != Criterion::State::met; });
    if (unmet == criteria.end()) {
        return false;
    }
    view.awaits_judging = std::ranges::count(criteria, Criterion::State::open, &Criterion::state) > 0;
    view.needs_person = !view.awaits_judging;
    view.reason = view.awaits_judging
                      ? "it has landed, and its criteria are being judged"
                      : fmt::format("{}: {}",
                                    unmet->state == Criterion::State::unmet ? "this is still not met"
                                                                            : "a person must say whether this is met",
                                    unmet->text);
    return true;
}

void judge_landed(RequestView& view, const Ledger& ledger, const Shipping& shipping) {
    const auto has_all = [&](const Oid& tip) {
        return std::ranges::all_of(view.tasks, [&](const Intent& task) {
            return task.state != Intent::State::landed || is_within(task.commit, tip, ledger);
        });
    };
    const auto live = find_release(ledger, ledger.head.live_release);
    view.release = live && has_all(live->commit) ? live : std::nullopt;
    view.stage = RequestView::Stage::checking;
    if (!has_all(ledger.head.tip)) {
        view.stage = RequestView::Stage::not_built;
        view.reason = "trunk has lost some of its landings";
    } else if (shipping.is_certified && !has_all(ledger.head.certified)) {
        view.reason = "it has landed, and waits for trunk to be green";
    } else if (tell_of_criteria(view)) {
        return;
    } else if (shipping.is_released && !view.release) {
        view.needs_person = ledger.head.releases_ended == ledger.head.releases;
        view.reason = !view.needs_person ? "it is certified, and waits for its release"
                      : shipping.is_certified
                          ? "it is certified, and the live release lacks it; git ft release shows why"
                          : "only what is certified is released, and the policy has no check for that";
    } else {
        view.stage = RequestView::Stage::shipped;
    }
}

void judge_tasks(RequestView& view, const Ledger& ledger, const Shipping& shipping) {
    const auto dropped = std::ranges::find_if(view.tasks, [&](const Intent& task) {
        return task.state == Intent::State::withdrawn && task.id != view.request.repair &&
               std::ranges::count(view.request.tasks, task.lost_to) == 0;
    });
    if (const auto left = std::ranges::count_if(view.tasks, &Intent::is_live); left > 0) {
        view.stage = RequestView::Stage::building;
        view.reason = fmt::format("{} of {} tasks left", left, view.tasks.size());
        for (const Intent& task : view.tasks) {
            tell_if_held(view, task, shipping);
            tell_if_stuck(view, task);
        }
    } else if (dropped != view.tasks.end()) {
        view.stage = RequestView::Stage::not_built;
        view.reason = fmt::format("intent {} was withdrawn{}{}", to_string(dropped->id),
                                  dropped->reason.empty() ? "" : ": ", dropped->reason);
    } else {
        judge_landed(view, ledger, shipping);
    }
}

}  // namespace

bool is_within(const Oid& commit, const Oid& tip, const Ledger& ledger) {
    const auto height = ledger.height_of(commit);
    return height && *height <= ledger.height_of(tip).value_or(0);
}

RequestView view_of(Request request, const Ledger& ledger, const Shipping& shipping) {
    RequestView view{std::move(request)};
    std::ranges::transform(view.request.tasks, std::back_inserter(view.tasks),
                           [&](IntentId id) { return stored_intent(ledger, id); });
    if (!view.request.cancelled.empty()) {
        view.stage = RequestView::Stage::not_built;
        view.reason = view.request.cancelled;
    } else if (view.tasks.empty()) {
        judge_plan(view, stored_intent(ledger, view.request.plan));
    } else {
        judge_tasks(view, ledger, shipping);
    }
    return view;
}

std::vector<Request> latest_requests(const Ledger& ledger, std::size_t count) {
    std::vector<Request> requests;
    for (std::uint64_t id = ledger.head.requests; id > 0 && requests.size() < count; --id) {
        requests.push_back(find_request(ledger, RequestId{id}).value());
    }
    return requests;
}

std::optional<RequestView> likely_duplicate(const std::string& text, const Ledger& ledger, const Shipping& shipping) {
    for (Request& request : latest_requests(ledger, compared_requests_max)) {
        if (say_much_the_same(text, request.text)) {
            if (RequestView view = view_of(std::move(request), ledger, shipping);
                view.stage != RequestView::Stage::not_built) {
                return view;
            }
        }
    }
    return std::nullopt;
}

}  // namespace ft
