#include "lanes/review/deciders.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "ft/text.hpp"

namespace ft {
namespace {

/// Providers call the team `web` of `org` by any of these names.
bool is_team(std::string_view team, std::string group) {
    std::ranges::replace(group, ':', '/');
    const std::string_view bare = std::string_view(group).substr(group.starts_with('/') ? 1 : 0);
    return equal_ignoring_case(team, bare) || equal_ignoring_case(cut(team, '/').second, bare);
}

bool is_named(const Reviewer& reviewer, const std::string& name) {
    return name.contains('/')
               ? std::ranges::any_of(reviewer.groups, [&](const std::string& group) { return is_team(name, group); })
               : name == any_colleague || equal_ignoring_case(name, reviewer.user);
}

}  // namespace

std::vector<Concern> concerns_of_people(const Review& review) {
    std::vector<Concern> concerns;
    concerns.reserve(review.objectors.size());
    for (const std::string& objector : review.objectors) {
        concerns.push_back({.check = std::string(changes_check),
                            .reason = fmt::format("has to satisfy {}, who asked for changes", objector),
                            .deciders = {objector}});
    }
    if (!review.reviewer.empty()) {
        const std::string who = review.reviewer == any_colleague ? "a colleague" : review.reviewer;
        concerns.push_back({.check = std::string(asked_check),
                            .reason = fmt::format("waits for a review by {}, as its pusher asked", who),
                            .deciders = {review.reviewer}});
    }
    return concerns;
}

std::vector<std::string> marks_for(const Reviewer& reviewer, const Outcome& held) {
    std::vector<std::string> marks;
    for (const OpenPart& part : held.review.question.parts) {
        if (held.status == Status::held && reviewer.user != held.pusher.user &&
            std::ranges::any_of(part.deciders, [&](const std::string& name) { return is_named(reviewer, name); })) {
            std::ranges::copy(part.marks, std::back_inserter(marks));
        }
    }
    std::ranges::sort(marks);
    return marks;
}

bool waits_for(const Reviewer& reviewer, const Outcome& held, bool allows_self_approval) {
    const auto& parts = held.review.question.parts;
    const bool needs_admin = parts.empty() || std::ranges::any_of(parts, std::ranges::empty, &OpenPart::deciders);
    const bool is_for_admin =
        reviewer.is_admin && needs_admin && (allows_self_approval || reviewer.user != held.pusher.user);
    return held.review.awaits == Review::Awaits::person && (is_for_admin || !marks_for(reviewer, held).empty());
}

std::string describe_deciders(const Shown& question) {
    // The others have less to say where only an admin, or someone by name, can answer.
    const auto breadth = [](const OpenPart& part) {
        return part.deciders.empty() ? 0 : part.deciders.front() == any_colleague ? 2 : 1;
    };
    const auto narrowest = std::ranges::min_element(question.parts, {}, breadth);
    if (narrowest == question.parts.end() || narrowest->deciders.empty()) {
        return "an admin";
    }
    const std::vector<std::string>& names = narrowest->deciders;
    return names.front() == any_colleague ? "any other member" : fmt::format("{} or an admin", fmt::join(names, ", "));
}

}  // namespace ft
