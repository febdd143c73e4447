#include "gitd/store/disk_objects.hpp"

#include <map>
#include <random>

#include <doctest/doctest.h>
#include <fmt/core.h>

#include "tests/notes/stock_git.hpp"

namespace ft {
namespace {

/// A repository of versions of one file, which git stores as chains of deltas, an empty file and a large one.
struct Versions {
    Versions() {
        std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): a failure must repeat.
        std::string large(600'000, '\0');
        std::ranges::generate(large, [&] { return static_cast<char>(random()); });
        add(large);
        add("");
        // Each is shorter than the last, and shares most with its neighbours.
        for (std::size_t version = 0; version < 12; ++version) {
            add(to_hex(large.substr(version * 10, 200 - version)));
        }
    }

    void add(const std::string& content) { contents[git.store(ObjectType::blob, content)] = content; }

    /// Puts every object into one new pack, and deletes all other copies.
    fs::path repack(const std::string& option) const {
        const std::vector<fs::path> old_packs = list_packs(directory() / "pack");
        std::string ids;
        for (const auto& [id, content] : contents) {
            ids += id.hex() + '\n';
        }
        const std::string prefix = (directory() / "pack/pack").string();
        const std::string name = git.run({"pack-objects", "-q", "--no-reuse-delta", option, prefix}, ids);
        git.run({"prune-packed"});
        std::ranges::for_each(old_packs, delete_pack);
        return fmt::format("{}-{}", prefix, trim(name));
    }

    void check_all(const Objects& objects) const {
        for (const auto& [id, content] : contents) {
            CHECK(objects.type_of(id) == ObjectType::blob);
            CHECK(objects.read(id, ObjectType::blob)->data == content);
        }
        CHECK_FALSE(objects.find(hash_object(ObjectType::blob, "absent")));
    }

    [[nodiscard]] fs::path directory() const { return git.path() / ".git/objects"; }

    StockGit git;
    std::map<Oid, std::string> contents;
};

TEST_CASE("objects are read as git stored them: loose, and as deltas by offset and by id, also after a repack") {
    const Versions versions;
    versions.check_all(DiskObjects(versions.directory()));
    versions.repack("--depth=0");
    const DiskObjects objects(versions.directory());
    for (const std::string option : {"--delta-base-offset", "--no-delta-base-offset", "--compression=0"}) {
        const fs::path pack = versions.repack(option);
        CHECK(versions.git.run({"verify-pack", "-s", file_of(pack, ".idx")}).contains("chain length = 2"));
        versions.check_all(objects);
    }
}

TEST_CASE("a damaged pack gives a fault in place of each object that it spoils") {
    Versions versions;
    std::erase_if(versions.contents, [](const auto& content) { return content.second.size() > 1000; });
    const fs::path pack = file_of(versions.repack("--delta-base-offset"), ".pack");
    const std::string sound = read_file(pack).value();
    fs::permissions(pack, fs::perms::owner_write, fs::perm_options::add);
    std::size_t faults = 0;
    const auto read_all = [&](const std::string& bytes) {
        NewFile(pack).write(bytes);
        const DiskObjects objects(versions.directory());
        for (const auto& [id, content] : versions.contents) {
            try {
                const ObjectPtr object = objects.read(id, ObjectType::blob);
                CHECK(object->data == content);
            } catch (const Fault&) {
                ++faults;
            }
        }
    };
    for (std::size_t at = pack_header_bytes; at < sound.size(); ++at) {
        for (const int bits : {0x01, 0x10, 0xff}) {
            std::string damaged = sound;
            damaged[at] = static_cast<char>(damaged[at] ^ bits);
            read_all(damaged);
        }
        read_all(sound.substr(0, at));
    }
    CHECK(faults > sound.size());
}

}  // namespace
}  // namespace ft
