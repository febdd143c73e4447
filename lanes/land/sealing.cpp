// How a cycle puts a proposal's commits on trunk: signed and noted, or unsigned for a rehearsal.

#include <fmt/core.h>

#include "lanes/land/cycle.hpp"
#include "lanes/land/note_contents.hpp"
#include "lanes/ledger/past_landings.hpp"
#include "lanes/validate/base.hpp"
#include "lanes/validate/repeats.hpp"
#include "notes/fold.hpp"
#include "notes/git/hash.hpp"
#include "notes/git/known_deltas.hpp"
#include "notes/message.hpp"
#include "notes/seal.hpp"
#include "notes/secrets.hpp"

namespace ft {
namespace {

/// A clock may be set back.
std::uint64_t ms_between(Time earlier, Time later) {
    return std::max<std::int64_t>(0, (later - earlier).count());
}

std::vector<Path> paths_written(const Rebased& rebased) {
    std::vector<Path> written;
    for (const Step& step : rebased.steps) {
        std::ranges::transform(step.changes, std::back_inserter(written), &Change::path);
    }
    std::ranges::sort(written);
    written.erase(std::ranges::unique(written).begin(), written.end());
    return written;
}

}  // namespace

Landing Cycle::seal(const Cleared& cleared, const PreparedPush& push, const Objects& objects) {
    ensure(cleared.trunk_tree() == ledger_.head.tree, "a change lands on the tree and policy that its stages saw");
    const Accepted& accepted = cleared.accepted();
    Landing landing{.proposal = cleared.id(),
                    .remarks = accepted.remarks,
                    .written = paths_written(accepted.rebased),
                    .intent = accepted.intent ? accepted.intent->id : IntentId::none,
                    .agrees_to_lose_tests = accepted.agrees_to_lose_tests};
    Trees trees(objects);
    add_steps(cleared.id(), push, accepted, objects, [&](std::size_t at, std::span<const Oid> originals) {
        const Step& step = accepted.rebased.steps[at];
        NotedProposal noted = note_proposal(push, cleared.id(), accepted);
        noted.read_set = note_reads(push, step, trees);
        noted.merged = accepted.rebased.merges[at];
        noted.backport_of = accepted.backports.empty() ? Oid{} : accepted.backports[at];
        std::ranges::remove_copy(originals, std::back_inserter(noted.folded), step.original);
        Event event = add_signed_commit(step, std::move(noted), objects);
        event.proposal = cleared.id();
        event.lane = push.lane;
        event.waited_ms = ms_between(push.submission.arrived, time_);
        event.intent = landing.intent;
        landing.commits.push_back({step.original, announce(std::move(event)).commit});
        if (!accepted.backports.empty() && accepted.backports[at]) {
            landing.backports.push_back({accepted.backports[at], landing.commits.back().to});
        }
        return landing.commits.back().to;
    });
    // No clone has a commit that the server made, so none builds on it.
    if (!push.submission.order) {
        keep_originals(ledger_, push.submission, push.objects, landed_, objects_, time_);
        advertise_original(ledger_, push.submission, push.proposal->base, time_);
    }
    return landing;
}

void Cycle::rehearse(ProposalId id, const PreparedPush& push, const Accepted& accepted, const Objects& objects) {
    has_rehearsed_ = true;
    add_steps(id, push, accepted, objects, [&](std::size_t at, std::span<const Oid> /*originals*/) {
        return add_object(
            landed_, ObjectType::commit,
            fmt::format("tree {0}\nparent {1}\nauthor {2} <> 0 +0000\ncommitter {2} <> 0 +0000\n\n",
                        accepted.rebased.steps[at].tree_after.hex(), ledger_.head.tip.hex(), the_server().user));
    });
}

void Cycle::add_steps(ProposalId id, const PreparedPush& push, const Accepted& accepted, const Objects& objects,
                      const MakeCommit& make_commit) {
    const std::vector<Step>& steps = accepted.rebased.steps;
    const std::span<const Oid> originals = push.proposal->commits;
    const Pusher& pusher = push.submission.pusher;
    const std::uint64_t trunk_height = trunk_within(push.proposal->base, ledger_);
    Head& head = ledger_.head;
    add_content(accepted.rebased, objects);

    // Each pushed commit is folded into the next that lands, and those after the last into the last.
    const auto last =
        std::find_if(steps.rbegin(), steps.rend(), [](const Step& step) { return !step.changes.empty(); });
    std::uint32_t position = 0;
    for (std::size_t at = 0; at < steps.size(); ++at) {
        const Step& step = steps[at];
        if (step.changes.empty()) {
            continue;
        }
        ensure(step.tree_before == head.tree, "a change lands on the tree that it was validated against");
        const std::size_t end = &step == &*last ? originals.size() : at + 1;
        head.tip = make_commit(at, originals.subspan(position, end - position));
        head.tree = step.tree_after;
        ledger_.put_place(head.tip, ++head.height, true);
        if (accepted.watch_for_undoing) {
            remember_landing(ledger_, {head.tip, pusher, push.submission.options.intent, time_}, step.changes);
        }
        for (; position < end; ++position) {
            const Oid& original = originals[position];
            const Oid parent = read_commit(objects, original).first_parent();
            ledger_.put(Table::receipts, original.raw(),
                        Receipt{head.tip, parent, id, position, pusher.id, head.height, head.epoch, trunk_height});
            if (original == step.original || steps.size() == 1) {
                remember_original(ledger_, original, pusher, objects, time_);
            }
        }
        policy_changed_ = policy_changed_ || changes_policy(step) || changes_code_owners(step);
    }
    if (policy_changed_) {
        policy_.reset();
    }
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
                copy_object(*merged, rebased.made, landed_);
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

Event Cycle::add_signed_commit(const Step& step, NotedProposal noted, const Objects& objects) {
    const Commit original = commit_to_land(step, objects);
    noted.original = step.original;
    // The note is public and for ever, and the pushed commit has lines that do not land, such as `FT-Search`.
    if (!original.signature_header.empty() && !secret_in(original.raw_message)) {
        noted.original_object = original.object->data;
    }
    Event event{.kind = Event::Kind::proposal_landed,
                .user = noted.agent_id,
                .text = subject_of(original.message),
                .ref = context_->ref_of(ledger_.head.branch),
                .old = ledger_.head.tip};
    noted.intent.title = noted.intent.title.empty() ? mask_secrets(event.text) : noted.intent.title;
    for (const Change& change : step.changes) {
        noted.write_set.push_back({change.path, change.after});
        event.paths.push_back(change.path);
    }
    Note note{
        context_->repository, std::to_string(++ledger_.head.landings), {}, ledger_.head.branch, ledger_.head.branch_id};
    note.proposals.push_back(std::move(noted));
    SealedCommit sealed = ft::seal(original, note, {step.tree_after, ledger_.head.tip, time_}, signer());

    event.commit = add_object(landed_, ObjectType::commit, std::move(sealed.commit));
    // Notes are much alike, so one stored as a delta from its neighbour needs no compressing.
    const Oid neighbour = links_.empty() ? Oid{} : links_.back().note;
    links_.push_back({event.commit, add_object(notes_, ObjectType::blob, std::move(sealed.note), neighbour)});
    return event;
}

SealedCycle Cycle::set_aside(std::vector<Landing> landings) {
    ensure(!has_rehearsed_, "a cycle with unsigned commits is never published");
    const std::uint64_t parts = landings.size();
    close_notes();
    return {start_.tip,          ledger_.head.tip, ledger_.head.notes,  landed_.all(), borrowed_, notes_.all(),
            ledger_.take_rows(), events_,          std::move(landings), parts};
}

void Cycle::absorb(const SealedCycle& sealed) {
    Head& head = ledger_.head;
    ensure(head.tip == sealed.from, "trunk holds still while a cycle is on its way to the upstream");
    landed_.add_all(sealed.objects);
    borrowed_ = sealed.borrowed;
    notes_.add_all(sealed.note_objects);
    std::ranges::for_each(sealed.rows, [this](const Row& row) { ledger_.draft(row); });
    head.tip = sealed.tip;
    head.tree = read_commit(objects_, head.tip).tree;
    head.notes = sealed.notes;
    head.height += sealed.events.size();
    head.landings += sealed.events.size();
    policy_.reset();
    std::ranges::for_each(sealed.events, [this](Event event) {
        event.waited_ms += ms_between(event.time, time_);
        announce(std::move(event));
    });
}

}  // namespace ft
