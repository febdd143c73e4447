#include "lanes/ledger/kept.hpp"

#include "notes/git/delta.hpp"
#include "notes/git/known_deltas.hpp"

namespace ft {
namespace {

constexpr std::chrono::days advertised_for{1};
constexpr std::chrono::days kept_for{2};
// One pusher seldom has more lines of work going at once.
constexpr std::size_t advertised_heads_max = 16;

// The trees of the last push of each of a thousand agents.
constexpr std::size_t decoded_bytes_max = 8 * mebibyte;

/// Kept objects as they were before they were encoded. A pusher's next push reads its last one's several times. Only a
/// row says whether an object is kept, so every repository can share these.
RecentMap<Oid, ObjectPtr>& decoded_objects() {
    static RecentMap<Oid, ObjectPtr> decoded(decoded_bytes_max);
    return decoded;
}

void remember_decoded(const Oid& id, const ObjectPtr& object) {
    if (object->memory_bytes() <= decoded_bytes_max / 4) {
        decoded_objects().put(id, object, object->memory_bytes());
    }
}

struct KeptObject {
    ObjectType type = ObjectType::blob;
    Time chain;
    /// If set, `bytes` is a delta from this object, which is in the repository or is kept for at least as long.
    Oid base;
    std::string bytes;

    static auto fields(auto& self) { return std::tie(self.type, self.chain, self.base, self.bytes); }
};

struct KeptHead {
    Oid commit;
    Time chain;

    static auto fields(auto& self) { return std::tie(self.commit, self.chain); }
};

/// The latest earlier version of `object` that is in the repository, where it will outlast any chain.
Oid lasting_base(const Ledger& ledger, const NewObject& object, const ObjectSet& pushed, const ObjectSet& landed) {
    constexpr int hops_max = 16;
    Oid base = object.earlier;
    for (int hop = 0; base && landed.item(base) == nullptr; ++hop) {
        if (const NewObject* earlier = pushed.item(base)) {
            base = hop < hops_max ? earlier->earlier : Oid{};
        } else {
            const auto kept = ledger.get<KeptObject>(Table::kept, base.raw());
            return kept ? kept->base : base;
        }
    }
    return base;
}

KeptObject encode_kept(const NewObject& object, Time chain, const Oid& base, const Objects& repository) {
    auto delta = delta_between(base, object, repository);
    if (!delta) {
        return {object.held->type, chain, Oid{}, object.held->data};
    }
    return {object.held->type, chain, base, std::move(*delta)};
}

}  // namespace

ObjectPtr KeptObjects::find(const Oid& id) const {
    return found_.find_or_read(id, [&] { return read_row(id); });
}

ObjectPtr KeptObjects::read_row(const Oid& id) const {
    auto kept = ledger_->get<KeptObject>(Table::kept, id.raw());
    ObjectPtr object = kept ? decoded_objects().find(id).value_or(nullptr) : nullptr;
    if (kept && !object) {
        const ObjectPtr base = kept->base ? LayeredObjects(*repository_, *this).find(kept->base) : nullptr;
        if (kept->base && !base) {
            return nullptr;
        }
        object = base ? apply_own_delta(*base, kept->bytes) : make_object(kept->type, std::move(kept->bytes));
        remember_decoded(id, object);
    }
    oldest_ = kept ? std::min(oldest_, kept->chain) : oldest_;
    return object;
}

void keep_originals(Ledger& ledger, const Submission& submission, const ObjectSet& pushed, const ObjectSet& landed,
                    const Objects& repository, Time now) {
    const Time chain = std::min(submission.kept_since, now);
    for (const NewObject& object : pushed.all()) {
        if (landed.item(object.id) != nullptr) {
            continue;
        }
        // Two chains can share an object, and it has to last as long as the younger.
        const auto known = ledger.get<KeptObject>(Table::kept, object.id.raw());
        if (!known || known->chain < chain) {
            const KeptObject row =
                object.base ? KeptObject{object.held->type, chain, object.base, object.held->data}
                            : encode_kept(object, chain, lasting_base(ledger, object, pushed, landed), repository);
            ledger.put(Table::kept, object.id.raw(), row, chain + kept_for);
            if (!object.base) {
                remember_decoded(object.id, object.held);
            }
        }
    }
}

void advertise_original(Ledger& ledger, const Submission& submission, const Oid& base, Time now) {
    auto heads = ledger.get_or_default<std::vector<KeptHead>>(Table::haves, submission.pusher.id);
    std::erase_if(heads, [&](const KeptHead& head) { return head.commit == base; });
    heads.insert(heads.begin(), {submission.head, std::min(submission.kept_since, now)});
    heads.resize(std::min(heads.size(), advertised_heads_max));
    ledger.put(Table::haves, submission.pusher.id, heads, now + advertised_for);
}

std::vector<Oid> kept_heads(const Ledger& ledger, const Pusher& pusher, Time now) {
    std::vector<Oid> commits;
    for (const KeptHead& head : ledger.get_or_default<std::vector<KeptHead>>(Table::haves, pusher.id)) {
        if (now < head.chain + advertised_for) {
            commits.push_back(head.commit);
        }
    }
    return commits;
}

}  // namespace ft
