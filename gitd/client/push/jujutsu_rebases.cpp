#include "gitd/client/push/jujutsu_rebases.hpp"

#include <map>

#include "notes/git/commit.hpp"

namespace ft::client {
namespace {

// Jujutsu makes a version whenever it finds edits. The latest ones are enough for work that is being proposed.
constexpr const char* kept_versions_looked_at = "--count=2000";

std::string change_id_of(const Commit& commit) {
    const auto header = std::ranges::find_if(commit.extra_headers,
                                             [](std::string_view each) { return each.starts_with("change-id "); });
    return std::string(header != commit.extra_headers.end() ? *header : "");
}

}  // namespace

std::vector<BaseChange> find_jujutsu_rebases(const Clone& clone, const Objects& objects, const Oid& head,
                                             const Oid& trunk) {
    if (change_id_of(read_commit(objects, head)).empty()) {
        return {};
    }
    std::map<std::string, Oid> parents;  // Of the present version of each change.
    for (const Oid& id : clone.ids({"rev-list", head.hex(), '^' + trunk.hex(), "--"})) {
        const Commit commit = read_commit(objects, id);
        parents.emplace(change_id_of(commit), commit.first_parent());
    }
    parents.erase("");
    const Oid base = fork_point(clone, head, trunk);
    std::map<Oid, Oid> forks;
    // When the last version of a change on an older trunk was made. Several may share that second.
    std::map<std::pair<std::string, Oid>, std::int64_t> latest;
    std::vector<BaseChange> rebases;
    for (const Oid& id : clone.ids({"for-each-ref", kept_versions_looked_at, "--sort=-committerdate",
                                    "--format=%(objectname)", "refs/jj/keep/"})) {
        const Commit version = read_commit(objects, id);
        const std::string change = change_id_of(version);
        if (!parents.contains(change) || !version.first_parent()) {
            continue;
        }
        Oid& fork = forks[version.first_parent()];
        fork = fork ? fork : fork_point(clone, version.first_parent(), trunk);
        const std::int64_t seconds = version.committer.seconds();
        if (fork && fork != base && latest.try_emplace({change, fork}, seconds).first->second == seconds) {
            // Each change counts alone, since those under it may have landed as copies that only Jujutsu knows for the
            // same.
            rebases.push_back({BaseChange::Kind::cherry_pick, id, parents.at(change)});
        }
    }
    return rebases;
}

}  // namespace ft::client
