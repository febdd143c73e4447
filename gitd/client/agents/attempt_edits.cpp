#include "gitd/client/agents/attempt_edits.hpp"

#include <fmt/core.h>

#include "ft/text.hpp"
#include "gitd/os/confinement.hpp"
#include "notes/text/encoding.hpp"

namespace ft::client {
namespace {

// These run to their end even after Ctrl-C, since they save the work.
constexpr std::chrono::seconds saving_patience{600};

// An agent that was killed may have left git's lock behind. The listings have --raw's form, with an empty field
// between.
constexpr const char* stage_script = R"(rm -f .git/index.lock && git add --all &&
base=$(git merge-base HEAD "refs/remotes/origin/$1") && printf '%s\0' "$base" &&
git diff-index --cached --raw -z --no-renames "$base" -- && printf '\0' &&
git rev-list "$base..HEAD" | git diff-tree --stdin --no-commit-id -r -m --raw -z --no-renames)";

constexpr const char* commit_script = R"({ [ -z "$3" ] ||
git --literal-pathspecs reset --quiet "$3" --pathspec-from-file=- --pathspec-file-nul; } &&
{ git diff --cached --quiet || git commit --quiet --no-verify --message "$1" --message "$2" >&2; } && git rev-parse HEAD)";

constexpr const char* aside_script = R"({ git stash list --format=%H
git for-each-ref --no-merged=HEAD --format='%(objectname)' refs/heads; } | head -n 20)";

struct ListedChange {
    std::string path;
    bool is_new = false;
    bool is_link = false;
};

/// Reads pairs of fields from `at` up to an empty one, and moves `at` past that.
std::vector<ListedChange> read_listing(const std::vector<std::string_view>& fields, std::size_t& at) {
    std::vector<ListedChange> changes;
    for (; at + 1 < fields.size() && !fields[at].empty(); at += 2) {
        changes.push_back({std::string(fields[at + 1]), fields[at].ends_with('A'),
                           cut(fields[at], ' ').second.starts_with("120000")});
    }
    ++at;
    return changes;
}

/// Follows the link step by step, since one that leaves and comes back would lead elsewhere in another checkout.
bool leads_outside(const fs::path& root, const fs::path& link) {
    constexpr int links_max = 40;
    std::vector<fs::path> ahead(link.begin(), link.end());
    fs::path place;
    for (int links = 0; !ahead.empty();) {
        const fs::path step = ahead.front();
        ahead.erase(ahead.begin());
        std::error_code no_link;
        const fs::path target = fs::read_symlink(root / place / step, no_link);
        if ((step == ".." && place.empty()) || step == ".git" || target.is_absolute() || links > links_max) {
            return true;
        }
        if (!no_link) {
            ahead.insert(ahead.begin(), target.begin(), target.end());
            ++links;
        } else if (step != "." && !step.empty()) {
            place = step == ".." ? place.parent_path() : place / step;
        }
    }
    return false;
}

bool is_leftover(const ListedChange& change, const Words& leftovers) {
    return change.is_new && std::ranges::any_of(leftovers, [&](const std::string& left) {
               return left.ends_with('/') ? (change.path + '/').starts_with(left) : change.path == left;
           });
}

WatchedRun run_to_end(const AttemptWorktree& worktree, const char* script, const Words& arguments,
                      std::string_view input = {}) {
    return worktree.run(script, arguments, input, saving_patience, [] { return false; });
}

std::unexpected<Error> git_failure(const WatchedRun& run) {
    return fail(ErrorKind::invalid, clip(to_utf8(trim(run.log.substr(run.log.rfind('\0') + 1))), 3'000));
}

/// The files that the commits have only pointers to. They go by their hashes, so none can replace another.
void keep_large_files(const AttemptWorktree& worktree) {
    const fs::path own = real_path(worktree.directory()) / "work/.git/lfs/objects";
    if (real_path(own) == own) {
        const fs::path store = worktree.clone().own_directory().parent_path() / "lfs/objects";
        fs::create_directories(store);
        fs::copy(own, store,
                 fs::copy_options::recursive | fs::copy_options::skip_existing | fs::copy_options::skip_symlinks);
    }
}

/// The operator's git never runs in the agent's repository, whose settings could run anything.
bool store_in_clone(const AttemptWorktree& worktree, const Oid& head, const std::string& ref) {
    const WatchedRun packed = run_to_end(worktree, "git pack-objects --quiet --revs --stdout >../kept.pack", {},
                                         fmt::format("{}\n^{}\n", head.hex(), worktree.tip().hex()));
    Command unpack = worktree.clone().command({"unpack-objects", "-q", "--strict"});
    unpack.input_file = worktree.plain_file("kept.pack").value_or("");
    unpack.own_session = true;
    try {
        keep_large_files(worktree);
    } catch (const fs::filesystem_error&) {
        return false;
    }
    return packed.succeeded() && !unpack.input_file.empty() && run(unpack).exit_code == 0 &&
           worktree.clone().try_git({"update-ref", ref, head.hex()}).exit_code == 0;
}

}  // namespace

Result<AttemptEdits> commit_edits(const AttemptWorktree& worktree, const std::string& branch, const Words& leftovers,
                                  const Words& message) {
    const WatchedRun staged = run_to_end(worktree, stage_script, {branch});
    const std::vector<std::string_view> fields = split(staged.output, '\0');
    if (!staged.succeeded()) {
        return git_failure(staged);
    }
    if (fields.empty() || !Oid::from_hex(fields.front())) {
        return fail(ErrorKind::too_large, "it has changed too many files");
    }
    AttemptEdits edits;
    std::string unstaged;
    std::size_t at = 1;
    for (ListedChange& change : read_listing(fields, at)) {
        if (is_leftover(change, leftovers) ||
            (change.is_link && leads_outside(worktree.directory() / "work", change.path))) {
            unstaged.append(change.path) += '\0';
            edits.left_out.push_back(std::move(change.path));
        } else {
            edits.has_changes = true;
            edits.new_files.insert(edits.new_files.end(), change.is_new ? 1 : 0, change.path);
        }
    }
    edits.needs_squash = std::ranges::any_of(read_listing(fields, at), [&](const ListedChange& change) {
        return change.is_link || is_leftover(change, leftovers);
    });
    const WatchedRun committed =
        run_to_end(worktree, commit_script,
                   {message.at(0), message.at(1), std::string(unstaged.empty() ? "" : fields.front())}, unstaged);
    edits.head = Oid::from_hex(trim(committed.output)).value_or(Oid{});
    return committed.succeeded() && edits.head ? Result<AttemptEdits>(std::move(edits)) : git_failure(committed);
}

std::string keep_edits(const AttemptWorktree& worktree, const Result<AttemptEdits>& edits, const std::string& intent) {
    const std::string ref = edits ? fmt::format("refs/kept/{}/{}", intent, edits->head.abbreviated()) : "";
    if (edits && store_in_clone(worktree, edits->head, ref)) {
        return fmt::format("Its edits are kept at {} in {}", ref,
                           worktree.clone().own_directory().parent_path().string());
    }
    const fs::path kept = fs::path(worktree.directory()) += "-kept";
    fs::rename(worktree.directory(), kept);
    return fmt::format("Its edits could not be put under a ref, and are kept in {}", (kept / "work").string());
}

Words keep_work_set_aside(const AttemptWorktree& worktree, const std::string& intent) {
    const std::string listed = run_to_end(worktree, aside_script, {}).output;
    Words refs;
    for (const std::string_view line : split(listed, '\n')) {
        const Oid commit = Oid::from_hex(line).value_or(Oid{});
        const std::string ref = fmt::format("refs/kept/{}/{}", intent, commit.abbreviated());
        if (commit && commit != worktree.tip() && store_in_clone(worktree, commit, ref)) {
            refs.push_back(ref);
        }
    }
    return refs;
}

}  // namespace ft::client
