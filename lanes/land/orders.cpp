#include "lanes/land/orders.hpp"

#include <fmt/core.h>

#include "lanes/ledger/history.hpp"
#include "notes/git/commit.hpp"
#include "notes/git/hash.hpp"
#include "notes/message.hpp"
#include "notes/secrets.hpp"
#include "notes/text/encoding.hpp"

namespace ft {

Submission submission_for(OrderedCommit commit, Order order, const Pusher& by, const Oid& tip, Time now) {
    const Oid head = add_object(commit.made, ObjectType::commit,
                                fmt::format("tree {0}\nparent {1}\nauthor {2} <{2}@fasttrunk.invalid> {3} +0000\n"
                                            "committer {2} <{4}@fasttrunk.invalid> {3} +0000\n\n{5}\n",
                                            commit.tree.hex(), commit.parent.hex(), by.user, unix_seconds(now),
                                            tip.abbreviated(), trim(replace_ft_trailers(commit.message, ""))));
    Options options{.reland = true, .priority = priority_max, .why = order.decision.reason};
    order.decision.head = order.decision.head ? order.decision.head : head;
    return {by, head, {}, std::move(options), now, now, commit.made.all(), std::move(order)};
}

Result<Submission> order_revert(const Oid& landing, const Pusher& by, const std::string& reason, const Ledger& ledger,
                                const Objects& objects, Time now, const Oid& first, const Oid& culprit) {
    Trees trees(objects);
    const auto noted = ledger.height_of(landing) ? lineage_of(landing, ledger.head, trees) : std::nullopt;
    if (!noted) {
        const auto receipt = ledger.receipt(landing);
        return fail(ErrorKind::not_found, fmt::format("{} is not a landing on trunk", landing.abbreviated()),
                    receipt ? fmt::format("it landed as {}: revert that", receipt->copy.hex())
                            : "name a commit that git log shows on trunk; imported history is undone with git revert");
    }
    const Commit commit = read_commit(objects, culprit ? culprit : landing);
    const bool are_several = first && first != landing;
    const Oid before = read_commit(objects, are_several ? first : landing).first_parent();
    std::string message = fmt::format("Revert \"{}\"{}\n\n{}\n\nThis reverts commit {}{}.",
                                      mask_secrets(to_utf8(subject_of(commit.message))),
                                      are_several ? " with the rest of its proposal" : "", reason, landing.hex(),
                                      are_several ? ",\nand those before it from " + first.hex() : "");
    const bool is_person = !by.id.empty();
    Order order{
        {is_person ? layer::human : layer::deterministic, is_person ? "approve" : "revert", by.user, {}, reason},
        ProposalId{parse_number<std::uint64_t>(noted->id).value_or(0)},
        landing,
        noted->intent.id};
    Submission submission = submission_for({landing, read_commit(objects, before).tree, {}, std::move(message)},
                                           std::move(order), by, ledger.head.tip, now);
    submission.branch = ledger.head.branch;
    return submission;
}

}  // namespace ft
