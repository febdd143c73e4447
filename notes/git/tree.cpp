#include "notes/git/tree.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "notes/git/delta.hpp"

namespace ft {
namespace {

// A mode of five digits, a name of one letter, two separators and an id.
constexpr std::size_t item_bytes_min = 28;

/// The mode that git reads `stored` as. Early versions wrote others, such as 100664.
Mode usual_mode(std::uint32_t stored) {
    switch (stored & 0170000U) {
        case 0040000:
            return Mode::tree;
        case 0100000:
            return (stored & 0100U) != 0 ? Mode::executable : Mode::file;
        case 0120000:
            return Mode::symlink;
        case 0160000:
            return Mode::submodule;
        default:
            return Mode::absent;
    }
}

std::string_view stored_mode(Mode mode) {
    switch (mode) {
        case Mode::tree:
            return "40000";
        case Mode::file:
            return "100644";
        case Mode::executable:
            return "100755";
        case Mode::symlink:
            return "120000";
        case Mode::submodule:
            return "160000";
        case Mode::absent:
            break;
    }
    return "000000";
}

/// All of an item that decides its place.
struct SortKey {
    std::string_view name;
    bool is_tree = false;
};

SortKey sort_key_of(const TreeItem& item) {
    return {item.name, item.entry.is_tree()};
}

/// The key of the item from `start` up to `end` of a tree's `bytes`, which are in git's usual form.
SortKey stored_key(std::string_view bytes, std::uint32_t start, std::uint32_t end) {
    const bool is_tree = bytes[start] == '4';
    return {{bytes.begin() + start + (is_tree ? 6 : 7), bytes.begin() + end - Oid::size_bytes - 1}, is_tree};
}

/// Names are short, and most differ early, so a call of `memcmp` would take longer than this.
[[gnu::always_inline]] inline int compare_keys(const SortKey& left, const SortKey& right) {
    const auto [left_rest, right_rest] = std::ranges::mismatch(left.name, right.name);
    const auto next_byte = [](const SortKey& key, const char* rest) -> int {
        return rest != key.name.end() ? static_cast<unsigned char>(*rest) : key.is_tree ? '/' : 0;
    };
    return next_byte(left, left_rest) - next_byte(right, right_rest);
}

bool comes_first(const TreeItem& left, const TreeItem& right) {
    return compare_items(left, right) < 0;
}

/// The size of an item as it is stored.
std::size_t bytes_of(const TreeItem& item) {
    return stored_mode(item.entry.mode).size() + item.name.size() + 2 + Oid::size_bytes;
}

/// Takes the next item from `rest` into `item`, but for its id, and clears `is_canonical` if its mode has an odd form.
/// This loop is hot, hence the bare pointers.
[[gnu::always_inline]] inline bool take_item(std::string_view& rest, TreeItem& item, bool& is_canonical) {
    if (rest.size() < item_bytes_min) {
        return false;
    }
    const char* at = rest.data();
    std::uint32_t stored = 0;
    for (const char* end = at + 7; at < end && *at >= '0' && *at <= '7'; ++at) {
        stored = (stored << 3) | static_cast<std::uint32_t>(*at - '0');
    }
    const Mode mode = usual_mode(stored);
    const char* name = at + 1;
    const char* last = rest.end() - Oid::size_bytes;
    const auto* name_end = static_cast<const char*>(std::memchr(name, 0, static_cast<std::size_t>(last - name)));
    if (*at != ' ' || mode == Mode::absent || name_end == nullptr || name_end == name) {
        return false;
    }
    is_canonical = is_canonical && rest.front() != '0' && stored == static_cast<std::uint32_t>(mode);
    rest = {name_end + 1 + Oid::size_bytes, rest.end()};
    item.name = {name, name_end};
    item.entry.mode = mode;
    return true;
}

/// How many of the items at `starts` lie wholly in the first `bytes` from the first of them.
std::size_t count_items_within(std::span<const std::uint32_t> starts, std::size_t bytes) {
    const std::span<const std::uint32_t> ends = starts.subspan(1);
    const std::size_t end = starts.front() + bytes;
    return ends.empty() || end < ends.front() ? 0 : std::ranges::upper_bound(ends, end) - ends.begin();
}

/// Adds `more` to `starts`, moved so that the first of them is `first`.
void append_moved(std::vector<std::uint32_t>& starts, std::span<const std::uint32_t> more, std::size_t first) {
    const auto shift = static_cast<std::uint32_t>(first - more.front());
    starts.resize(starts.size() + more.size());
    std::ranges::transform(more, starts.end() - std::ssize(more),
                           [shift](std::uint32_t start) { return start + shift; });
}

/// The tree that `bytes` describe, which are well formed, in git's order and with the usual modes.
ObjectPtr made_canonical(std::string_view bytes) {
    std::vector<TreeItem> items;
    for (bool ignored = true; !bytes.empty();) {
        TreeItem& item = items.emplace_back();
        ensure(take_item(bytes, item, ignored), "the tree is well formed");
        item.entry.id = Oid::from_raw({item.name.end() + 1, Oid::size_bytes});
    }
    std::ranges::stable_sort(items, comes_first);
    TreeBuilder builder;
    std::ranges::for_each(items, [&](const TreeItem& item) { builder.add(item); });
    return std::move(builder).finish();
}

}  // namespace

int compare_items(const TreeItem& left, const TreeItem& right) {
    return compare_keys(sort_key_of(left), sort_key_of(right));
}

Tree::Tree() {
    static constexpr std::array<std::uint32_t, 1> no_items{0};
    starts_ = no_items;
}

Tree::Tree(ObjectPtr canonical, bool was_canonical)
    : object_(std::move(canonical)), starts_(*object_->item_starts.get()), is_canonical_(was_canonical) {}

TreeItem Tree::at(std::size_t position) const {
    const auto [name, is_tree] = stored_key(bytes(), starts_[position], starts_[position + 1]);
    const char* digits = &bytes()[starts_[position]];
    const Mode mode = is_tree            ? Mode::tree
                      : digits[1] == '2' ? Mode::symlink
                      : digits[1] == '6' ? Mode::submodule
                      : digits[3] == '7' ? Mode::executable
                                         : Mode::file;
    return {name, {mode, Oid::from_raw({name.end() + 1, Oid::size_bytes})}};
}

std::size_t Tree::position_of(const TreeItem& item, std::size_t from) const {
    const auto positions = std::views::iota(static_cast<std::uint32_t>(from), static_cast<std::uint32_t>(size()));
    const auto is_before = [&, sought = sort_key_of(item)](std::uint32_t position) {
        return compare_keys(stored_key(bytes(), starts_[position], starts_[position + 1]), sought) < 0;
    };
    return from + (std::ranges::partition_point(positions, is_before) - positions.begin());
}

Entry Tree::find(std::string_view name) const {
    std::size_t position = position_of({name, {Mode::file, {}}});
    TreeItem found = position < size() ? at(position) : TreeItem{};
    // A directory sorts as if its name ended in a slash, so names that go on with a lower byte come before it.
    if (found.name.size() > name.size() && found.name.starts_with(name)) {
        position = position_of({name, {Mode::tree, {}}}, position);
        found = position < size() ? at(position) : TreeItem{};
    }
    return found.name == name ? found.entry : Entry{};
}

std::size_t Tree::count_equal(std::size_t position, const Tree& other, std::size_t other_position) const {
    const std::size_t equal_bytes =
        common_prefix(bytes().substr(starts_[position]), other.bytes().substr(other.starts_[other_position]));
    return count_items_within(starts_.subspan(position), equal_bytes);
}

Result<Tree> parse_tree(ObjectPtr object, const Tree& similar) {
    if (object->item_starts.get() != nullptr) {
        return Tree(std::move(object), true);
    }
    const std::string_view bytes = object->data;
    if (bytes.size() > std::numeric_limits<std::uint32_t>::max()) {
        return fail(ErrorKind::invalid, "it is larger than 4 GiB");
    }
    const std::size_t known_items = count_items_within(similar.starts_, common_prefix(bytes, similar.bytes()));
    const std::size_t known_tail_bytes = common_suffix(bytes, similar.bytes());
    std::vector<std::uint32_t> starts;
    starts.reserve(bytes.size() / item_bytes_min + 1);
    append_moved(starts, similar.starts_.first(known_items + 1), 0);
    TreeItem item = known_items > 0 ? similar.at(known_items - 1) : TreeItem{};
    bool is_canonical = true;
    for (std::string_view rest = bytes.substr(starts.back()); !rest.empty();) {
        const SortKey previous = sort_key_of(item);
        const std::size_t left = rest.size();
        if (!take_item(rest, item, is_canonical)) {
            return fail(ErrorKind::invalid, "it holds a malformed entry");
        }
        is_canonical = is_canonical && compare_keys(previous, sort_key_of(item)) <= 0;
        // Once `similar` has this item and all after it too, those are known to be sound.
        if (left <= known_tail_bytes) {
            const auto same = std::ranges::lower_bound(similar.starts_, similar.size_bytes() - left);
            if (*same == similar.size_bytes() - left) {
                append_moved(starts, {same + 1, similar.starts_.end()}, bytes.size() - rest.size());
                break;
            }
        }
        starts.push_back(static_cast<std::uint32_t>(bytes.size() - rest.size()));
    }
    if (!is_canonical) {
        return Tree(made_canonical(object->data), false);
    }
    object->item_starts.set(std::move(starts));
    return Tree(std::move(object), true);
}

void TreeBuilder::reserve(const Tree& similar, std::span<const TreeItem> more_items) {
    std::size_t bytes = similar.size_bytes();
    for (const TreeItem& item : more_items) {
        bytes += bytes_of(item);
    }
    bytes_.reserve(bytes);
    starts_.reserve(similar.size() + more_items.size() + 1);
}

void TreeBuilder::add(const TreeItem& item) {
    starts_.push_back(static_cast<std::uint32_t>(bytes_.size()));
    (bytes_.append(stored_mode(item.entry.mode)) += ' ').append(item.name) += '\0';
    bytes_.append(item.entry.id.raw());
}

void TreeBuilder::add(const Tree& tree, std::size_t begin, std::size_t end) {
    if (begin == end) {
        return;
    }
    append_moved(starts_, tree.starts_.subspan(begin, end - begin), bytes_.size());
    bytes_ += tree.bytes().substr(tree.starts_[begin], tree.starts_[end] - tree.starts_[begin]);
}

ObjectPtr TreeBuilder::finish() && {
    starts_.push_back(static_cast<std::uint32_t>(bytes_.size()));
    ObjectPtr object = make_object(ObjectType::tree, std::move(bytes_));
    object->item_starts.set(std::move(starts_));
    return object;
}

std::string encode_tree(std::span<const TreeItem> items) {
    TreeBuilder builder;
    std::ranges::for_each(items, [&](const TreeItem& item) { builder.add(item); });
    return std::move(builder).finish()->data;
}

std::string mode_text(Mode mode) {
    return mode == Mode::tree ? "040000" : std::string(stored_mode(mode));
}

const Tree& Trees::at(const Oid& id) {
    static const Tree empty;
    // Git treats the empty tree as always present, so clients need not send it.
    static const Oid empty_id = Oid::from_hex("4b825dc642cb6eb9a060e54bf8d69288fbee4904").value_or(Oid{});
    if (!id || id == empty_id) {
        return empty;
    }
    if (const auto found = parsed_.find(id); found != parsed_.end()) {
        return found->second;
    }
    auto tree = parse_tree(objects_->read(id, ObjectType::tree));
    if (!tree) {
        throw Fault("tree " + id.hex() + " is damaged: " + tree.error().message);
    }
    size_bytes_ += tree->size_bytes();
    return parsed_.emplace(id, std::move(*tree)).first->second;
}

void Trees::trim() {
    constexpr std::size_t size_bytes_max = 8 * mebibyte;
    if (size_bytes_ > size_bytes_max) {
        *this = Trees(*objects_);
    }
}

Entry Trees::find(const Oid& root, const Path& path) {
    Entry entry{Mode::tree, root};
    for (std::string_view rest = path.str(); !rest.empty();) {
        const auto [name, below] = cut(rest, '/');
        entry = at(entry.subtree()).find(name);
        rest = below;
    }
    return entry;
}

bool same_listing(Trees& trees, const Entry& one, const Entry& other) {
    if (one == other || !one.is_tree() || !other.is_tree()) {
        return one == other;
    }
    const auto is_named_alike = [](const TreeItem& left, const TreeItem& right) { return left.name == right.name; };
    return std::ranges::equal(trees.at(one.id).items(), trees.at(other.id).items(), is_named_alike);
}

}  // namespace ft
