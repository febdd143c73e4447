#include "gitd/client/capture/follower.hpp"

#include <fmt/core.h>

#include "gitd/client/capture/work_reads.hpp"
#include "gitd/client/clone_objects.hpp"
#include "gitd/command_line/failure.hpp"
#include "hooks/notices/notice.hpp"

namespace ft::client {
namespace {

constexpr std::string_view followed_refs = "refs/worktree/fasttrunk/";
constexpr std::string_view advice_on_diffs =
    "Check your change against these diffs, and correct it if they matter. They count as read, and your worktree does "
    "not have them: run git ft sync only if your change needs them.";
constexpr std::string_view advice_on_names =
    "If your change relies on a file whose change is not shown, it will be returned: run git ft sync, and read that "
    "file again.";

std::vector<Change> untold_changes(const ReadSet& set, const ShownChanges& shown) {
    std::vector<Change> changes;
    for (const ResolvedRead& resolved : set.resolved_reads) {
        for (const Change& change : resolved.unseen) {
            if (!shown.has_told_of(change) && std::ranges::find(changes, change) == changes.end()) {
                changes.push_back(change);
            }
        }
    }
    return changes;
}

PreparedNotice to_keep(const LandingNotice& notice) {
    PreparedNotice kept{notice.text, notice.marker};
    using enum NoticedChange::Extent;
    for (const auto& [changes, extent] :
         {std::pair{&notice.whole, whole}, {&notice.begun, begun}, {&notice.named, named}}) {
        for (const Change& change : *changes) {
            kept.changes.push_back({change.path.str(), change.before.id, change.after.id, extent});
        }
    }
    return kept;
}

}  // namespace

void Follower::fetch() {
    Command command =
        clone_->command({"fetch", "--quiet", "--refmap=", "--no-tags", "--no-prune", "--no-write-fetch-head",
                         "--no-auto-maintenance", "--no-recurse-submodules", "--", remote_.name,
                         fmt::format("+refs/heads/{}:{}trunk", remote_.target(), followed_refs),
                         fmt::format("+refs/notes/firetrident*:{}notes*", followed_refs)});
    // Nobody is there to answer a prompt.
    command.environment.insert(command.environment.end(),
                               {"GIT_TERMINAL_PROMPT=0", "SSH_ASKPASS_REQUIRE=never", "GCM_INTERACTIVE=never"});
    if (const Finished fetched = run(command); fetched.exit_code != 0) {
        give_up(ErrorKind::busy, fmt::format("cannot fetch from {}: {}", remote_.name, complaint_of(fetched)),
                "git ft doctor checks the server and your token");
    }
    trunk_ = clone_->find_commit(fmt::format("{}trunk", followed_refs));
    notes_ = clone_->find_commit(fmt::format("{}notes", followed_refs));
}

std::size_t Follower::prepare_notices() const {
    const ReadLog log(clone_->git_directory());
    const Time last_landing = log.earlier().last_landing;
    const std::vector<PreparedNotice> shown = log.notices().shown;
    const WorkReads reads(*clone_, trunk_, clone_->find_commit("HEAD"), WorkReads::Uncommitted::included,
                          ReadsFor::notices);
    const CloneObjects objects(*clone_);
    Trees trees(objects);
    const ShownChanges told(shown);
    const NoticeSource source{trunk_, notes_, advice_on_diffs, advice_on_names,
                              [&](const Change& change) { return told.parts_shown(change); }};
    const std::vector<LandingNotice> written = write_notices(untold_changes(reads.set(), told), source, trees);
    log.update_notices([&](Notices& notices) {
        // A notice that was shown meanwhile, or a landing, has outdated these. The caller sees that change, and asks
        // again.
        if (log.earlier().last_landing == last_landing &&
            std::ranges::equal(notices.shown, shown, {}, &PreparedNotice::marker, &PreparedNotice::marker)) {
            notices.waiting.clear();
            std::ranges::transform(written, std::back_inserter(notices.waiting), to_keep);
        }
    });
    return written.size();
}

}  // namespace ft::client
