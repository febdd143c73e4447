#include <map>

#include <fmt/core.h>

#include "notes/git/commit.hpp"
#include "notes/git/delta.hpp"
#include "notes/git/tree_diff.hpp"
#include "notes/git/tree_edit.hpp"
#include "tests/notes/property.hpp"
#include "tests/notes/stock_git.hpp"

namespace ft {
namespace {

using namespace std::string_literals;
using Files = std::map<std::string, Entry>;

constexpr std::uint64_t any_size = 1U << 30U;

Oid blob_id(std::string_view content) {
    return hash_object(ObjectType::blob, content);
}

template <typename Value>
Value one_of(const std::vector<Value>& values) {
    return values[*rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, values.size()))];
}

/// Few names, chosen to sort around the slash, so that files and directories meet often.
Files some_files() {
    Files files;
    for (int count = *rc::gen::inRange(0, 14); count > 0; --count) {
        Path path;
        for (int depth = one_of<int>({1, 1, 2, 3}); depth > 0; --depth) {
            path = path / one_of<std::string>({"a", "a.b", "a0", "a-", "B", "\xff"});
        }
        std::erase_if(files, [&](const auto& file) {
            return file.first.starts_with(path.str() + '/') || path.str().starts_with(file.first + '/');
        });
        files[path.str()] = {one_of<Mode>({Mode::file, Mode::executable, Mode::symlink, Mode::submodule}),
                             blob_id(one_of<std::string>({"1", "2"}))};
    }
    return files;
}

std::vector<Change> changes_between(const Files& before, const Files& after) {
    std::map<std::string, Change> by_path;
    for (const auto& [path, entry] : before) {
        by_path[path].before = entry;
    }
    for (const auto& [path, entry] : after) {
        by_path[path].after = entry;
    }
    std::vector<Change> changes;
    for (const auto& [path, change] : by_path) {
        if (change.before != change.after) {
            changes.push_back({Path(path), change.before, change.after});
        }
    }
    return changes;
}

Oid tree_of(const Files& files, ObjectSet& objects) {
    Trees trees(objects);
    return edit_tree(trees, {}, changes_between({}, files), objects);
}

Oid tree_by_git(const StockGit& git, const Files& files) {
    std::string listing;
    for (const auto& [path, entry] : files) {
        listing += fmt::format("{} {}\t{}", mode_text(entry.mode), entry.id.hex(), path) + '\0';
    }
    fs::remove(git.path() / ".git/index");
    git.run({"update-index", "-z", "--index-info"}, listing);
    return git.id({"write-tree", "--missing-ok"});
}

Result<Tree> tree_from(const std::string& bytes) {
    return parse_tree(make_object(ObjectType::tree, bytes));
}

Result<Commit> commit_from(const std::string& bytes) {
    return parse_commit(make_object(ObjectType::commit, bytes));
}

std::string item(std::string_view mode_and_name) {
    return std::string(mode_and_name) + '\0' + std::string(blob_id("").raw());
}

TEST_CASE("object ids are git's") {
    const StockGit git;
    for (const std::string& content : {""s, "text\n"s, "zero\0byte"s, std::string(100'000, 'x')}) {
        CHECK(blob_id(content) == git.store(ObjectType::blob, content));
        CHECK(hash_foreign_object(ObjectType::blob, content).value() == blob_id(content));
    }
    CHECK(to_hex(sha256("abc")) == "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

TEST_CASE("an id is read from forty digits of either case, and from nothing else") {
    for (int byte = 0; byte < 256; ++byte) {
        for (const std::size_t at : {0, 39}) {
            std::string hex = blob_id("").hex();
            hex[at] = static_cast<char>(byte);
            const auto id = Oid::from_hex(hex);
            CHECK((id ? id->hex() : "") == (std::isxdigit(byte) != 0 ? ascii_lower(hex) : ""));
        }
    }
}

TEST_CASE("what two texts have in common at either end is counted to the byte") {
    const std::string text(600, 'a');
    for (std::size_t at = 0; at < text.size(); ++at) {
        std::string other = text;
        other[at] = 'b';
        CHECK(common_prefix(text, other) == at);
        CHECK(common_suffix(text, other) == text.size() - at - 1);
        CHECK(common_prefix(text, text.substr(at)) == text.size() - at);
    }
}

TEST_CASE("a delta gives back its target") {
    for_all(500, [](const std::string& unit, const std::string& inserted) {
        std::string base;
        for (int copy = 0; copy < 40; ++copy) {
            base += unit + std::to_string(copy);
        }
        std::string target = base;
        target.replace(*rc::gen::inRange<std::size_t>(0, base.size()), *rc::gen::inRange<std::size_t>(0, 30), inserted);
        if (const auto delta = make_delta(base, target)) {
            RC_ASSERT(delta->size() < target.size() / 2);
            RC_ASSERT(delta_result_bytes(*delta).value() == target.size());
            RC_ASSERT(apply_delta(base, *delta, any_size).value() == target);
        }
    });
}

TEST_CASE("a small edit makes a small delta, also where a copy is too long for one instruction") {
    for (const std::size_t size : {0x1000U, 0x10000U + 1, 0x2100000U}) {
        const std::string base(size, 'x');
        const std::string target = 'y' + base.substr(1);
        const std::string delta = make_delta(base, target).value();
        CHECK(delta.size() < 40);
        CHECK((apply_delta(base, delta, any_size).value() == target));
    }
    CHECK_FALSE(make_delta(std::string(100, 'x'), std::string(100, 'y')));
}

TEST_CASE("a copy of size zero means 64 KiB, as git writes it") {
    const std::string base(0x10000, 'x');
    CHECK((apply_delta(base, "\x80\x80\x04\x80\x80\x04\x80", any_size).value() == base));
}

TEST_CASE("a damaged delta is an error") {
    CHECK(apply_delta("abc", "\x03\x02\x90\x02", any_size).value() == "ab");
    for (const std::string& delta : {""s, "\x04\x02\x90\x02"s, "\x03\x04\x90\x04"s, "\x03\x02\x90"s, "\x03\x01\x00"s,
                                     "\x03\x02\x05z"s, "\x03\x03\x90\x02"s, "\x03\x01\x90\x02"s}) {
        CHECK_FALSE(apply_delta("abc", delta, any_size));
    }
    CHECK(apply_delta("abc", "\x03\x02\x90\x02", 1).error().kind == ErrorKind::too_large);
    for_all(1000, [](const std::string& instructions) {
        const auto result = apply_delta("abcdefgh", "\x08\x05" + instructions, any_size);
        RC_ASSERT(result.value_or("error").size() == 5U);
    });
}

TEST_CASE("trees and their diffs are git's") {
    const StockGit git;
    for_all(30, [&] {
        const Files before = some_files();
        const Files after = some_files();
        ObjectSet objects;
        const Oid one = tree_of(before, objects);
        const Oid two = tree_of(after, objects);
        RC_ASSERT(one.hex() == tree_by_git(git, before).hex());
        RC_ASSERT(two.hex() == tree_by_git(git, after).hex());
        Trees trees(objects);
        std::string names;
        for (const Change& change : diff_trees(trees, one, two)) {
            names += change.path.str() + '\0';
        }
        RC_ASSERT(names == git.run({"diff-tree", "-r", "-z", "--name-only", one.hex(), two.hex()}));
    });
}

TEST_CASE("editing a tree by its diff to another gives the other") {
    for_all(400, [] {
        const Files before = some_files();
        const Files after = some_files();
        ObjectSet objects;
        const Oid one = tree_of(before, objects);
        const Oid two = tree_of(after, objects);
        Trees trees(objects);
        std::vector<Change> changes = diff_trees(trees, one, two);
        RC_ASSERT(edit_tree(trees, one, changes, objects).hex() == two.hex());
        std::ranges::sort(changes, {}, &Change::path);
        RC_ASSERT_FALSE(changes != changes_between(before, after));
        for (const auto& [path, entry] : after) {
            RC_ASSERT(trees.find(two, Path(path)).id.hex() == entry.id.hex());
            RC_ASSERT_FALSE(trees.find(two, Path(path) / "below").exists());
        }
    });
}

TEST_CASE("an edit makes only the trees on its path, each naming the version it replaces") {
    const Entry file{Mode::file, blob_id("1")};
    ObjectSet objects;
    const Oid root = tree_of({{"a/x", file}, {"b/y", file}}, objects);
    Trees trees(objects);
    ObjectSet made;
    const Oid edited = edit_tree(trees, root, changes_between({}, {{"a/z", file}}), made);
    CHECK(made.all().size() == 2);
    CHECK(made.item(edited)->earlier == root);
    CHECK_THROWS_AS((void)edit_tree(trees, root, changes_between({}, {{"a", file}, {"a/z", file}}), made), Fault);
}

TEST_CASE("a few trees that describe billions of paths pass the bounds quickly") {
    ObjectSet objects;
    Entry level{Mode::file, blob_id("")};
    for (int depth = 0; depth < 40; ++depth) {
        level = {Mode::tree, add_object(objects, ObjectType::tree, encode_tree({{{"a", level}, {"b", level}}}))};
    }
    Trees trees(objects);
    CHECK_FALSE(diff_trees_within(trees, {}, level.id, {.paths_max = 1000}));
    CHECK_FALSE(diff_trees_within(trees, {}, level.id, {.depth_max = 10}));
    CHECK(diff_trees_within(trees, level.id, level.id, {0, 0}).value().empty());
}

TEST_CASE("trees from old histories are read, and marked") {
    CHECK(tree_from(item("100644 a") + item("40000 b")).value().is_canonical());
    for (const std::string& odd :
         {item("100664 a"), item("040000 b") + item("100644 a"), item("100644 b") + item("100644 a")}) {
        const Tree tree = tree_from(odd).value();
        CHECK_FALSE(tree.is_canonical());
        CHECK(tree.find("a").mode == Mode::file);
    }
}

TEST_CASE("a damaged tree is an error") {
    for (const std::string& bytes : {item("100644 "), item("100644name"), item("20000 ab"), item("10x644 a"),
                                     item("100644 a").substr(0, 25), item("100644 a") + "1", std::string(60, '1')}) {
        CHECK_FALSE(tree_from(bytes));
    }
    for_all(1000, [](const std::string& junk) {
        std::string bytes = item("100644 a") + item("40000 b") + item("120000 c");
        bytes.replace(*rc::gen::inRange<std::size_t>(0, bytes.size()), junk.size() % 5, junk.substr(0, 3));
        if (const auto tree = tree_from(bytes); tree && tree->is_canonical()) {
            const auto items = tree->items();
            RC_ASSERT(encode_tree(std::vector(items.begin(), items.end())) == bytes);
        }
    });
    const ObjectSet nothing;
    CHECK_THROWS_AS((void)Trees(nothing).at(blob_id("absent")), Fault);
}

TEST_CASE("a tree is read alike with and without a similar one, whatever bytes of it have changed") {
    const std::vector<std::string> items{item("100644 a"), item("100755 a.b"), item("40000 a"),
                                         item("120000 b"), item("160000 cc"),  item("100664 d"),
                                         item("100644 e"), "100644 ",          "x"};
    const auto described = [](const Result<Tree>& tree) {
        std::vector<TreeItem> all;
        if (tree) {
            std::ranges::copy(tree->items(), std::back_inserter(all));
        }
        return std::tuple(tree.has_value(), tree && tree->is_canonical(), encode_tree(all));
    };
    for_all(5000, [&] {
        std::string bytes;
        for (const std::string& each : std::span(items).first(7)) {
            bytes += one_of<int>({0, 1, 1}) != 0 ? each : "";
        }
        const Tree similar = tree_from(bytes).value();
        const std::size_t at = one_of<std::size_t>({0, 7, 29, 36, 60, 88, 117, 200});
        bytes.replace(std::min(at, bytes.size()), one_of<std::size_t>({0, 1, 28, 29, 31}),
                      one_of<int>({0, 1}) != 0 ? one_of(items) : "");
        RC_ASSERT(described(parse_tree(make_object(ObjectType::tree, bytes), similar)) == described(tree_from(bytes)));
    });
}

TEST_CASE("a commit that git wrote is read") {
    const StockGit git;
    const Oid tree = git.store(ObjectType::tree, "");
    const Oid one = git.id({"commit-tree", tree.hex()}, "One\n");
    const Oid two = git.id({"commit-tree", tree.hex()}, "Two\n");
    const Oid merge =
        git.id({"-c", "i18n.commitEncoding=latin1", "commit-tree", "-p", one.hex(), "-p", two.hex(), tree.hex()},
               "Jo\xefn\n\nparent x\n");
    const Commit commit = commit_from(git.run({"cat-file", "commit", merge.hex()})).value();
    CHECK(commit.tree == tree);
    CHECK(commit.parents == std::vector{one, two});
    CHECK(commit.author.name() == "owner");
    CHECK(commit.author.well_formed());
    CHECK(std::to_string(commit.committer.seconds()) + '\n' == git.run({"show", "-s", "--format=%ct", merge.hex()}));
    CHECK(commit.raw_encoding == "latin1");
    CHECK(commit.encoding.empty());
    CHECK(commit.message == "Joïn\n\nparent x\n");

    git.run({"tag", "-m", "First", "v1", one.hex()});
    CHECK(parse_tag_target(git.run({"cat-file", "tag", "v1"})).value().id == one);
    CHECK_FALSE(parse_tag_target("object " + one.hex() + "\ntype thing\n"));
}

TEST_CASE("a commit needs only a sound tree and parents") {
    const std::string tree = "tree " + blob_id("").hex() + '\n';
    CHECK(commit_from(tree).value().message.empty());
    CHECK(commit_from(tree + "gpgsig a\n \n b\nother c\n\nText").value().signature_header == "gpgsig a\n \n b\n");
    CHECK_FALSE(commit_from(""));
    CHECK_FALSE(commit_from("tree 12\n"));
    CHECK_FALSE(commit_from(tree + "parent 12\n"));
    for_all(500, [&](const std::string& junk) {
        const Commit commit = commit_from(tree + "author " + junk).value();
        RC_ASSERT(junk.ends_with(commit.raw_message));
        RC_ASSERT(junk.contains(commit.author.name()) && junk.contains(commit.author.date()));
    });
}

TEST_CASE("a person is well formed exactly when git fsck says so") {
    for (const std::string line :
         {"A <a@b> 1 +0000", " <> 0 -1200", "A<a@b> 1 +0000", "<a@b> 1 +0000", "A <a@b> 01 +0000", "A <a@b> 1 0000",
          "A <a@b> 1 +000", "A <a@b>1 +0000", "A <a<b> 1 +0000", "A > <a> 1 +0000", "A a@b 1 +0000", "A <a@b> x +0000",
          "A <a@b> 99999999999999999999 +0000"}) {
        CAPTURE(line);
        const StockGit git;
        git.run({"hash-object", "-w", "--stdin", "--literally", "-t", "commit"},
                fmt::format("tree {}\nauthor {}\ncommitter A <a@b> 1 +0000\n\nText\n",
                            git.store(ObjectType::tree, "").hex(), line));
        CHECK(Person{line}.well_formed() == (run(git.command({"fsck", "--strict"})).exit_code == 0));
    }
}

}  // namespace
}  // namespace ft
