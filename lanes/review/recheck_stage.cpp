#include "lanes/review/recheck_stage.hpp"

#include "lanes/proposals/lifecycle.hpp"

namespace ft {
namespace {

// Each is read from the journal and merged on the writer's thread, so landings must not wait for many.
constexpr std::size_t rechecks_at_once = 8;
constexpr std::chrono::seconds recheck_pause{1};

}  // namespace

void RecheckStage::on_moved(Cycle& /*cycle*/, const LiveProposal& live) {
    if (live.is<state::Held>() && live.follows == ProposalId::none) {
        held_.insert(live.id());
    } else {
        held_.erase(live.id());
    }
}

void RecheckStage::sweep(Cycle& cycle) {
    for (const auto& [id, live] : lifecycle_->table().all()) {
        on_moved(cycle, live);
    }
}

void RecheckStage::begin_cycle(Cycle& cycle) {
    if (waiting_.empty() || cycle.time() < due_) {
        return;
    }
    for (std::size_t left = rechecks_at_once; left > 0 && !waiting_.empty(); --left, waiting_.pop_front()) {
        if (held_.contains(waiting_.front())) {
            recheck(cycle, lifecycle_->table().at(waiting_.front()));
        }
    }
    due_ = cycle.time() + recheck_pause;
}

void RecheckStage::recheck(Cycle& cycle, LiveProposal& live) {
    const bool was_loaded = live.push != nullptr;
    if (auto applies = pipeline_->check_applies(cycle, live); !applies && !Pipeline::is_server_fault(applies.error())) {
        lifecycle_->send_back(cycle, live.id(), std::move(applies.error()));
    } else if (!was_loaded) {
        live.push.reset();
    }
}

void RecheckStage::end_cycle(Cycle& cycle) {
    const Oid& tip = cycle.ledger().head.tip;
    if (waiting_.empty() && std::exchange(tip_of_round_, tip) != tip) {
        waiting_.assign(held_.begin(), held_.end());
        due_ = cycle.time() + recheck_pause;
    }
}

}  // namespace ft
