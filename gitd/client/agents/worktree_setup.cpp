#include "gitd/client/agents/worktree_setup.hpp"

#include <thread>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include "ft/codec.hpp"
#include "ft/limits.hpp"
#include "gitd/client/clone_objects.hpp"
#include "gitd/os/file_cache.hpp"
#include "notes/git/hash.hpp"
#include "notes/git/tree_diff.hpp"
#include "notes/text/encoding.hpp"

namespace ft::client {
namespace {

constexpr std::uint64_t setup_cache_bytes_max = 8'192 * mebibyte;
constexpr std::chrono::seconds packing_patience{1'800};
constexpr std::size_t setup_log_bytes_max = 2'000;

constexpr const char* setup_script = R"(git ls-files -z --others --directory | sort -z >../before && exec sh -c "$1")";

// Tracked files are put back as trunk has them. Installers write the worktree's own path into scripts and links, so
// the archive names those files, for each later worktree to put its own name there. All such names have one length.
constexpr const char* pack_script = R"sh(git reset --quiet --hard &&
git ls-files -z --others --directory | sort -z | comm -z -13 ../before - >../left &&
cd .. && name=${PWD##*/} && echo "$name" >name && { sed -z 's,^,work/,' left; printf 'tools\0'; } >packed || exit
xargs -0 grep -rlFZ -D skip -e "$name" -- <packed >located
tar -cf setup.tar --transform "s/$name/@scratch@/" name located left --null -T packed && cat left)sh";

constexpr const char* unpack_script = R"sh(cd .. && name=${PWD##*/} &&
tar -xf - --no-same-owner --skip-old-files --transform "s/@scratch@/$name/" &&
LC_ALL=C xargs -0 -r sed -i "s/$(cat name)/$name/g" -- <located && cat left)sh";

std::string setup_key(const AttemptWorktree& worktree) {
    const WorkSetup& setup = worktree.setup();
    GlobList named;
    std::ranges::for_each(setup.files, [&](const std::string& glob) { named.add(glob); });
    Hasher key(Hasher::Algorithm::sha256);
    key.add(codec::encode(setup.command)).add(codec::encode(worktree.directory().parent_path().string()));
    for (const auto& [name, value] : setup.variables) {
        key.add(codec::encode(name)).add(codec::encode(value));
    }
    const CloneObjects objects(worktree.clone());
    Trees trees(objects);
    for (const Change& file : diff_trees(trees, {}, read_commit(objects, worktree.tip()).tree)) {
        if (setup.files.empty() || named.covers(file.path)) {
            key.add(codec::encode(file.path)).add(codec::encode(file.after.mode)).add(file.after.id.raw());
        }
    }
    return to_hex(key.finish());
}

/// Worktrees that need the same set-up wait for the first, and then find it in the cache. None if abandoned.
Descriptor lock_setups(const fs::path& file, const std::function<bool()>& abandon) {
    Descriptor lock = open_or_throw(file, O_RDWR | O_CREAT, 0666);
    while (::flock(lock.get(), LOCK_EX | LOCK_NB) != 0) {
        if (abandon()) {
            return {};
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
    return lock;
}

/// Keeps `git add` and `git status` off what a set-up has left, which `listed` names.
Result<Words> exclude(const AttemptWorktree& worktree, std::string_view listed, const std::function<bool()>& abandon) {
    Words paths;
    std::string patterns = "\n";
    for (const std::string_view path : split(listed, '\0')) {
        patterns += '/';
        for (const char letter : paths.emplace_back(path)) {
            patterns +=
                letter == '\n' ? "?" : std::string(std::string_view("\\*?[ ").contains(letter) ? 1 : 0, '\\') + letter;
        }
        patterns += '\n';
    }
    const bool is_noted =
        worktree.run("mkdir -p .git/info && cat >>.git/info/exclude", {}, patterns, packing_patience, abandon)
            .succeeded();
    return is_noted ? Result<Words>(paths) : fail(ErrorKind::invalid, "the set-up has damaged the worktree's .git");
}

std::unexpected<Error> setup_failure(const std::string& what, const WatchedRun& run, std::chrono::seconds timeout) {
    const std::string_view log = run.log;
    return fail(ErrorKind::invalid,
                fmt::format("{} {}\n{}", what, run.summary(timeout),
                            to_utf8(trim(log.substr(log.size() - std::min(log.size(), setup_log_bytes_max))))));
}

}  // namespace

Result<Words> run_worktree_setup(const AttemptWorktree& worktree, const std::function<bool()>& abandon,
                                 const std::function<void(std::string_view)>& tell_progress) {
    const WorkSetup& setup = worktree.setup();
    if (setup.command.empty()) {
        return Words{};
    }
    const fs::path own = worktree.clone().own_directory().parent_path();
    const FileCache cache(own / "fasttrunk-setups", setup_cache_bytes_max);
    const std::string key = setup_key(worktree);
    Descriptor lock = lock_setups(own / "fasttrunk-setups.lock", abandon);
    if (lock && cache.touch(key)) {
        lock.close();
        const WatchedRun unpacked = worktree.run(unpack_script, {}, {}, packing_patience, abandon, cache.path_of(key));
        if (unpacked.succeeded()) {
            return exclude(worktree, unpacked.output, abandon);
        }
        lock = lock_setups(own / "fasttrunk-setups.lock", abandon);
    }
    if (!lock) {
        return fail(ErrorKind::conflict, "the set-up was stopped");
    }
    tell_progress("setting up its worktree: " + setup.command);
    if (const WatchedRun run = worktree.run(setup_script, {setup.command}, {}, setup.timeout, abandon);
        !run.succeeded()) {
        return setup_failure("the policy's [work] setup", run, setup.timeout);
    }
    const WatchedRun packed = worktree.run(pack_script, {}, {}, packing_patience, abandon);
    const auto archive = worktree.plain_file("setup.tar");
    if (!packed.succeeded() || !archive) {
        return setup_failure("packing what the set-up left", packed, packing_patience);
    }
    cache.put(*archive, key);
    // The cache may have a link to it, through which the agent could change what later ones get.
    fs::remove(*archive);
    return exclude(worktree, packed.output, abandon);
}

}  // namespace ft::client
