#include "lanes/branches/backport_stage.hpp"

#include <fmt/format.h>

#include "lanes/branches/backports.hpp"

namespace ft {
namespace {

/// The commit of another branch that the pushed commit `original` is, or has landed as. None if there is none.
Oid source_of(const Oid& original, const Ledger& ledger, const Objects& objects) {
    if (is_of_another_branch(original, ledger, objects)) {
        return original;
    }
    const auto receipt =
        ledger.head.is_trunk() ? std::nullopt : ledger.get_of_trunk<Receipt>(Table::receipts, original.raw());
    return receipt && !ledger.height_of(receipt->copy) ? receipt->copy : Oid{};
}

/// Work that was made on one branch and is pushed to another would bring along all that the first has gained.
Refusable<void> check_made_here(const Proposal& proposal, Cycle& cycle, const Objects& objects) {
    const auto count =
        std::ranges::count_if(std::span(proposal.commits).first(proposal.commits.size() - 1),
                              [&](const Oid& commit) { return is_of_another_branch(commit, cycle.ledger(), objects); });
    if (count == 0 || !proposal.merged_ancestors.empty()) {
        return {};
    }
    const std::string& name = cycle.context().name_of(cycle.start().branch);
    return refuse(
        Code::unrelated,
        fmt::format("it was made on another branch, and would bring {} of that one's commits to {}", count, name),
        fmt::format("make the change on origin/{0}, or land it where it was made and run git ft backport "
                    "COMMIT {0}. To bring them all, push with -o reland",
                    name));
}

Refusable<void> check_named_source(const Oid& source, const Proposal& proposal, Cycle& cycle) {
    if (proposal.steps.size() > 1) {
        return refuse(Code::bad_option, "backport= is for one commit, and the proposal has several",
                      "propose them one by one, or add -o squash");
    }
    return check_is_on_a_branch(source, cycle.ledger(), *cycle.context().state);
}

}  // namespace

Conclusion BackportStage::judge_screened(Evaluation& evaluation) {
    const Ledger& ledger = evaluation.cycle.ledger();
    const Options& options = evaluation.push.submission.options;
    const Proposal& proposal = evaluation.push.proposal.value();
    if ((ledger.head.branches == 0 && !options.backport) || evaluation.push.submission.order) {
        return Proceed{};
    }
    auto allowed = options.reland ? Refusable<void>{} : check_made_here(proposal, evaluation.cycle, evaluation.objects);
    allowed = allowed && options.backport ? check_named_source(options.backport, proposal, evaluation.cycle) : allowed;
    for (const Step& step : proposal.steps) {
        const Oid source = options.backport ? options.backport : source_of(step.original, ledger, evaluation.objects);
        allowed = allowed && source && !options.reland ? check_not_backported(source, ledger) : allowed;
        evaluation.accepted.backports.push_back(source);
    }
    return allowed ? Conclusion(Proceed{}) : std::move(allowed.error());
}

void BackportStage::on_landed(Cycle& cycle, const LiveProposal& /*live*/, Landing& landing) {
    for (const auto& [source, copy] : landing.backports) {
        cycle.ledger().put(Table::backports, source.raw(), copy);
    }
}

}  // namespace ft
