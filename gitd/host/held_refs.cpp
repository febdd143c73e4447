#include "gitd/host/held_refs.hpp"

#include "gitd/store/pack_file.hpp"
#include "hooks/receive/ref_rules.hpp"
#include "lanes/proposals/live_proposal.hpp"
#include "notes/git/hash.hpp"

namespace ft {

void HeldRefs::follow(std::span<const Row> rows, const Ledger& ledger) {
    for (const Row& row : rows) {
        if (row.key.starts_with(std::to_underlying(Table::live))) {
            show(proposal_of(row.key.substr(1)),
                 row.value && codec::decode<LiveProposal>(*row.value).outcome.status == Status::held);
        } else if (row.key.starts_with(std::to_underlying(Table::offers))) {
            show(run_of(row.key.substr(1)), row.value.has_value());
        }
    }
    apply_pending(ledger);
}

void HeldRefs::show_only(std::span<const ProposalId> held, const Ledger& ledger) {
    pending_.clear();
    for (const auto& [ref, shown] : held_) {
        pending_[ref] = nullptr;
    }
    std::ranges::for_each(held, [this](ProposalId id) { show(id, true); });
    ledger.scan(Table::offers, {}, [this](std::string_view key, std::string_view /*value*/) {
        show(run_of(key), true);
        return true;
    });
    apply_pending(ledger);
}

void HeldRefs::show(ProposalId id, bool is_held) {
    const auto load = [id](const Ledger& ledger) {
        Submission submission = ledger.get<Submission>(Table::submissions, key_of(id)).value();
        return Offer{submission.head, std::move(submission.objects)};
    };
    pending_[std::string(held_refs_prefix) + to_string(id)] = is_held ? Load(load) : nullptr;
}

void HeldRefs::show(RunId id, bool is_offered) {
    const auto load = [id](const Ledger& ledger) { return ledger.get<Offer>(Table::offers, key_of(id)).value(); };
    pending_[offered_ref_of(id)] = is_offered ? Load(load) : nullptr;
}

/// If a pack cannot be written, the rest stays pending until the next call.
void HeldRefs::apply_pending(const Ledger& ledger) {
    for (; !pending_.empty(); pending_.erase(pending_.begin())) {
        const auto& [ref, load] = *pending_.begin();
        const auto known = held_.find(ref);
        if (load && known == held_.end()) {
            const Offer offer = load(ledger);
            Held held{offer.commit, write_pack(ref, offer)};
            const std::scoped_lock lock(mutex_);
            held_.emplace(ref, std::move(held));
        } else if (!load && known != held_.end()) {
            const std::scoped_lock lock(mutex_);
            if (const fs::path pack = held_.extract(known).mapped().pack; !pack.empty()) {
                store_->retire_pack(pack);
            }
        }
    }
}

fs::path HeldRefs::write_pack(const std::string& ref, const Offer& offer) {
    if (!directory_) {
        fs::create_directory(directory_.emplace(scratch_).path() / "pack");
    }
    // A pack is named after its objects, and one commit may be held for two branches.
    ObjectSet name;
    add_object(name, ObjectType::blob, ref);
    PackBuilder pack;
    pack.add_all(offer.objects);
    pack.add_all(name.all());
    return offer.objects.empty() ? fs::path{} : pack.write(directory_->path() / "pack");
}

std::vector<Ref> HeldRefs::list() const {
    const std::scoped_lock lock(mutex_);
    std::vector<Ref> refs;
    refs.reserve(held_.size());
    for (const auto& [ref, held] : held_) {
        refs.push_back({ref, held.head, {}});
    }
    return refs;
}

fs::path HeldRefs::objects() const {
    const std::scoped_lock lock(mutex_);
    return held_.empty() ? fs::path{} : directory_->path();
}

}  // namespace ft
