#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "gitd/store/pack_file.hpp"

namespace ft {

/// The objects in one of git's object directories. Safe to call from any thread.
class DiskObjects final : public Objects {
public:
    using Packs = std::vector<std::shared_ptr<const PackIndex>>;

    explicit DiskObjects(fs::path directory);

    [[nodiscard]] ObjectPtr find(const Oid& id) const override;
    [[nodiscard]] std::optional<ObjectType> type_of(const Oid& id) const override;
    [[nodiscard]] bool is_packed(const Oid& id) const;

    [[nodiscard]] fs::path pack_directory() const { return directory_ / "pack"; }
    [[nodiscard]] Packs packs() const;

    /// Looks at the directory again, after packs have come or gone.
    void reload() const;

private:
    struct View;

    [[nodiscard]] std::shared_ptr<const View> view() const;
    template <typename ReadPacked, typename ReadLoose>
    auto look_up(const Oid& id, const ReadPacked& read_packed, const ReadLoose& read_loose) const;

    fs::path directory_;
    mutable std::mutex reload_mutex_;
    mutable std::mutex view_mutex_;
    mutable std::shared_ptr<const View> view_;
};

[[nodiscard]] std::uint64_t total_bytes(const DiskObjects::Packs& packs);

}  // namespace ft
