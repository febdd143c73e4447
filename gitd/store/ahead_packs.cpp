#include "gitd/store/ahead_packs.hpp"

#include "gitd/store/pack_file.hpp"
#include "notes/git/known_deltas.hpp"

namespace ft {
namespace {

// A small file is more often merged, and a pack with a version that does not land is of no use.
constexpr std::size_t ahead_file_bytes_min = 64 * kibibyte;
// Installing a pack takes a few syncs, so less than this is as quick through the journal.
constexpr std::size_t ahead_pack_bytes_min = 2 * mebibyte;

std::size_t bytes_in(std::span<const NewObject> files) {
    std::size_t bytes = 0;
    for (const NewObject& file : files) {
        bytes += file.held->data.size();
    }
    return bytes;
}

}  // namespace

std::vector<NewObject> AheadPack::large_files_of(const ObjectSet& pushed, const Objects& repository) {
    std::vector<NewObject> files;
    std::ranges::copy_if(pushed.all(), std::back_inserter(files), [](const NewObject& object) {
        return object.held->type == ObjectType::blob && !object.base &&
               object.held->data.size() >= ahead_file_bytes_min;
    });
    if (bytes_in(files) >= ahead_pack_bytes_min) {
        const LayeredObjects known(pushed, repository);
        std::erase_if(files,
                      [&](const NewObject& file) { return delta_between(file.earlier, file, known).has_value(); });
    }
    return bytes_in(files) >= ahead_pack_bytes_min ? files : std::vector<NewObject>{};
}

AheadPack::AheadPack(std::span<const NewObject> files, const fs::path& scratch) : directory_(scratch) {
    PackBuilder builder;
    builder.add_all(files);
    pack_ = builder.write(directory_.path());
    write_reverse_index(pack_);
    std::ranges::transform(files, std::inserter(ids_, ids_.end()), &NewObject::id);
}

void AheadPacks::offer(const AheadPackPtr& pack) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(offered_, [](const auto& offered) { return offered.expired(); });
    offered_.push_back(pack);
}

TakenPacks AheadPacks::take_for(std::span<const RefMove> moves) {
    TakenPacks taken;
    const std::scoped_lock lock(mutex_);
    for (auto& offered : offered_) {
        AheadPackPtr pack = offered.lock();
        const auto is_new_in_pack = [&](const NewObject& object) {
            return pack->ids().contains(object.id) && !taken.ids.contains(object.id);
        };
        const auto brings_all = [&](const RefMove& move) {
            return std::ranges::count_if(move.objects, is_new_in_pack) == std::ssize(pack->ids());
        };
        if (pack && std::ranges::any_of(moves, brings_all)) {
            taken.ids.insert(pack->ids().begin(), pack->ids().end());
            taken.packs.push_back(std::move(pack));
            offered.reset();
        }
    }
    return taken;
}

}  // namespace ft
