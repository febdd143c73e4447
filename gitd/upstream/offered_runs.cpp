#include "gitd/upstream/offered_runs.hpp"

#include <ranges>

#include "ft/text.hpp"
#include "gitd/host/check_commands.hpp"
#include "lanes/checks/runs.hpp"

namespace ft {
namespace {

constexpr std::string_view branches_prefix = "refs/heads/fasttrunk/checks/";

/// The runs that are under way, by their branches on the upstream.
std::map<std::string, Run> offered_runs(const Ledger& ledger) {
    std::map<std::string, Run> runs;
    ledger.scan(Table::offers, {}, [&](std::string_view key, std::string_view /*value*/) {
        if (auto run = ledger.get<Run>(Table::runs, key)) {
            runs.emplace(std::string(branches_prefix) + to_string(run_of(key)), std::move(*run));
        }
        return true;
    });
    return runs;
}

void take_result(const UpstreamLink& link, const Run& run) {
    const std::vector<CommitStatus> statuses = link.forge().statuses(run.offered);
    const auto latest = std::ranges::find_if(statuses, [&](const CommitStatus& status) {
        return status.name == run.check.external &&
               (run.check.reporter.empty() || equal_ignoring_case(status.reporter, run.check.reporter));
    });
    if (latest != statuses.end() && latest->state != CommitStatus::State::pending) {
        const auto status =
            latest->state == CommitStatus::State::passed ? RunResult::Status::passed : RunResult::Status::failed;
        // The run may have ended in another way meanwhile.
        std::ignore = report_external_result(
            *link.repository, run,
            {status, latest->reporter.empty() ? latest->name : latest->reporter, latest->url, latest->description});
    }
}

}  // namespace

void OfferedRuns::update(const UpstreamLink& link, const Listing* seen) {
    const Ledger ledger = link.repository->ledger();
    const std::map<std::string, Run> runs = offered_runs(ledger);
    is_waiting_ = !runs.empty();
    for (const auto& [name, run] : runs) {
        if (const auto offer =
                pushed_.contains(name) ? std::nullopt : ledger.get<Offer>(Table::offers, key_of(run.id))) {
            link.push({{name, offer->commit}}, offer->objects);
            pushed_[name] = offer->commit;
        }
    }
    // A host without a token may have no API either. Its CI then reports to this server.
    if (!link.client->access_to(link.settings.url).token.empty()) {
        std::ranges::for_each(runs | std::views::values, [&](const Run& run) { take_result(link, run); });
    }
    Listing there = seen != nullptr ? *seen : Listing{};
    there.insert(pushed_.begin(), pushed_.end());
    std::vector<PushedRef> ended;
    for (const auto& [name, commit] : there) {
        if (name.starts_with(branches_prefix) && !runs.contains(name)) {
            ended.push_back({name, {}, commit});
            pushed_.erase(name);
        }
    }
    link.push(std::move(ended));
}

}  // namespace ft
