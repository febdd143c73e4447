#include "gitd/review/orders.hpp"

#include <fmt/core.h>

#include "lanes/history.hpp"
#include "notes/encoding.hpp"
#include "notes/git/commit.hpp"
#include "notes/git/hash.hpp"
#include "notes/git/tree_edit.hpp"
#include "notes/message.hpp"
#include "notes/secrets.hpp"

namespace ft {
namespace {

Submission commit_for(Repository& repository, const Pusher& by, const Oid& parent, const Oid& tree, ObjectSet made,
                      std::string_view message, Order order) {
    const Time now = repository.facilities().clock.now();
    // The committer tells apart two orders that are alike but for trunk.
    const Oid head =
        add_object(made, ObjectType::commit,
                   fmt::format("tree {0}\nparent {1}\nauthor {2} <{2}@fasttrunk.invalid> {3} +0000\n"
                               "committer {2} <{4}@fasttrunk.invalid> {3} +0000\n\n{5}\n",
                               tree.hex(), parent.hex(), by.user, unix_seconds(now),
                               repository.head().tip.abbreviated(), trim(replace_ft_trailers(message, ""))));
    Options options{.reland = true, .priority = priority_max, .why = order.decision.reason};
    order.decision.head = order.decision.head ? order.decision.head : head;
    return {by, head, {}, std::move(options), now, now, made.all(), std::move(order)};
}

}  // namespace

Result<Submission> order_revert(Repository& repository, const Oid& landing, const Pusher& by,
                                const std::string& reason) {
    const Ledger ledger = repository.ledger();
    Trees trees(repository.store());
    const auto noted = ledger.height_of(landing) ? lineage_of(landing, ledger.head, trees) : std::nullopt;
    if (!noted) {
        const auto receipt = ledger.receipt(landing);
        return fail(ErrorKind::not_found, fmt::format("{} is not a landing on trunk", landing.abbreviated()),
                    receipt ? fmt::format("it landed as {}: revert that", receipt->copy.hex())
                            : "name a commit that git log shows on trunk; imported history is undone with git revert");
    }
    const Commit commit = read_commit(repository.store(), landing);
    const std::string message = fmt::format("Revert \"{}\"\n\n{}\n\nThis reverts commit {}.",
                                            mask_secrets(to_utf8(subject_of(commit.message))), reason, landing.hex());
    return commit_for(repository, by, landing, read_commit(repository.store(), commit.first_parent()).tree, {}, message,
                      {{layer::human, "approve", by.user, {}, reason},
                       ProposalId{parse_number<std::uint64_t>(noted->id).value_or(0)},
                       landing,
                       noted->intent.id});
}

Result<LearnedRule> order_rule(Repository& repository, const Lesson& lesson, ProposalId rejected, const Pusher& by,
                               const Decision& rejection) {
    const Head head = repository.head();
    Trees trees(repository.store());
    ObjectSet made;
    LearnedRule learned;
    Change change;
    for (int number = 1; number == 1 || change.before.exists(); ++number) {
        learned.id = fmt::format("rejected-{}{}", to_string(rejected), number == 1 ? "" : fmt::format("-{}", number));
        learned.file = Path(fmt::format("{}/rules/{}.toml", policy_directory, learned.id));
        auto text = rule_file(lesson, learned.id, rejection);
        if (!text) {
            return pass_on(text);
        }
        made = {};
        change = {learned.file,
                  trees.find(head.tree, learned.file),
                  {Mode::file, add_object(made, ObjectType::blob, std::move(*text))}};
        if (change.before == change.after) {
            return learned;
        }
    }
    if (trees.find(head.tree, learned.file.parent()).leaf().exists() ||
        trees.at(head.tree).find(policy_directory).leaf().exists()) {
        return fail(ErrorKind::conflict, ".fasttrunk/rules is not a directory on trunk",
                    "mend that, or reject without a rule");
    }
    const Oid tree = edit_tree(trees, head.tree, {&change, 1}, made);
    Submission submission =
        commit_for(repository, by, head.tip, tree, std::move(made),
                   fmt::format("Add the rule {}\n\n{}", learned.id, rejection.reason), {rejection, rejected});
    submission.options.wait = false;
    auto ticket = prepare(std::move(submission), repository.context(), head);
    if (const Refusal* refusal = !ticket                ? &ticket.error()
                                 : (*ticket)->screening ? nullptr
                                                        : &(*ticket)->screening.error()) {
        return fail(ErrorKind::invalid, "the rule cannot land: " + refusal->message,
                    "correct that, or reject without a rule");
    }
    learned.ticket = std::move(*ticket);
    return learned;
}

}  // namespace ft
