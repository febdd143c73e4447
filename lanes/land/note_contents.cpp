#include "lanes/land/note_contents.hpp"

#include "notes/git/hash.hpp"
#include "notes/secrets.hpp"

namespace ft {
namespace {

std::string kind_of(const Pusher& pusher) {
    return pusher.role >= Role::member ? "human" : "agent";
}

/// Without an intent, each commit's subject is to be its title.
NotedIntent note_intent(const Submission& submission, const std::optional<Intent>& intent) {
    const Options& options = submission.options;
    if (!intent) {
        return {options.intent, {}, mask_secrets(options.why), submission.pusher.user, kind_of(submission.pusher)};
    }
    std::string why = intent->spec.why;
    if (!options.why.empty() && options.why != why) {
        why.append(why.empty() ? "" : "\n\n").append(options.why);
    }
    return {to_string(intent->id),    mask_secrets(intent->spec.title),
            mask_secrets(why),        intent->creator.user,
            kind_of(intent->creator), intent->request == RequestId::none ? "" : to_string(intent->request)};
}

}  // namespace

NotedProposal note_proposal(const PreparedPush& push, ProposalId id, const Accepted& accepted) {
    const Submission& submission = push.submission;
    const Options& options = submission.options;
    const std::optional<Order>& order = submission.order;
    std::vector<Decision> decisions = accepted.decisions;
    decisions.push_back({layer::deterministic, "land", "fasttrunk", submission.head});
    std::vector<Evidence> checks{{"read-set", true, 0}, {"merge", true, 0}, {"policy", true, 0}};
    std::ranges::copy(accepted.evidence, std::back_inserter(checks));
    return {.id = to_string(id),
            .agent_id = submission.pusher.user,
            .agent_kind = kind_of(submission.pusher),
            .model = mask_secrets(options.model),
            .lane = push.lane,
            .priority = options.priority,
            .intent = note_intent(submission, accepted.intent),
            .base = push.proposal->base,
            .reads = options.observed               ? "observed"
                     : push.proposal->reads.empty() ? "none"
                                                    : "declared",
            .decisions = std::move(decisions),
            .checks = std::move(checks),
            .remarks = accepted.noted_remarks,
            .reverts = order ? order->reverts : Oid{},
            .learned_from = order && !order->reverts ? to_string(order->about) : "",
            .rivals = accepted.rivals,
            .sponsor = submission.pusher.sponsor,
            .worker = submission.pusher.worker};
}

std::vector<NotedRead> note_reads(const PreparedPush& push, const Step& step, Trees& trees) {
    std::vector<Read> reads = push.submission.options.reads;
    std::ranges::copy(step.reads, std::back_inserter(reads));
    std::ranges::sort(reads);
    reads.erase(std::ranges::unique(reads).begin(), reads.end());
    std::vector<NotedRead> noted;
    noted.reserve(reads.size());
    for (const Read& read : reads) {
        noted.push_back(note_read(read, push.proposal->base_tree, trees));
        // A note is public and for ever, and an agent may have searched for a secret without meaning to declare it.
        if (const auto* search = read.as<SearchRead>();
            search != nullptr && (push.submission.options.observed || secret_in(search->text))) {
            noted.back().read = SearchRead{"sha256:" + to_hex(sha256(search->text))};
        }
    }
    return noted;
}

}  // namespace ft
