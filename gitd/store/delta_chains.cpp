#include "gitd/store/delta_chains.hpp"

#include <algorithm>
#include <limits>

namespace ft {
namespace {

// The kernel maps about 64 KiB around each read.
constexpr std::size_t reads_between_releases = 256;

/// A pack's entries, numbered in the order in which they lie.
class Entries {
public:
    explicit Entries(const PackIndex& index) : index_(&index), file_(file_of(index.pack(), ".pack")) {
        offsets_.reserve(index.size());
        for (std::size_t position = 0; position < index.size(); ++position) {
            offsets_.push_back(index.at(position).offset);
        }
        std::ranges::sort(offsets_);
        index.release_pages();
    }

    /// None for an entry that is whole.
    std::optional<std::size_t> base_of(std::size_t entry) {
        if (++reads_ % reads_between_releases == 0) {
            file_.release_pages();
        }
        std::string_view bytes = file_.bytes().substr(offsets_.at(entry));
        const auto header = take_entry_header(bytes).value_or(std::nullopt);
        if (!header) {
            throw Fault("the pack " + index_->pack().string() + " is damaged");
        }
        if (!header->is_delta()) {
            return std::nullopt;
        }
        const std::uint64_t offset =
            header->kind == EntryKind::id_delta ? offset_of(header->base) : offsets_[entry] - header->base_distance;
        return std::ranges::lower_bound(offsets_, offset) - offsets_.begin();
    }

private:
    [[nodiscard]] std::uint64_t offset_of(const Oid& id) const {
        const auto offset = index_->offset_of(id);
        if (!offset) {
            throw Fault("the pack " + index_->pack().string() + " lacks the base " + id.hex());
        }
        return *offset;
    }

    const PackIndex* index_;
    MappedFile file_;
    std::vector<std::uint64_t> offsets_;
    std::size_t reads_ = 0;
};

}  // namespace

bool has_chain_longer_than(const PackIndex& index, std::uint64_t length_max) {
    constexpr auto unknown = std::numeric_limits<std::uint32_t>::max();
    // A chain that is longer than the pack is a circle.
    length_max = std::min<std::uint64_t>(length_max, index.size());
    Entries entries(index);
    std::vector<std::uint32_t> lengths(index.size(), unknown);
    // A delta that names its base by id may come before it, so a chain is followed to where its length is known.
    std::vector<std::size_t> followed;
    for (std::size_t first = 0; first < lengths.size(); ++first) {
        std::size_t entry = first;
        while (lengths.at(entry) == unknown && followed.size() <= length_max) {
            if (const auto base = entries.base_of(entry)) {
                followed.push_back(std::exchange(entry, *base));
            } else {
                lengths[entry] = 0;
            }
        }
        if (followed.size() > length_max || lengths[entry] + followed.size() > length_max) {
            return true;
        }
        for (std::uint32_t length = lengths[entry]; !followed.empty(); followed.pop_back()) {
            lengths[followed.back()] = ++length;
        }
    }
    return false;
}

}  // namespace ft
