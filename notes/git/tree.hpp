#pragma once

#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "ft/objects.hpp"

namespace ft {

struct TreeItem {
    std::string_view name;
    Entry entry;
};

/// Git's order: by name, with a directory's name read as if it ended in a slash. Negative if `left` comes first.
[[nodiscard]] int compare_items(const TreeItem& left, const TreeItem& right);

/// A parsed tree: its items in git's order, with modes in their usual form. Their names last as long as it does.
class Tree {
public:
    /// An empty one.
    Tree();

    [[nodiscard]] std::size_t size() const { return starts_.size() - 1; }
    [[nodiscard]] TreeItem at(std::size_t position) const;
    /// Valid while this tree stays where it is.
    [[nodiscard]] auto items() const& {
        return std::views::iota(std::uint32_t{0}, static_cast<std::uint32_t>(size())) |
               std::views::transform([this](std::uint32_t position) { return at(position); });
    }
    [[nodiscard]] Entry find(std::string_view name) const;
    /// The first position from `from` on whose item does not come before `item`.
    [[nodiscard]] std::size_t position_of(const TreeItem& item, std::size_t from = 0) const;
    /// How many items from `position` on equal those of `other` from `other_position` on. It compares them as bytes.
    [[nodiscard]] std::size_t count_equal(std::size_t position, const Tree& other, std::size_t other_position) const;

    /// False if the stored bytes were in another order or form.
    [[nodiscard]] bool is_canonical() const { return is_canonical_; }
    [[nodiscard]] std::size_t size_bytes() const { return starts_.back(); }

private:
    friend class TreeBuilder;
    friend Result<Tree> parse_tree(ObjectPtr object, const Tree& similar);
    Tree(ObjectPtr canonical, bool was_canonical);

    [[nodiscard]] std::string_view bytes() const { return object_ ? object_->data : std::string_view{}; }

    ObjectPtr object_;
    std::span<const std::uint32_t> starts_;
    bool is_canonical_ = true;
};

/// The object keeps the result, so parsing it again costs nothing. The items at either end that a `similar` tree has
/// too are not parsed at all.
[[nodiscard]] Result<Tree> parse_tree(ObjectPtr object, const Tree& similar = {});

/// Makes a tree that needs no parsing, from items that come in git's order.
class TreeBuilder {
public:
    /// Makes room for as much as `similar` has, and `more_items`.
    void reserve(const Tree& similar, std::span<const TreeItem> more_items);
    void add(const TreeItem& item);
    /// Adds the items of `tree` from `begin` up to `end`.
    void add(const Tree& tree, std::size_t begin, std::size_t end);

    [[nodiscard]] bool empty() const { return starts_.empty(); }
    [[nodiscard]] ObjectPtr finish() &&;

private:
    std::string bytes_;
    std::vector<std::uint32_t> starts_;
};

/// The bytes of a tree object. `items` are in git's order.
[[nodiscard]] std::string encode_tree(std::span<const TreeItem> items);

/// Six octal digits, as git prints a mode.
[[nodiscard]] std::string mode_text(Mode mode);

/// Reads trees from `objects` and remembers each, so it is for one task on one thread.
/// Everywhere that it takes a tree's id, none stands for an empty tree.
class Trees {
public:
    explicit Trees(const Objects& objects) : objects_(&objects) {}

    [[nodiscard]] const Objects& objects() const { return *objects_; }

    /// Throws `Fault` if the tree is missing or damaged. The reference lasts until `trim`.
    [[nodiscard]] const Tree& at(const Oid& id);

    /// What `root` holds at `path`.
    [[nodiscard]] Entry find(const Oid& root, const Path& path);

    /// Forgets every tree, if they take much memory. A walk over many commits calls it between them.
    void trim();

private:
    const Objects* objects_;
    std::size_t size_bytes_ = 0;
    std::unordered_map<Oid, Tree> parsed_;
};

/// Whether the two are directories with the same names in them, or are otherwise the same.
[[nodiscard]] bool same_listing(Trees& trees, const Entry& one, const Entry& other);

}  // namespace ft
