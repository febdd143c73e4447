#include "bench/commands/replay_clone.hpp"

#include <fmt/core.h>

#include "notes/git/tree_diff.hpp"

namespace ft::bench {
namespace {

Git borrowing_clone(const fs::path& directory, const Git& project) {
    const Finished found = project.attempt({"rev-parse", "--path-format=absolute", "--git-path", "objects"});
    if (found.exit_code != 0) {
        throw Fault(fmt::format("{} is not a git repository; name a clone, or its .git", project.directory().string()));
    }
    Git git = Git::bare_client(directory);
    NewFile(directory / "objects/info/alternates").write(found.output);
    // Otherwise each fetch would walk all the project's refs, and offer them to a server that has none of them.
    git.run({"config", "core.alternateRefsCommand", "true"});
    return git;
}

}  // namespace

ReplayClone::ReplayClone(const fs::path& directory, const fs::path& project)
    : project_(project), git_(borrowing_clone(directory, project_)), objects_(directory) {}

std::vector<Step> ReplayClone::last_steps(const std::string& revision, std::size_t count) const {
    const std::string listed = project_.run({"rev-list", "--first-parent", "--reverse", "--min-parents=1",
                                             fmt::format("--max-count={}", count), "--end-of-options", revision, "--"});
    std::vector<Step> steps;
    for (const std::string_view line : split(listed, '\n')) {
        const auto id = Oid::from_hex(line);
        if (!id) {
            throw Fault("only SHA-1 repositories can be replayed");
        }
        Step& step = steps.emplace_back(Step{*id, read_commit(objects_, *id), {}});
        Trees trees(objects_);
        step.changes = diff_trees(trees, read_commit(objects_, step.commit.first_parent()).tree, step.commit.tree);
    }
    if (steps.empty()) {
        throw Fault(fmt::format("{} has no parent, so there is no change to replay; name a longer history", revision));
    }
    return steps;
}

Oid ReplayClone::commit(const Oid& tree, const Oid& parent, const Commit& model) const {
    const std::string parent_line = parent ? fmt::format("parent {}\n", parent.hex()) : "";
    const std::string encoding_line = model.encoding.empty() ? "" : fmt::format("encoding {}\n", model.encoding);
    return git_.id({"hash-object", "-w", "-t", "commit", "--stdin"},
                   fmt::format("tree {}\n{}author {}\ncommitter {}\n{}\n{}", tree.hex(), parent_line, model.author.line,
                               model.committer.line, encoding_line, model.message));
}

std::optional<Oid> ReplayClone::apply(const Oid& tree, const Step& step) const {
    const std::string patch =
        git_.run({"diff-tree", "--patch", "--binary", step.commit.first_parent().hex(), step.id.hex()});
    git_.run({"read-tree", tree.hex()});
    if (git_.attempt({"apply", "--cached", "--whitespace=nowarn"}, patch).exit_code != 0) {
        return std::nullopt;
    }
    return git_.id({"write-tree"});
}

Oid ReplayClone::edit(const Oid& tree, std::span<const Change> changes) const {
    std::string entries;
    for (const Change& change : changes) {
        entries += fmt::format("{:o} {}\t{}{}", std::to_underlying(change.after.mode), change.after.id.hex(),
                               change.path.str(), '\0');
    }
    git_.run({"read-tree", tree.hex()});
    git_.run({"update-index", "-z", "--index-info"}, entries);
    return git_.id({"write-tree"});
}

std::optional<Entry> ReplayClone::merge(const Change& change, const Entry& ours) const {
    if (ours == change.before || ours == change.after) {
        return change.after;
    }
    if (!ours.is_file() || !change.before.is_file() || !change.after.is_file()) {
        return std::nullopt;
    }
    const Mode mode = change.after.mode == change.before.mode ? ours.mode : change.after.mode;
    if (ours.id == change.before.id || change.after.id == change.before.id) {
        return Entry{mode, ours.id == change.before.id ? change.after.id : ours.id};
    }
    for (const auto& [side, id] :
         {std::pair{"ours", ours.id}, {"base", change.before.id}, {"theirs", change.after.id}}) {
        NewFile(git_.directory() / side).write(objects_.read(id, ObjectType::blob)->data);
    }
    const Finished merged = git_.attempt({"merge-file", "--stdout", "ours", "base", "theirs"});
    if (merged.exit_code != 0) {
        return std::nullopt;
    }
    return Entry{mode, git_.id({"hash-object", "-w", "--stdin"}, merged.output)};
}

}  // namespace ft::bench
