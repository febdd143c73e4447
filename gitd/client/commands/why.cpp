#include <unordered_set>

#include "gitd/client/change_origin.hpp"
#include "gitd/client/clone_objects.hpp"
#include "gitd/client/commands/commands.hpp"
#include "gitd/client/lineage.hpp"
#include "gitd/client/sync/target.hpp"
#include "gitd/client/terminal.hpp"
#include "gitd/client/trust.hpp"
#include "gitd/command_line/failure.hpp"

namespace ft::client {
namespace {

struct BlameTarget {
    Path path;
    std::optional<LineRange> lines;
};

/// The places where a path can be: HEAD, the index and the worktree.
struct Places {
    const Clone* clone;
    Trees* trees;
    Oid head_tree;

    [[nodiscard]] Entry at_head(const Path& path) const { return trees->find(head_tree, path); }

    [[nodiscard]] fs::file_status on_disk(const Path& path) const {
        std::error_code absent;
        return clone->worktree().empty() ? fs::file_status(fs::file_type::not_found)
                                         : fs::symlink_status(clone->worktree() / path.str(), absent);
    }

    [[nodiscard]] bool has(const Path& path) const { return at_head(path).exists() || fs::exists(on_disk(path)); }

    /// Also true of a file that was only just added or renamed.
    [[nodiscard]] bool tracks_file(const Path& path) const {
        if (at_head(path).exists()) {
            return at_head(path).is_blob();
        }
        return fs::exists(on_disk(path)) && !fs::is_directory(on_disk(path)) &&
               !clone->git({"ls-files", "--", ":(top,literal)" + path.str()}).empty();
    }
};

/// A name may itself end in a colon and digits, so a path that exists wins.
BlameTarget parse_target(const Places& places, const std::string& typed) {
    const Path whole = places.clone->path_from_root(typed);
    const std::size_t colon = typed.rfind(':');
    if (colon == std::string::npos || colon == 0 || places.has(whole)) {
        return {whole, std::nullopt};
    }
    const std::string_view range = std::string_view(typed).substr(colon + 1);
    const auto first = parse_number<std::uint32_t>(cut(range, '-').first);
    const auto last = range.contains('-') ? parse_number<std::uint32_t>(cut(range, '-').second) : first;
    const Path path = places.clone->path_from_root(typed.substr(0, colon));
    if (first && last && *first > 0 && *first <= *last) {
        return {path, LineRange{*first, *last}};
    }
    if (places.has(path)) {
        give_up(ErrorKind::invalid, '"' + std::string(range) + "\" is not a line or a range of lines",
                "write PATH:12 or PATH:12-20; lines count from 1");
    }
    return {whole, std::nullopt};
}

std::vector<Blamed> find_commits(const Places& places, const BlameTarget& target) {
    const auto& [path, lines] = target;
    if (places.tracks_file(path)) {
        if (auto blamed = blame(*places.clone, path, lines); !blamed.empty()) {
            return blamed;
        }
    }
    const bool untracked = !places.at_head(path).exists() && fs::exists(places.on_disk(path));
    const Oid commit = untracked ? Oid{} : last_change(*places.clone, "HEAD", path);
    if (!untracked && !commit) {
        give_up(ErrorKind::not_found, "there is no " + path.str() + " in the worktree or in HEAD's history",
                "paths start from the current directory");
    }
    if (lines && !fs::is_regular_file(places.on_disk(path))) {
        give_up(ErrorKind::invalid, path.str() + " is not a file now, so it has no lines",
                "leave the line out to see its last change");
    }
    return {{commit, lines ? std::vector{*lines} : std::vector<LineRange>{}}};
}

/// Finds out where each blamed commit stands.
class OriginFinder {
public:
    OriginFinder(const Clone& clone, const Objects& objects, const Lineage& lineage, const Oid& head, const Oid& trunk)
        : clone_(&clone), objects_(&objects), lineage_(&lineage), copies_(lineage.landed_copies(head, trunk)) {
        for (const Oid& commit : clone.ids({"rev-list", head.hex(), '^' + trunk.hex(), "--"})) {
            local_.insert(commit);
        }
    }

    [[nodiscard]] std::vector<ChangeOrigin> find_all(const std::vector<Blamed>& blamed) const {
        std::vector<ChangeOrigin> origins;
        std::vector<Oid> imported;
        for (const Blamed& share : blamed) {
            if (origins.emplace_back(find(share)).state == ChangeOrigin::State::imported) {
                imported.push_back(share.commit);
            }
        }
        // One walk clears them all, unless trunk has been tampered with.
        if (!imported.empty() && follows_a_landing(imported)) {
            for (ChangeOrigin& origin : origins) {
                if (origin.state == ChangeOrigin::State::imported && follows_a_landing({origin.id})) {
                    origin.state = ChangeOrigin::State::unverified;
                }
            }
        }
        return origins;
    }

private:
    [[nodiscard]] ChangeOrigin find(const Blamed& blamed) const {
        ChangeOrigin origin{.lines = blamed.lines, .id = blamed.commit};
        if (!origin.id) {
            return origin;
        }
        if (const auto copy = copies_.find(origin.id); copy != copies_.end()) {
            origin.local_original = std::exchange(origin.id, copy->second);
        }
        origin.commit = read_commit(*objects_, origin.id);
        origin.history_ends = origin.commit->first_parent() && !objects_->type_of(origin.commit->first_parent());
        origin.checked = lineage_->verify(origin.id);
        if (origin.checked.note) {
            origin.state = ChangeOrigin::State::landed;
        } else if (lineage_->is_adopted(origin.id)) {
            origin.state = ChangeOrigin::State::adopted;
        } else if (origin.checked.verdict == Verdict::missing && local_.contains(origin.id)) {
            origin.state = ChangeOrigin::State::unlanded;
        } else if (origin.checked.verdict == Verdict::missing && !claim_of(*origin.commit)) {
            origin.state = ChangeOrigin::State::imported;
        } else {
            origin.state = ChangeOrigin::State::unverified;
        }
        return origin;
    }

    [[nodiscard]] bool follows_a_landing(const std::vector<Oid>& commits) const {
        std::string input;
        for (const Oid& commit : commits) {
            input += commit.hex() + '\n';
        }
        return !clone_->git({"rev-list", "-1", "--first-parent", "--grep=^FT-Note: ", "--stdin"}, input).empty();
    }

    const Clone* clone_;
    const Objects* objects_;
    const Lineage* lineage_;
    std::unordered_map<Oid, Oid> copies_;
    std::unordered_set<Oid> local_;
};

std::optional<std::vector<PublishedKey>> keys_if_pinned(const Clone& clone) {
    auto keys = pinned_keys(clone);
    if (!keys && keys.error().kind != ErrorKind::not_found) {
        throw Failure(std::move(keys.error()));
    }
    return keys ? std::optional(std::move(keys->list)) : std::nullopt;
}

int why(const Arguments& arguments) {
    const Clone clone;
    const Oid head = clone.find_commit("HEAD");
    if (!head) {
        give_up(ErrorKind::not_found, "this branch has no commits yet", "git ft sync moves it onto trunk");
    }
    const CloneObjects objects(clone);
    Trees trees(objects);
    const Places places{&clone, &trees, read_commit(objects, head).tree};
    const BlameTarget target = parse_target(places, arguments.value("PATH").value());
    const std::vector<Blamed> blamed = find_commits(places, target);

    const Lineage lineage(clone, objects, keys_if_pinned(clone));
    const Oid trunk = find_local_trunk(clone, with_target(clone, arguments, guess_remote(clone, arguments))).tip;
    const std::vector<ChangeOrigin> origins = OriginFinder(clone, objects, lineage, head, trunk).find_all(blamed);
    if (arguments.json()) {
        say_json(Json::object({{"path", target.path.str()}, {"changes", json_array(origins, origin_to_json)}}));
    }
    int exit_code = exit_done;
    for (const ChangeOrigin& origin : origins) {
        if (!arguments.json()) {
            say_origin(target.path, origin);
        }
        if (origin.state == ChangeOrigin::State::unverified && exit_code != exit_refused) {
            exit_code = is_failure(origin.checked.verdict) ? exit_refused : exit_unable;
        }
    }
    if (exit_code == exit_unable) {
        tell("hint: git ft setup fetches the notes, and keeps them coming with every git fetch");
    }
    return exit_code;
}

}  // namespace

Subcommand why_command() {
    return {"why",
            "Show who changed a line, why, what they read, and who is answerable",
            {{"PATH", "", "A file or directory; PATH:LINE or PATH:FIRST-LAST for lines", Parameter::Count::required},
             branch_parameter(),
             remote_parameter(),
             trunk_parameter()},
            R"(  git ft why src/rate.ts:12       one line
  git ft why src/rate.ts          every change that is still in the file, newest first
  git ft why src --json           the last change in a directory)",
            why};
}

}  // namespace ft::client
