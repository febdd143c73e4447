#include "lanes/generate/generate_stage.hpp"

#include <ranges>

#include <fmt/core.h>

#include "lanes/ledger/gather.hpp"
#include "lanes/validate/explain.hpp"

namespace ft {
namespace {

// The line stops all but reverts and an upstream's own commits from spoiling a result, so this is seldom reached.
constexpr std::uint32_t generator_runs_max = 8;
// Past this, the results for proposals that wait for a review or a contest are dropped, and made again later.
constexpr std::size_t generated_bytes_held_max = 256 * mebibyte;

Refusal refusal_for_generator(const Run& run) {
    const bool is_error = run.result.status == RunResult::Status::error;
    Refusal refusal = refusal_for_run(run);
    refusal.message = fmt::format("{} has to be made again on the merged tree, and its command {}", run.makes.at(0),
                                  run.result.summary);
    refusal.hint = fmt::format("git ft sync, generate the files yourself, commit them, then push again; {}",
                               is_error ? "tell the operator too"
                                        : fmt::format("git ft checks log {} shows the whole log", to_string(run.id)));
    return refusal;
}

/// The pusher's clone has other versions of these files than trunk is about to.
void remark_on_generated_files(Accepted& accepted) {
    std::vector<Path> paths;
    for (const NotedMerge& merge : accepted.rebased.merges | std::views::join) {
        if (merge.how == MergeMethod::generated && merge.result != merge.theirs) {
            paths.push_back(merge.path);
        }
    }
    if (!paths.empty()) {
        accepted.remarks.push_back(
            fmt::format("{}{} made again on the merged tree, in place of your version", paths.front().str(),
                        paths.size() == 1 ? " was" : fmt::format(" and {} more were", paths.size() - 1)));
    }
}

}  // namespace

Conclusion GenerateStage::judge_merged(Evaluation& evaluation) {
    Cycle& cycle = evaluation.cycle;
    if (cycle.policy().generators().empty()) {
        return Proceed{};
    }
    const Proposal& proposal = evaluation.push.proposal.value();
    Accepted& accepted = evaluation.accepted;
    Regeneration regeneration(proposal, accepted.rebased, evaluation.objects);
    const Plan plan = apply_results(evaluation, regeneration);
    const bool is_finished = !plan.next && !plan.passes.empty() && regeneration.findings().empty();
    Rebased finished = is_finished ? regeneration.finish() : Rebased{};
    if (!regeneration.findings().empty()) {
        return explain(regeneration.findings(), proposal.base, cycle.ledger(), cycle.objects(), context_->trunk);
    }
    if (plan.waits_for != ProposalId::none) {
        return Park{fmt::format("waiting: proposal {} goes first with generated files that this change affects",
                                to_string(plan.waits_for))};
    }
    if (plan.next) {
        return wait_for_run(evaluation, *plan.next);
    }
    if (is_finished) {
        accepted.rebased = std::move(finished);
        std::ranges::copy(plan.passes, std::back_inserter(accepted.evidence));
        remark_on_generated_files(accepted);
    }
    return Proceed{};
}

GenerateStage::Plan GenerateStage::apply_results(Evaluation& evaluation, Regeneration& regeneration) const {
    const ProposalId id = evaluation.proposal.id();
    const std::span<const Generator> generators = evaluation.cycle.policy().generators();
    const std::vector<GeneratorScope> scopes(generators.begin(), generators.end());
    Plan plan;
    for (std::size_t at = 0; at < generators.size() && !plan.next && regeneration.findings().empty(); ++at) {
        if (!regeneration.needs(scopes[at])) {
            continue;
        }
        std::string input_key = regeneration.begin(generators[at], scopes[at]);
        const Attempt* attempt = find_attempt(id, at);
        if (attempt != nullptr && attempt->pass && attempt->input_key == input_key) {
            regeneration.take(attempt->files, scopes[at], std::span(scopes).first(at));
            plan.passes.push_back(*attempt->pass);
        } else {
            plan.next = at;
            plan.next_input_key = std::move(input_key);
        }
    }
    for (std::size_t at = 0; at < scopes.size(); ++at) {
        if (regeneration.disturbs(scopes[at])) {
            plan.disturbed.insert(at);
        }
    }
    // A revert is too urgent to wait, and the line does not call back a proposal that is past this stage.
    if (!evaluation.push.submission.order && !evaluation.is_second_look()) {
        plan.waits_for = line_.first_ahead(id, plan.disturbed);
    }
    return plan;
}

const GenerateStage::Attempt* GenerateStage::find_attempt(ProposalId id, std::size_t generator) const {
    const auto found = attempts_.find(id);
    return found != attempts_.end() && found->second.contains(generator) ? &found->second.at(generator) : nullptr;
}

Conclusion GenerateStage::wait_for_run(Evaluation& evaluation, std::size_t generator) const {
    const std::string& first_path = evaluation.cycle.policy().generators()[generator].paths.at(0);
    const Attempt* last = find_attempt(evaluation.proposal.id(), generator);
    if (last != nullptr && last->number >= generator_runs_max) {
        return Refusal::of(Code::conflict,
                           fmt::format("{} was made again {} times, and each time trunk changed what it is made from",
                                       first_path, last->number),
                           "git ft sync, generate the files yourself, commit them, then push again");
    }
    return Park{fmt::format("waiting: making {} again on the merged tree", first_path)};
}

void GenerateStage::on_parked(Evaluation& evaluation) {
    const ProposalId id = evaluation.proposal.id();
    const std::span<const Generator> generators = evaluation.cycle.policy().generators();
    generators_.assign(generators.begin(), generators.end());
    Regeneration regeneration(evaluation.push.proposal.value(), evaluation.accepted.rebased, evaluation.objects);
    const Plan plan = apply_results(evaluation, regeneration);
    const bool must_wait = plan.waits_for != ProposalId::none;
    if (must_wait || find_attempt(id, plan.next.value()) != nullptr) {
        line_.join(id, plan.disturbed, evaluation.push.submission.order.has_value());
    }
    if (!must_wait) {
        start_run(evaluation, plan, regeneration);
    }
}

void GenerateStage::start_run(Evaluation& evaluation, const Plan& plan, Regeneration& regeneration) {
    const ProposalId id = evaluation.proposal.id();
    const Generator& generator = generators_.at(plan.next.value());
    MadeFiles lockfiles = regeneration.merge_lockfiles(GeneratorScope(generator));
    const Oid tree = regeneration.tree_with(lockfiles);
    auto objects = gather(regeneration.objects(), evaluation.cycle.objects(), {&tree, 1}, *context_->limits);
    if (!objects) {
        lifecycle_->send_back(evaluation.cycle, id,
                              Refusal::of(Code::too_large, "its files cannot be generated: " + objects.error().message,
                                          "git ft sync, generate the files yourself, commit them, then push again"));
        return;
    }
    Run run{.check = generator.command,
            .purpose = Run::Purpose::generate,
            .tree = tree,
            .proposals = {id},
            .makes = generator.paths};
    const RunId started =
        runs_->start(evaluation.cycle, std::move(run), std::make_shared<const ObjectSet>(std::move(*objects)));
    Attempt& attempt = attempts_[id][plan.next.value()];
    attempt = {plan.next_input_key, started, std::move(lockfiles), std::nullopt, attempt.number + 1};
}

void GenerateStage::on_run_finished(Cycle& cycle, const Run& run) {
    if (run.purpose != Run::Purpose::generate) {
        return;
    }
    const ProposalId id = run.proposals.at(0);
    if (!run.result.passed()) {
        lifecycle_->send_back(cycle, id, refusal_for_generator(run));
        return;
    }
    for (Attempt& attempt : attempts_.at(id) | std::views::values) {
        if (attempt.run == run.id) {
            for (const auto& [path, entry] : run.result.made->entries) {
                attempt.files.entries[path] = entry;
            }
            attempt.files.blobs.add_all(run.result.made->blobs.all());
            attempt.pass = {run.check.name, true, run.result.ms, to_string(run.id), run.tree};
        }
    }
    lifecycle_->release(cycle, id);
    drop_idle_results();
}

void GenerateStage::drop_idle_results() {
    std::size_t bytes = 0;
    for (const Attempts& attempts : attempts_ | std::views::values) {
        std::ranges::for_each(attempts, [&](const auto& entry) { bytes += entry.second.files.blobs.size_bytes(); });
    }
    if (bytes > generated_bytes_held_max) {
        std::erase_if(attempts_,
                      [&](const auto& entry) { return !is_about_to_land(lifecycle_->table().at(entry.first)); });
    }
}

/// Others are not kept waiting for a review, a contest, a turn or a pause.
bool GenerateStage::is_about_to_land(const LiveProposal& live) const {
    return live.is<state::Arrived, state::Queued, state::Ready, state::Sealed>() || live.is_kept_by(*this) ||
           live.is_kept_by(*gate_);
}

void GenerateStage::on_moved(Cycle& cycle, const LiveProposal& live) {
    const bool is_idle = !is_about_to_land(live);
    has_line_moved_ = (is_idle && line_.leave(live.id())) || has_line_moved_;
    const auto found = attempts_.find(live.id());
    if (found == attempts_.end() || live.is_kept_by(*this)) {
        return;
    }
    for (Attempt& attempt : found->second | std::views::values) {
        runs_->cancel(cycle, attempt.run);
        attempt.number = is_idle ? 0 : attempt.number;
    }
    if (live.is<state::Landed, state::Returned>()) {
        attempts_.erase(found);
    }
}

bool GenerateStage::is_running(ProposalId id) const {
    return attempts_.contains(id) && std::ranges::any_of(attempts_.at(id), [&](const auto& entry) {
               return runs_->under_way().contains(entry.second.run);
           });
}

/// Releases the heads of the line, or every proposal if the policy's generators have changed.
void GenerateStage::release_freed(Cycle& cycle) {
    if (!generators_.empty() && !std::ranges::equal(generators_, cycle.policy().generators())) {
        lifecycle_->release_all(cycle, *this);
        generators_.clear();
        attempts_.clear();
        line_ = {};
    }
    for (const ProposalId id : std::exchange(has_line_moved_, false) ? line_.heads() : std::vector<ProposalId>{}) {
        if (lifecycle_->table().at(id).is_kept_by(*this) && !is_running(id)) {
            lifecycle_->release(cycle, id);
        }
    }
}

}  // namespace ft
