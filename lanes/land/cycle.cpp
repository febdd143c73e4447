#include "lanes/land/cycle.hpp"

#include "lanes/ledger/feed.hpp"
#include "notes/check_note.hpp"
#include "notes/git/hash.hpp"

namespace ft {
namespace {

// A cycle is one journal record, held in memory more than once while it is written.
constexpr std::size_t cycle_bytes_max = 32 * mebibyte;

}  // namespace

Cycle::Cycle(const Context& context, const Head& head)
    : context_(&context),
      start_(head),
      time_(context.clock->now()),
      ledger_(*context.state, head),
      with_notes_(notes_, *context.objects),
      objects_(landed_, with_notes_) {}

Cycle Cycle::trial() const {
    ensure(!has_moved_trunk(), "a trial starts from a trunk that is durable");
    return {*context_, ledger_.head};
}

const std::shared_ptr<const Policy>& Cycle::shared_policy() {
    policy_ = policy_ ? policy_ : context_->screen->policy_at(ledger_.head.trunk().tree, objects_);
    return policy_;
}

bool Cycle::full() const {
    return policy_changed_ || landed_.size_bytes() + notes_.size_bytes() > cycle_bytes_max;
}

const Signer& Cycle::signer() {
    signer_ = signer_ ? signer_ : context_->signers->at(time_);
    return *signer_;
}

void Cycle::note_checks(const Oid& commit, std::span<const Run> runs, bool green, const std::string& accepted_by) {
    // What trunk's own checks have said of its commits stands.
    if (!ledger_.head.is_trunk() && ledger_.head.certified != commit && ledger_.trunk_height_of(commit)) {
        return;
    }
    CheckNote note{context_->repository, commit, unix_seconds(time_), green, ledger_.head.certified == commit,
                   accepted_by};
    std::ranges::transform(runs, std::back_inserter(note.results), [](const Run& run) { return noted(run); });
    std::erase_if(check_links_, [&](const NoteLink& link) { return link.commit == commit; });
    check_links_.push_back({commit, add_object(check_notes_, ObjectType::blob, seal_check_note(note, signer()))});
}

const Event& Cycle::announce(Event event) {
    if (event.branch.empty()) {
        event.branch = ledger_.head.branch;
    }
    return events_.emplace_back(numbered(std::move(event), ledger_.head, time_));
}

void Cycle::close_notes() {
    if (!links_.empty()) {
        ledger_.head.notes = add_notes(with_notes_, ledger_.head.notes, links_, time_, notes_);
    }
}

Record Cycle::finish() {
    ensure(!has_rehearsed_, "a cycle with unsigned commits is never committed");
    Record record;
    Head& head = ledger_.head;
    close_notes();
    if (head.notes != start_.notes) {
        record.moves.push_back({{std::string(notes_ref), start_.notes, head.notes}, notes_.all(), {}});
    }
    if (!adoption_links_.empty()) {
        head.adoption_notes = add_notes(*context_->objects, head.adoption_notes, adoption_links_, time_,
                                        adoption_notes_, "Adoptions up to");
        record.moves.push_back(
            {{std::string(adoption_notes_ref), start_.adoption_notes, head.adoption_notes}, adoption_notes_.all(), {}});
    }
    if (head.notes != start_.notes || head.adoptions != start_.adoptions) {
        record.moves.push_back(
            {{context_->ref_of(head.branch), start_.tip, head.tip}, landed_.all(), std::move(borrowed_)});
    }
    if (!check_links_.empty()) {
        head.check_notes =
            add_notes(*context_->objects, head.check_notes, check_links_, time_, check_notes_, "Checks of");
        record.moves.push_back(
            {{std::string(check_notes_ref), start_.check_notes, head.check_notes}, check_notes_.all(), {}});
    }
    if (head.certified != start_.certified && head.has_certified_ref) {
        const std::string ref = certified_ref_of(head.branch);
        record.moves.push_back({{ref, context_->refs->target_of(ref), head.certified}, {}, {}});
    }
    put_events(ledger_, events_);
    if (ledger_.drafted_rows() > 0 || head.is_busy != start_.is_busy) {
        ledger_.put_head();
    }
    if (closes_branch_) {
        ledger_.put_head();
        ledger_.erase_branch();
    }
    record.rows = ledger_.take_rows();
    return record;
}

}  // namespace ft
