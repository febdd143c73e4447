#include "lanes/proposals/revisions.hpp"

#include <ranges>
#include <set>

#include "notes/git/commit.hpp"
#include "notes/git/hash.hpp"

namespace ft {
namespace {

// A held proposal may wait for months.
constexpr std::chrono::days revision_lifetime{90};
constexpr std::size_t compared_commits_max = 50;
constexpr std::size_t compared_paths_max = 100;
constexpr std::size_t earlier_revisions_max = 50;
constexpr std::size_t guarded_paths_max = 1'000;

/// What an amended or rebased copy of a held commit is recognised by, beside its author and date. Those alone are not
/// enough, since an agent can make two commits in a second.
struct Likeness {
    ProposalId proposal = ProposalId::none;
    std::string subject;
    std::vector<Path> paths;
    Oid parent;

    [[nodiscard]] bool fits(const Likeness& other) const {
        return std::ranges::find_first_of(paths, other.paths) != paths.end() ||
               (subject == other.subject && parent == other.parent);
    }

    static auto fields(auto& self) { return std::tie(self.proposal, self.subject, self.paths, self.parent); }
};

/// Visits the commits of `push` that no other live proposal than `own` stands for, oldest first, with their keys.
void visit_own_commits(Cycle& cycle, const PreparedPush& push, ProposalTable& table, const LiveProposal* own,
                       const std::function<void(const std::string&, Likeness)>& visit) {
    const PushObjects objects(push, cycle.objects(), cycle.ledger());
    const LiveProposal* leader = own != nullptr ? table.find(own->follows) : nullptr;
    for (const Step& step : push.proposal.value().steps | std::views::take(compared_commits_max)) {
        if (own != nullptr ? leader != nullptr && std::ranges::count(leader->commits, step.original) > 0
                           : table.carrying(step.original) != nullptr) {
            continue;
        }
        const Commit commit = read_commit(objects, step.original);
        Likeness likeness{.subject = sha256(subject_of(commit.message)), .parent = commit.first_parent()};
        std::ranges::transform(step.changes | std::views::take(compared_paths_max), std::back_inserter(likeness.paths),
                               &Change::path);
        visit('c' + push.submission.pusher.id + '\0' + sha256(commit.author.line), std::move(likeness));
    }
}

std::string topic_row(const Submission& submission) {
    return 't' + submission.pusher.id + '\0' + submission.topic;
}
std::string intent_row(const Submission& submission) {
    return 'i' + submission.pusher.user + '\0' + submission.options.intent;
}

/// The keys of the paths that `push` writes. Agents that share a user stay apart, and a person's tokens do not.
std::set<std::string> path_rows(const PreparedPush& push) {
    const Pusher& by = push.submission.pusher;
    std::set<std::string> rows;
    for (const Step& step : push.proposal.value().steps) {
        for (const Change& change : step.changes | std::views::take(guarded_paths_max - rows.size())) {
            rows.insert('p' + (by.role >= Role::member ? 'u' + by.user : 't' + by.id) + '\0' + change.path.str());
        }
    }
    return rows;
}

/// The outcome of `id`, if that may get another revision.
std::optional<Outcome> revisable(std::optional<ProposalId> id, const Ledger& ledger, ProposalTable& table) {
    if (const LiveProposal* live = id ? table.find(*id) : nullptr) {
        return live->is<state::Held>() ? std::optional(live->outcome) : std::nullopt;
    }
    auto outcome = id ? ledger.outcome(*id) : std::nullopt;
    const bool has_next = outcome && ledger.get<bool>(Table::revisions, 'n' + key_of(*id));
    return outcome && outcome->status == Status::returned && !has_next ? outcome : std::nullopt;
}

std::optional<Outcome> find_continued(const PreparedPush& push, ProposalTable& table) {
    for (const Oid& commit : push.proposal.value().commits) {
        const LiveProposal* live = table.carrying(commit);
        if (live != nullptr && live->outcome.review.awaits == Review::Awaits::author &&
            live->outcome.pusher.user == push.submission.pusher.user) {
            return live->outcome;
        }
    }
    return std::nullopt;
}

std::optional<Outcome> find_amended(Cycle& cycle, const PreparedPush& push, ProposalTable& table) {
    std::optional<Outcome> amended;
    visit_own_commits(cycle, push, table, nullptr, [&](const std::string& key, const Likeness& likeness) {
        const auto known = amended ? std::nullopt : cycle.ledger().get<Likeness>(Table::revisions, key);
        auto outcome =
            known && known->fits(likeness) ? revisable(known->proposal, cycle.ledger(), table) : std::nullopt;
        // A push that has a live proposal whole builds on it, and one that has only its first commits leaves it be.
        const bool is_part = outcome && table.find(outcome->proposal) != nullptr &&
                             (std::ranges::count(push.proposal->commits, outcome->head) > 0 ||
                              std::ranges::count(table.at(outcome->proposal).commits, push.submission.head) > 0);
        if (outcome && !is_part) {
            amended = std::move(outcome);
        }
    });
    return amended;
}

}  // namespace

void remember_revision(Cycle& cycle, const LiveProposal& held, ProposalTable& table) {
    Ledger& ledger = cycle.ledger();
    const Submission& submission = held.push->submission;
    const Time expires = cycle.time() + revision_lifetime;
    ledger.head.has_held = true;
    if (!held.outcome.review.earlier.empty()) {
        ledger.put(Table::revisions, 'n' + key_of(held.outcome.review.earlier.back()), true, expires);
    }
    if (!submission.topic.empty()) {
        ledger.put(Table::revisions, topic_row(submission), held.id(), expires);
    }
    if (!submission.options.intent.empty()) {
        ledger.put(Table::revisions, intent_row(submission), held.id(), expires);
    }
    if (held.push->proposal) {
        for (const std::string& row : path_rows(*held.push)) {
            ledger.put(Table::revisions, row, held.id(), expires);
        }
        visit_own_commits(cycle, *held.push, table, &held, [&](const std::string& key, Likeness likeness) {
            likeness.proposal = held.id();
            ledger.put(Table::revisions, key, likeness, expires);
        });
    }
}

std::optional<Outcome> find_revised(Cycle& cycle, const PreparedPush& push, ProposalTable& table) {
    const Ledger& ledger = cycle.ledger();
    if (!ledger.head.has_held || !push.proposal || push.submission.order) {
        return std::nullopt;
    }
    auto revised = find_continued(push, table);
    revised = revised ? std::move(revised) : find_amended(cycle, push, table);
    const Submission& submission = push.submission;
    // A topic or an intent may be used again for other work, unless someone waits for an answer.
    for (const std::string& row : {submission.topic.empty() ? "" : topic_row(submission),
                                   submission.options.intent.empty() ? "" : intent_row(submission)}) {
        auto outcome = revised || row.empty() ? std::nullopt
                                              : revisable(ledger.get<ProposalId>(Table::revisions, row), ledger, table);
        if (outcome && !outcome->review.objectors.empty() &&
            (outcome->status == Status::returned || outcome->review.awaits == Review::Awaits::author)) {
            revised = std::move(outcome);
        }
    }
    return revised;
}

Review inherited_review(const Outcome& earlier) {
    Review review{
        .earlier = earlier.review.earlier, .reviewer = earlier.review.reviewer, .objectors = earlier.review.objectors};
    if (review.earlier.size() == earlier_revisions_max) {
        review.earlier.erase(review.earlier.begin() + 1);
    }
    review.earlier.push_back(earlier.proposal);
    return review;
}

void share_requests_for_review(const Review& from, Review& to) {
    to.reviewer = to.reviewer.empty() ? from.reviewer : to.reviewer;
    for (const std::string& objector : from.objectors) {
        if (std::ranges::count(to.objectors, objector) == 0) {
            to.objectors.push_back(objector);
        }
    }
}

void share_requests_on_paths(const Ledger& ledger, const PreparedPush& push, ProposalTable& table, Review& to) {
    if (!ledger.head.has_held || !push.proposal || push.submission.order) {
        return;
    }
    for (const std::string& row : path_rows(push)) {
        const auto earlier = revisable(ledger.get<ProposalId>(Table::revisions, row), ledger, table);
        // A push that builds on a held one waits for it anyway.
        if (earlier && (earlier->status == Status::held ? std::ranges::count(push.proposal->commits, earlier->head) == 0
                                                        : earlier->refusal.value().code != Code::withdrawn)) {
            share_requests_for_review(earlier->review, to);
        }
    }
}

}  // namespace ft
