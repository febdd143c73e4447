#include "gitd/host/held_refs.hpp"

#include "gitd/store/pack_file.hpp"
#include "hooks/receive/ref_rules.hpp"

namespace ft {

void HeldRefs::update(const Writer& writer) {
    std::map<ProposalId, Held> now_held;
    for (const auto& [id, live] : writer.live().all()) {
        if (live.outcome.status == Status::held) {
            const auto known = held_.find(id);
            now_held[id] = known != held_.end() ? known->second : Held{live.outcome.head, write_pack(id, writer)};
        }
    }
    const std::scoped_lock lock(mutex_);
    for (const auto& [id, held] : held_) {
        if (!now_held.contains(id) && !held.pack.empty()) {
            store_->retire_pack(held.pack);
        }
    }
    held_ = std::move(now_held);
}

fs::path HeldRefs::write_pack(ProposalId id, const Writer& writer) {
    if (!directory_) {
        fs::create_directory(directory_.emplace(scratch_).path() / "pack");
    }
    PackBuilder pack;
    pack.add_all(writer.stored_objects(id));
    // Each has its own head in it, so no two are the same pack.
    return pack.empty() ? fs::path{} : pack.write(directory_->path() / "pack");
}

std::vector<Ref> HeldRefs::list() const {
    const std::scoped_lock lock(mutex_);
    std::vector<Ref> refs;
    refs.reserve(held_.size());
    for (const auto& [id, held] : held_) {
        refs.push_back({std::string(held_refs_prefix) + to_string(id), held.head, {}});
    }
    return refs;
}

fs::path HeldRefs::objects() const {
    const std::scoped_lock lock(mutex_);
    return held_.empty() ? fs::path{} : directory_->path();
}

}  // namespace ft
