#include "lanes/cycle.hpp"

#include <unordered_set>

#include "lanes/base.hpp"
#include "lanes/explain.hpp"
#include "lanes/repeats.hpp"
#include "lanes/work/feed.hpp"
#include "notes/git/hash.hpp"
#include "notes/message.hpp"
#include "notes/seal.hpp"

namespace ft {
namespace {

// A cycle is one journal record, held in memory more than once while it is written.
constexpr std::size_t cycle_bytes_max = 32 * mebibyte;

std::unexpected<Refusal> changes_nothing() {
    return refuse(Code::empty, "the proposal changes nothing on trunk", "commit a change to a file, then push again");
}

std::string kind_of(const Pusher& pusher) {
    return pusher.role >= Role::member ? "human" : "agent";
}

/// Without an intent, each commit's subject is to be its title.
NotedIntent note_intent(const Submission& submission, const Intent* intent) {
    const Options& options = submission.options;
    if (intent == nullptr) {
        return {options.intent, {}, options.why, submission.pusher.user, kind_of(submission.pusher)};
    }
    std::string why = intent->aim.why;
    if (!options.why.empty() && options.why != why) {
        why.append(why.empty() ? "" : "\n\n").append(options.why);
    }
    return {options.intent, intent->aim.title, std::move(why), intent->creator.user, kind_of(intent->creator)};
}

/// The part of a note that is the same for every commit of a proposal.
NotedProposal describe(const Ticket& ticket, ProposalId id, const Intent* intent) {
    const Submission& submission = ticket.submission;
    const Options& options = submission.options;
    return {.id = to_string(id),
            .agent_id = submission.pusher.user,
            .agent_kind = kind_of(submission.pusher),
            .model = options.model,
            .lane = ticket.lane,
            .priority = options.priority,
            .intent = note_intent(submission, intent),
            .base = ticket.proposal->base,
            .reads = options.observed                 ? "observed"
                     : ticket.proposal->reads.empty() ? "none"
                                                      : "declared",
            .decisions = {{"deterministic", "land", "fasttrunk", submission.head}},
            .checks = {{"read-set", true, 0}, {"merge", true, 0}, {"policy", true, 0}}};
}

/// A commit's note has the reads of the options and of its own trailers.
std::vector<NotedRead> reads_of(const Ticket& ticket, const Step& step, Trees& trees) {
    std::vector<Read> reads = ticket.submission.options.reads;
    std::ranges::copy(step.reads, std::back_inserter(reads));
    std::ranges::sort(reads);
    reads.erase(std::ranges::unique(reads).begin(), reads.end());
    std::vector<NotedRead> noted;
    noted.reserve(reads.size());
    for (const Read& read : reads) {
        noted.push_back(note_read(read, ticket.proposal->base_tree, trees));
        // A note is public and for ever, and an agent may have searched for a secret without meaning to declare it.
        if (read.kind == Read::Kind::search && ticket.submission.options.observed) {
            noted.back().read.text = "sha256:" + to_hex(sha256(read.text));
        }
    }
    return noted;
}

}  // namespace

Cycle::Cycle(const Context& context, const Head& head)
    : context_(&context),
      start_(head),
      time_(context.clock->now()),
      ledger_(*context.state, head),
      objects_(landed_, *context.objects) {}

const Policy& Cycle::policy() {
    policy_ = policy_ ? policy_ : context_->screen->policy_at(ledger_.head.tree, objects_);
    return *policy_;
}

bool Cycle::full() const {
    return policy_changed_ || landed_.size_bytes() + notes_.size_bytes() > cycle_bytes_max;
}

Refusable<Accepted> Cycle::decide(Ticket& ticket, const Objects& objects) {
    const Submission& submission = ticket.submission;
    if (auto measured = remeasure(ticket, ledger_, objects, *context_->limits); !measured) {
        return pass_on(measured);
    }
    const Proposal& proposal = *ticket.proposal;
    if (!submission.options.reland) {
        if (auto fresh = check_for_repeats(proposal, submission.pusher, ledger_, objects); !fresh) {
            return pass_on(fresh);
        }
    }
    if (auto sound = check_merged_trunk(proposal, ledger_); !sound) {
        return pass_on(sound);
    }
    if (proposal.steps.back().tree_after == proposal.base_tree) {
        return changes_nothing();
    }
    auto remarks = policy().screen(proposal.steps, submission.pusher, objects);
    if (!remarks) {
        return pass_on(remarks);
    }
    const RebaseRules rules{submission.options.merge, policy().keeps_both_insertions()};
    auto rebased = rebase(proposal, ledger_.head.tree, objects, rules, ticket.memo);
    if (!rebased) {
        return std::unexpected(explain(std::move(rebased.error()), ledger_, objects_, context_->trunk));
    }
    if (rebased->steps.back().tree_after == ledger_.head.tree) {
        return changes_nothing();
    }
    // A merge makes content that nobody has screened.
    if (std::ranges::any_of(rebased->merges, [](const auto& merges) { return !merges.empty(); })) {
        remarks = policy().screen(rebased->steps, submission.pusher, LayeredObjects(rebased->made, objects));
        if (!remarks) {
            return pass_on(remarks);
        }
    }
    return Accepted{std::move(*rebased), std::move(*remarks)};
}

std::vector<LandedCommit> Cycle::land(const Ticket& ticket, ProposalId id, const Accepted& accepted,
                                      const Objects& objects) {
    const Rebased& rebased = accepted.rebased;
    const Proposal& proposal = *ticket.proposal;
    const Pusher& pusher = ticket.submission.pusher;
    const std::uint64_t trunk_height = trunk_within(proposal.base, ledger_);
    add_content(rebased, objects);

    // Each pushed commit is folded into the next that lands, and those after the last into the last.
    const auto last = std::find_if(rebased.steps.rbegin(), rebased.steps.rend(),
                                   [](const Step& step) { return !step.changes.empty(); });
    std::vector<LandedCommit> commits;
    Trees trees(objects);
    std::uint32_t position = 0;
    for (std::size_t at = 0; at < rebased.steps.size(); ++at) {
        const Step& step = rebased.steps[at];
        if (step.changes.empty()) {
            continue;
        }
        const std::size_t end = &step == &*last ? proposal.commits.size() : at + 1;
        NotedProposal noted = describe(ticket, id, accepted.intent);
        noted.read_set = reads_of(ticket, step, trees);
        noted.merged = rebased.merges[at];
        std::remove_copy(&proposal.commits[position], proposal.commits.data() + end, std::back_inserter(noted.folded),
                         step.original);
        Event event = add_commit(step, std::move(noted), objects);
        event.proposal = id;
        event.intent = accepted.intent != nullptr ? accepted.intent->id : IntentId::none;
        commits.push_back({step.original, announce(std::move(event)).commit});
        for (; position < end; ++position) {
            const Oid& original = proposal.commits[position];
            const Head& head = ledger_.head;
            const Oid parent = read_commit(objects, original).first_parent();
            ledger_.put(Table::receipts, original.raw(),
                        Receipt{head.tip, parent, id, position, pusher.id, head.height, head.epoch, trunk_height});
            if (original == step.original || rebased.steps.size() == 1) {
                remember_original(ledger_, original, pusher, objects, time_);
            }
        }
        policy_changed_ = policy_changed_ || changes_policy(step);
    }
    if (policy_changed_) {
        policy_.reset();
    }
    keep_originals(ledger_, ticket.submission, ticket.objects, landed_, objects_, time_);
    advertise_original(ledger_, ticket.submission, proposal.base, time_);
    return commits;
}

/// Takes out of quarantine exactly the blobs and trees that the new commits reach.
void Cycle::add_content(const Rebased& rebased, const Objects& objects) {
    for (const Step& step : rebased.steps) {
        for (const Change& change : step.changes) {
            const Oid& blob = change.after.id;
            if (!change.after.is_blob() || blob == change.before.id) {
                continue;
            }
            if (const NewObject* merged = rebased.made.item(blob)) {
                landed_.add(*merged);
            } else if (context_->objects->type_of(blob)) {
                borrowed_.push_back(blob);
            } else {
                landed_.add(
                    {blob, objects.read(blob, ObjectType::blob), change.before.is_blob() ? change.before.id : Oid{}});
            }
        }
    }
    landed_.add_all(rebased.made.all());
}

Event Cycle::add_commit(const Step& step, NotedProposal noted, const Objects& objects) {
    const Commit original = read_commit(objects, step.original);
    noted.original = step.original;
    noted.original_object = original.signature_header.empty() ? "" : original.object->data;
    Event event{.kind = Event::Kind::proposal_landed, .user = noted.agent_id, .text = subject_of(original.message)};
    noted.intent.title = noted.intent.title.empty() ? event.text : noted.intent.title;
    for (const Change& change : step.changes) {
        noted.write_set.push_back({change.path, change.after});
        event.paths.push_back(change.path);
    }
    Head& head = ledger_.head;
    Note note{context_->repository, std::to_string(++head.landings), {}};
    note.proposals.push_back(std::move(noted));
    signer_ = signer_ ? signer_ : context_->signers->at(time_);
    Sealed sealed = seal(original, note, {step.tree_after, head.tip, time_}, *signer_);

    head.tip = add_object(landed_, ObjectType::commit, std::move(sealed.commit));
    head.tree = step.tree_after;
    ledger_.put_place(head.tip, ++head.height, true);
    // Notes are much alike, so one stored as a delta from its neighbour needs no compressing.
    const Oid neighbour = links_.empty() ? Oid{} : links_.back().note;
    links_.push_back({head.tip, add_object(notes_, ObjectType::blob, std::move(sealed.note), neighbour)});
    event.commit = head.tip;
    return event;
}

const Event& Cycle::announce(Event event) {
    return events_.emplace_back(numbered(std::move(event), ledger_.head, time_));
}

Record Cycle::finish() {
    Record record;
    Head& head = ledger_.head;
    if (!links_.empty()) {
        head.notes = add_notes(*context_->objects, head.notes, links_, time_, notes_);
        record.moves.push_back({{std::string(notes_ref), start_.notes, head.notes}, notes_.all(), {}});
        record.moves.push_back({{context_->trunk_ref(), start_.tip, head.tip}, landed_.all(), std::move(borrowed_)});
    }
    put_events(ledger_, events_);
    if (ledger_.drafted_rows() > 0) {
        ledger_.put(Table::head, {}, head);
    }
    record.rows = ledger_.take_rows();
    return record;
}

}  // namespace ft
