#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "ft/error.hpp"
#include "ft/hash_map.hpp"
#include "ft/lazy.hpp"
#include "ft/limits.hpp"
#include "ft/oid.hpp"
#include "ft/path.hpp"

namespace ft {

/// The values are those of git's pack format.
enum class ObjectType : std::uint8_t { commit = 1, tree = 2, blob = 3, tag = 4 };

struct Object {
    ObjectType type = ObjectType::blob;
    std::string data;
    /// `data` as the zlib stream that a client sent, if that spares compressing it again.
    std::string deflated;
    /// Of a tree in git's usual form, once it has been parsed: where each item starts, and where the last one ends.
    Lazy<std::vector<std::uint32_t>> item_starts;

    /// About what it takes in memory, for a cache to count.
    [[nodiscard]] std::size_t memory_bytes() const {
        constexpr std::size_t bookkeeping_bytes = 128;
        return bookkeeping_bytes + data.capacity() + deflated.size() + (type == ObjectType::tree ? data.size() / 7 : 0);
    }

    static auto fields(auto& self) { return std::tie(self.type, self.data); }
};

using ObjectPtr = std::shared_ptr<const Object>;

[[nodiscard]] inline ObjectPtr make_object(ObjectType type, std::string data, std::string deflated = {}) {
    return std::make_shared<const Object>(type, std::move(data), std::move(deflated));
}

/// Somewhere to read git objects from.
class Objects {
public:
    virtual ~Objects() = default;

    /// Null if the object is not here.
    [[nodiscard]] virtual ObjectPtr find(const Oid& id) const = 0;

    /// Tells whether the object is here, and may do so without reading it.
    [[nodiscard]] virtual std::optional<ObjectType> type_of(const Oid& id) const {
        const ObjectPtr object = find(id);
        return object ? std::optional(object->type) : std::nullopt;
    }

    /// Reads an object that must be here; throws `Fault` if it is not, or is of another type.
    [[nodiscard]] ObjectPtr read(const Oid& id, ObjectType type) const {
        ObjectPtr object = find(id);
        if (!object || object->type != type) {
            throw Fault("object " + id.hex() + (object ? " has the wrong type" : " is missing"));
        }
        return object;
    }
};

/// An object on its way into a store.
struct NewObject {
    Oid id;
    ObjectPtr held;  ///< The object, or if `base` is set, its type and a delta. `ObjectSet::find` gives it whole.
    Oid earlier;     ///< The version that this one replaces, if any: the natural base for a delta.
    Oid base;        ///< The base of the delta. It comes earlier in the same list.

    static auto fields(auto& self) { return std::tie(self.id, self.held, self.earlier, self.base); }
};

/// Objects in memory, each once, in the order they were added. Once it is large, it holds versions of one file or
/// directory as deltas, so that its memory follows what they changed.
class ObjectSet final : public Objects {
public:
    void add(NewObject added);

    /// Adds an object in the form that another set held it in, whose bases must stay whole.
    void add_as_held(NewObject added);

    void add_all(std::span<const NewObject> more) {
        for (const NewObject& added : more) {
            add_as_held(added);
        }
    }

    [[nodiscard]] const NewObject* item(const Oid& id) const {
        const auto found = positions_.find(id);
        return found == positions_.end() ? nullptr : &objects_[found->second];
    }

    [[nodiscard]] ObjectPtr find(const Oid& id) const override;

    [[nodiscard]] std::optional<ObjectType> type_of(const Oid& id) const override {
        const NewObject* found = item(id);
        return found != nullptr ? std::optional(found->held->type) : std::nullopt;
    }

    [[nodiscard]] const std::vector<NewObject>& all() const { return objects_; }
    /// What the objects would take if all were whole.
    [[nodiscard]] std::size_t size_bytes() const { return size_bytes_; }

private:
    void hold_as_delta(NewObject& added);

    std::vector<NewObject> objects_;
    HashMap<Oid, std::size_t> positions_;
    HashMap<Oid, std::size_t> delta_bytes_by_base_;
    Oid last_large_;
    std::size_t size_bytes_ = 0;
};

/// What one task has read lately, within a bound. For one thread.
class RecentObjects {
public:
    template <typename Read>
    [[nodiscard]] ObjectPtr find_or_read(const Oid& id, const Read& read) {
        if (const auto found = objects_.find(id); found != objects_.end()) {
            return found->second;
        }
        ObjectPtr object = read();
        if (object) {
            if (size_bytes_ > size_bytes_max) {
                *this = {};
            }
            size_bytes_ += object->data.size();
            objects_.emplace(id, object);
        }
        return object;
    }

    [[nodiscard]] std::size_t size_bytes() const { return size_bytes_; }

private:
    static constexpr std::size_t size_bytes_max = 8 * mebibyte;

    HashMap<Oid, ObjectPtr> objects_;
    std::size_t size_bytes_ = 0;
};

/// Reads from `top`, then from `bottom`. Both must outlive it.
class LayeredObjects final : public Objects {
public:
    LayeredObjects(const Objects& top, const Objects& bottom) : top_(&top), bottom_(&bottom) {}

    [[nodiscard]] ObjectPtr find(const Oid& id) const override {
        ObjectPtr object = top_->find(id);
        return object ? object : bottom_->find(id);
    }

    [[nodiscard]] std::optional<ObjectType> type_of(const Oid& id) const override {
        const auto type = top_->type_of(id);
        return type ? type : bottom_->type_of(id);
    }

private:
    const Objects* top_;
    const Objects* bottom_;
};

enum class Mode : std::uint32_t {
    absent = 0,
    tree = 0040000,
    file = 0100644,
    executable = 0100755,
    symlink = 0120000,
    submodule = 0160000,
};

/// What a tree holds under one name. The default stands for no entry.
struct Entry {
    Mode mode = Mode::absent;
    Oid id;

    [[nodiscard]] bool exists() const { return mode != Mode::absent; }
    [[nodiscard]] bool is_tree() const { return mode == Mode::tree; }
    [[nodiscard]] bool is_file() const { return mode == Mode::file || mode == Mode::executable; }
    [[nodiscard]] bool is_blob() const { return is_file() || mode == Mode::symlink; }
    /// This entry unless it is a directory: what the path holds as far as a diff is concerned.
    [[nodiscard]] Entry leaf() const { return is_tree() ? Entry{} : *this; }
    /// The directory's id, or none if this is not one.
    [[nodiscard]] Oid subtree() const { return is_tree() ? id : Oid{}; }

    bool operator==(const Entry&) const = default;
};

/// One path's difference between two trees. Neither side is a directory.
struct Change {
    Path path;
    Entry before;
    Entry after;

    bool operator==(const Change&) const = default;
};

}  // namespace ft
