#include "lanes/ledger/past_landings.hpp"

namespace ft {
namespace {

constexpr std::size_t remembered_per_path_max = 4;
// A landing of more files than this is generated, and is known well enough by its first.
constexpr std::size_t remembered_paths_max = 200;

}  // namespace

std::vector<PastLanding> past_landings(const Ledger& ledger, const Path& path, Time now) {
    auto landings = ledger.get_or_default<std::vector<PastLanding>>(Table::past_landings, path.str());
    std::erase_if(landings, [&](const PastLanding& landing) { return landing.time + PastLanding::recent_for < now; });
    return landings;
}

void remember_landing(Ledger& ledger, const PastLanding& landing, std::span<const Change> changes) {
    for (const Change& change : changes.first(std::min(changes.size(), remembered_paths_max))) {
        std::vector<PastLanding> landings = past_landings(ledger, change.path, landing.time);
        landings.insert(landings.begin(), landing);
        landings.resize(std::min(landings.size(), remembered_per_path_max));
        ledger.put(Table::past_landings, change.path.str(), landings, landing.time + PastLanding::recent_for);
    }
}

Oid reverter_of(const Ledger& ledger, const Oid& landing) {
    auto stored = ledger.get<Oid>(Table::reverts, landing.raw());
    stored = stored || ledger.head.is_trunk() ? stored : ledger.get_of_trunk<Oid>(Table::reverts, landing.raw());
    const Oid reverter = stored.value_or(Oid{});
    return reverter && ledger.height_of(reverter) && !reverter_of(ledger, reverter) ? reverter : Oid{};
}

void remember_revert(Ledger& ledger, const Oid& landing, const Oid& reverter) {
    ledger.put(Table::reverts, landing.raw(), reverter);
}

}  // namespace ft
