#include "gitd/checks/trials.hpp"

#include <algorithm>

namespace ft {
namespace {

constexpr std::size_t trials_max = 64;

}  // namespace

Result<void> Trials::add(const std::string& repository, Run run) {
    const std::scoped_lock lock(mutex_);
    if (trials_.size() == trials_max) {
        const auto ended = std::ranges::find_if(
            trials_, [](const Trial& trial) { return trial.run.result.status != RunResult::Status::running; });
        if (ended == trials_.end()) {
            return fail(ErrorKind::busy, "too many trials are waiting or running", "ask again when some have ended");
        }
        trials_.erase(ended);
    }
    trials_.emplace_back(repository, std::move(run));
    return {};
}

void Trials::end(RunId id, RunResult result) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(trials_, id, [](const Trial& trial) { return trial.run.id; });
    if (found != trials_.end()) {
        result.test_list.reset();
        result.files.clear();
        found->run.result = std::move(result);
    }
}

std::optional<Run> Trials::find(const std::string& repository, RunId id) const {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(trials_, id, [](const Trial& trial) { return trial.run.id; });
    return found != trials_.end() && found->repository == repository ? std::optional(found->run) : std::nullopt;
}

}  // namespace ft
