#include "lanes/branches/backports.hpp"

#include <fmt/format.h>

#include "lanes/land/protected_branches.hpp"
#include "lanes/ledger/gather.hpp"
#include "lanes/ledger/history.hpp"
#include "lanes/ledger/past_landings.hpp"
#include "lanes/validate/explain.hpp"
#include "lanes/validate/rebase.hpp"
#include "notes/git/hash.hpp"
#include "notes/git/tree_diff.hpp"
#include "notes/message.hpp"
#include "notes/verify.hpp"

namespace ft {
namespace {

/// What the source's author said that it relies on. A backport is refused where the branch differs in that.
std::vector<Read> declared_reads(const std::optional<NotedProposal>& noted) {
    std::vector<Read> reads;
    if (noted && noted->reads == "declared") {
        std::ranges::transform(noted->read_set, std::back_inserter(reads), &NotedRead::read);
    }
    // Lines are counted in the base that the source was made on, which need not be its parent.
    std::ranges::for_each(reads,
                          [](Read& read) { read = read.is<LinesRead>() ? Read(ContentRead{read.path()}) : read; });
    std::ranges::sort(reads);
    return reads;
}

Refusable<Rebased> replay_source(const Oid& source, std::vector<Read> reads, const Ledger& ledger,
                                 const Context& context) {
    const Objects& objects = *context.objects;
    const Commit commit = read_commit(objects, source);
    Trees trees(objects);
    Step step{source, tree_of_commit(objects, commit.first_parent()), commit.tree};
    const Limits& limits = *context.limits;
    auto changes =
        diff_trees_within(trees, step.tree_before, step.tree_after, {limits.proposal_paths_max, limits.tree_depth_max});
    if (!changes) {
        return refuse(Code::too_large, "it changes too many paths (proposal_paths_max)", "propose it in parts");
    }
    step.changes = std::move(*changes);
    const auto policy = context.screen->policy_at(ledger.head.trunk().tree, objects);
    ValidationCache cache;
    auto rebased = rebase({commit.first_parent(), step.tree_before, {source}, {step}, std::move(reads)},
                          ledger.head.tree, objects, {.policy = policy.get(), .syntax = context.syntax}, cache);
    if (rebased) {
        return std::move(*rebased);
    }
    const std::string& name = context.name_of(ledger.head.branch);
    Refusal refusal = explain(std::move(rebased.error()), ledger.head.tip, ledger, objects, name);
    name_branch_in(refusal, ledger.head.branch);
    refusal.hint = fmt::format(
        "make it by hand: git switch --detach origin/{0}, git cherry-pick {1}, check the above, "
        "then git ft propose --branch {0} --backport {1}",
        name, source.abbreviated());
    return std::unexpected(std::move(refusal));
}

}  // namespace

bool is_of_another_branch(const Oid& commit, const Ledger& ledger, const Objects& objects) {
    Trees trees(objects);
    return (!ledger.head.is_trunk() && ledger.trunk_height_of(commit)) ||
           (claim_of(read_commit(objects, commit)) && lineage_of(commit, ledger.head, trees) &&
            !ledger.is_removed(commit));
}

Refusable<void> check_is_on_a_branch(const Oid& source, const Ledger& ledger, const State& state) {
    const auto has_it = [&](const BranchHead& other) {
        return Ledger(state, ledger.head.on(other)).height_of(source).has_value();
    };
    if (ledger.trunk_height_of(source) || std::ranges::any_of(ledger.branch_heads(), has_it)) {
        return {};
    }
    const auto receipt = ledger.get_of_trunk<Receipt>(Table::receipts, source.raw());
    return refuse(Code::bad_option, fmt::format("{} is on neither trunk nor a protected branch", source.abbreviated()),
                  receipt ? fmt::format("it landed as {}: backport that", receipt->copy.hex())
                          : "git fetch, and name the commit as git log shows it on its branch");
}

Refusable<void> check_not_backported(const Oid& source, const Ledger& ledger) {
    const Oid copy = ledger.get<Oid>(Table::backports, source.raw()).value_or(source);
    if (!ledger.height_of(copy) || reverter_of(ledger, copy)) {
        return {};
    }
    return refuse(Code::already_landed,
                  fmt::format("the branch has {} already{}", source.abbreviated(),
                              copy == source ? "" : ", as " + copy.abbreviated()),
                  "there is nothing left to do. To land it a second time on purpose, use reland");
}

Refusable<Submission> make_backport(const Oid& source, const Pusher& by, Options options, const Ledger& ledger,
                                    const Context& context) {
    auto allowed = check_is_on_a_branch(source, ledger, *context.state);
    if (allowed = allowed && !options.reland ? check_not_backported(source, ledger) : allowed; !allowed) {
        return pass_on(allowed);
    }
    Trees trees(*context.objects);
    const auto noted = lineage_of(source, ledger.head, trees);
    auto rebased = replay_source(source, declared_reads(noted), ledger, context);
    if (!rebased) {
        return pass_on(rebased);
    }
    const Commit original = read_commit(*context.objects, source);
    const Time now = context.clock->now();
    const Oid head = add_object(
        rebased->made, ObjectType::commit,
        fmt::format("tree {}\nparent {}\nauthor {}\ncommitter {} <{}@fasttrunk.invalid> {} +0000\n\n{}",
                    rebased->steps.back().tree_after.hex(), ledger.head.tip.hex(), original.author.line, by.user, by.id,
                    unix_seconds(now),
                    extend_body(original.message, fmt::format("\n(cherry picked from commit {})\n", source.hex()))));
    const ObjectSet objects = gather(rebased->made, *context.objects, {&head, 1}, *context.limits).value();
    // An earlier backport that is still here has been reverted, or this one would have been refused.
    options.reland = options.reland || ledger.get<Oid>(Table::backports, source.raw()).has_value();
    options.backport = source;
    options.reads = declared_reads(noted);
    options.why = options.why.empty() && noted ? noted->intent.why : options.why;
    // The topic makes a second call replace the first, while that still waits.
    return Submission{by,
                      head,
                      "backport-" + source.abbreviated(),
                      std::move(options),
                      now,
                      now,
                      objects.all(),
                      {},
                      ledger.head.branch};
}

}  // namespace ft
