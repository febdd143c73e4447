#pragma once

#include <deque>
#include <memory>

#include "ft/hash_map.hpp"
#include "ft/journal.hpp"

namespace ft {

/// The stored rows, objects and refs, with those of the records that are still on their way to the disk. Only the
/// writer reads through it, so nobody else learns of a record before it is durable. For one thread at a time.
class UnsyncedRecords final : public State, public Objects, public Refs {
public:
    UnsyncedRecords(const State& state, const Objects& objects, const Refs& refs)
        : state_(&state), objects_(&objects), refs_(&refs) {}

    void add(std::shared_ptr<const Record> record);
    /// The oldest record has been committed.
    void drop_oldest() { layers_.pop_back(); }
    /// None of the records will be.
    void clear() { layers_.clear(); }
    [[nodiscard]] bool empty() const { return layers_.empty(); }

    [[nodiscard]] std::optional<std::string> get(std::string_view key) const override;
    void scan(std::string_view prefix, std::string_view start, const Visitor& visit) const override;
    [[nodiscard]] ObjectPtr find(const Oid& id) const override;
    [[nodiscard]] std::optional<ObjectType> type_of(const Oid& id) const override;
    [[nodiscard]] Oid target_of(const std::string& name) const override;
    /// Cycles make no refs but the server's own, so these are the stored ones.
    [[nodiscard]] std::vector<std::string> names_from(const std::string& prefix) const override {
        return refs_->names_from(prefix);
    }

private:
    struct Layer {
        std::shared_ptr<const Record> record;
        HashMap<std::string_view, const Row*> rows;
        ObjectSet objects;
    };

    const State* state_;
    const Objects* objects_;
    const Refs* refs_;
    std::deque<Layer> layers_;  ///< Newest first.
};

}  // namespace ft
