#include "gitd/review/acceptor.hpp"

#include <future>

#include <fmt/core.h>

#include "gitd/host/request_commands.hpp"
#include "hooks/screen/trunk_policy.hpp"
#include "lanes/checks/probes.hpp"
#include "lanes/checks/runs.hpp"
#include "lanes/requests/acceptance.hpp"
#include "notes/git/commit.hpp"
#include "notes/git/tree_diff.hpp"
#include "notes/text/encoding.hpp"

namespace ft {
namespace {

constexpr std::chrono::milliseconds acceptor_pause{500};
// As at the gate, one failure may be chance.
constexpr int command_tries = 2;

std::vector<Step> landed_steps_of(const RequestView& view, const Ledger& ledger, const Objects& objects) {
    std::set<std::uint64_t> heights;
    for (const Intent& task : view.tasks) {
        if (const auto height = task.state == Intent::State::landed ? ledger.height_of(task.commit) : std::nullopt;
            height > 1) {
            for (auto [first, last] = heights_of_landing(*height, ledger, objects); first <= last; ++first) {
                heights.insert(first);
            }
        }
    }
    Trees trees(objects);
    std::vector<Step> steps;
    for (const std::uint64_t height : heights) {
        const Oid commit = ledger.commit_at(height);
        const Oid before = read_commit(objects, ledger.commit_at(height - 1)).tree;
        const Oid after = read_commit(objects, commit).tree;
        steps.push_back({commit, before, after, diff_trees(trees, before, after)});
    }
    return steps;
}

/// After an edit the judging starts again, and does not wait for a command that has been dropped.
bool has_changed(const Request& asked, const Ledger& ledger) {
    const Request now = find_request(ledger, asked.id).value();
    const auto is_alike = [](const Criterion& one, const Criterion& other) {
        return one.asks_the_same_as(other) && one.ticked_by == other.ticked_by;
    };
    return !now.cancelled.empty() || !std::ranges::equal(now.criteria, asked.criteria, is_alike);
}

RequestDiff diff_of(const RequestView& view, const Oid& commit, Repository& repository) {
    const Objects& objects = repository.store();
    const std::vector<Step> steps = landed_steps_of(view, repository.ledger(), objects);
    RequestDiff diff{{repository.settings().id, view.request.creator.user, to_string(view.request.plan)},
                     write_brief(steps, objects, repository.limits().review_diff_bytes_max)};
    if (diff.brief.omission.empty()) {
        diff.changed_lines = lines_changed_by(steps, read_commit(objects, commit).tree, objects);
    }
    return diff;
}

}  // namespace

Acceptor::Acceptor(Catalog& catalog, Dispatcher& checks, ModelReviewer& models) : checks_(&checks), models_(&models) {
    ticker_.emplace("acceptor", acceptor_pause, [this, &catalog] {
        for (const RepositoryPtr& repository :
             catalog.database().leads() ? catalog.all() : std::vector<RepositoryPtr>{}) {
            repository->attempt("requests cannot be judged", [&] { look_at(repository); });
        }
    });
}

Acceptor::~Acceptor() {
    is_ending_ = true;
    ticker_.reset();
    pool_.stop();
}

void Acceptor::look_at(const RepositoryPtr& repository) {
    const std::vector<RequestId> ids = requests_to_judge(repository->ledger());
    const Shipping shipping = ids.empty() ? Shipping{} : shipping_of(*repository);
    for (const RequestId id : ids) {
        const Key key(repository->settings().id, id);
        std::unique_lock lock(mutex_);
        const Ledger ledger = repository->ledger();
        RequestView view = view_of(find_request(ledger, id).value(), ledger, shipping);
        if (view.awaits_judging && under_way_.insert(key).second) {
            pool_.post([this, repository, key, view = std::move(view)]() mutable {
                repository->attempt("a request cannot be judged", [&] { judge(repository, std::move(view)); });
                const std::scoped_lock ended(mutex_);
                under_way_.erase(key);
            });
        } else if (view.stage == RequestView::Stage::not_built) {
            lock.unlock();
            std::ignore = stop_judging(*repository, id);
        }
    }
}

void Acceptor::judge(const RepositoryPtr& repository, RequestView view) {
    const Request asked = view.request;
    const std::function abandon = [&] {
        return is_ending_ || repository->is_server_stopping() || repository->closed() || repository->term() == 0 ||
               has_changed(asked, repository->ledger());
    };
    const Head head = repository->head();
    const Oid commit = shipping_of(*repository).is_certified ? head.certified : head.tip;
    std::optional<RequestDiff> diff;
    for (Criterion& criterion : view.request.criteria) {
        if (criterion.state != Criterion::State::open || abandon()) {
            continue;
        }
        criterion.commit = commit;
        if (!criterion.is_command && !diff) {
            diff = diff_of(view, commit, *repository);
        }
        criterion = criterion.is_command ? run_command(repository, criterion, abandon)
                                         : models_->judge(criterion, *diff, abandon);
    }
    if (!abandon()) {
        std::ignore = settle_criteria(*repository, view.request);
    }
}

Criterion Acceptor::run_command(const RepositoryPtr& repository, Criterion command,
                                const std::function<bool()>& abandon) {
    Run run{.check = with_usual_setup({.name = "the command", .run = command.text},
                                      *repository->policy_at(repository->head().tree)),
            .tree = read_commit(repository->store(), command.commit).tree,
            .commit = command.commit};
    RunResult result;
    for (int tries = 0; tries < command_tries && !result.passed(); ++tries) {
        run.id = checks_->new_unstored_id();
        const auto promise = std::make_shared<std::promise<RunResult>>();
        std::future<RunResult> ended = promise->get_future();
        checks_->dispatch(repository,
                          {{run, nullptr, [promise](RunResult given) { promise->set_value(std::move(given)); }}}, {});
        while (ended.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) {
            if (abandon()) {
                checks_->dispatch(repository, {}, {run.id});
                return command;
            }
        }
        result = ended.get();
    }
    const bool says_nothing = result.status == RunResult::Status::error || result.in_setup;
    command.state = result.passed() ? Criterion::State::met
                    : says_nothing  ? Criterion::State::undecided
                                    : Criterion::State::unmet;
    const std::string_view log = result.passed() ? "" : std::string_view(result.log_end);
    command.reason = trim(fmt::format("it {}\n{}", result.summary,
                                      to_utf8(log.substr(log.size() - std::min<std::size_t>(log.size(), 1'500)))));
    return command;
}

}  // namespace ft
