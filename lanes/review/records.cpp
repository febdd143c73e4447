#include "lanes/review/records.hpp"

#include <fmt/core.h>

#include "lanes/review/clearance.hpp"

namespace ft {
namespace {

constexpr std::size_t landings_per_path_max = 4;
// A landing of more files than this is generated, and is known well enough by its first.
constexpr std::size_t remembered_paths_max = 200;
constexpr std::chrono::days rejection_lifetime{30};
constexpr std::chrono::days doubt_lifetime{7};

}  // namespace

std::vector<PastLanding> past_landings(const Ledger& ledger, const Path& path, Time now) {
    auto landings =
        ledger.get<std::vector<PastLanding>>(Table::past_landings, path.str()).value_or(std::vector<PastLanding>{});
    std::erase_if(landings, [&](const PastLanding& landing) { return landing.time + PastLanding::recent_for < now; });
    return landings;
}

void remember_landing(Ledger& ledger, const PastLanding& landing, std::span<const Change> changes) {
    for (const Change& change : changes.first(std::min(changes.size(), remembered_paths_max))) {
        std::vector<PastLanding> landings = past_landings(ledger, change.path, landing.time);
        landings.insert(landings.begin(), landing);
        landings.resize(std::min(landings.size(), landings_per_path_max));
        ledger.put(Table::past_landings, change.path.str(), landings, landing.time + PastLanding::recent_for);
    }
}

std::optional<Decision> rejection_of(const Ledger& ledger, const Oid& head) {
    return ledger.get<Decision>(Table::rejections, head.raw());
}

void remember_rejection(Ledger& ledger, Decision rejection, Time now) {
    rejection.shown.reset();
    ledger.put(Table::rejections, rejection.head.raw(), rejection, now + rejection_lifetime);
}

Refusal rejected(const Decision& rejection) {
    return Refusal::of(Code::rejected, fmt::format("{} rejected it: {}", rejection.by, rejection.reason),
                       rejection.layer == layer::human
                           ? "change the commit to answer that, with git commit --amend, then push again"
                           : "change the commit to answer that; or push it again as it is, and a person will decide");
}

std::optional<std::string> doubt_about(const Ledger& ledger, const std::string& user, const Concern& concern) {
    return ledger.get<std::string>(Table::doubts, mark_of(concern) + user);
}

void remember_doubts(Ledger& ledger, const std::string& user, const Shown& question, const std::string& why, Time now) {
    for (const std::string& mark : question.marks) {
        ledger.put(Table::doubts, mark + user, why, now + doubt_lifetime);
    }
}

void forget_doubts(Ledger& ledger, const std::string& user, const Shown& question) {
    for (const std::string& mark : question.marks) {
        ledger.erase(Table::doubts, mark + user);
    }
}

Oid reverter_of(const Ledger& ledger, const Oid& landing) {
    const Oid reverter = ledger.get<Oid>(Table::reverts, landing.raw()).value_or(Oid{});
    return reverter && ledger.height_of(reverter) && !reverter_of(ledger, reverter) ? reverter : Oid{};
}

void remember_revert(Ledger& ledger, const Oid& landing, const Oid& reverter) {
    ledger.put(Table::reverts, landing.raw(), reverter);
}

}  // namespace ft
