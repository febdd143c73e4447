#include "gitd/client/capture/work_reads.hpp"

#include "gitd/client/capture/unfinished_work.hpp"
#include "gitd/client/clone_objects.hpp"
#include "gitd/client/lineage.hpp"

namespace ft::client {
namespace {

// Past these bounds, the oldest push is forgotten, so that its reads stay in the log, and the oldest two sets become
// one.
constexpr std::size_t undecided_max = 8;
constexpr std::size_t kept_max = 16;

void add_marks(WorkMarks& marks, const WorkMarks& more) {
    for (const auto part : {&WorkMarks::paths, &WorkMarks::commits}) {
        std::set<std::string> all((marks.*part).begin(), (marks.*part).end());
        all.insert((more.*part).begin(), (more.*part).end());
        (marks.*part).assign(all.begin(), all.end());
    }
}

/// Whether `work` holds some of `kept`. An uncommitted file that has gone may be in any work, under another name.
bool continues(const Clone& clone, const WorkMarks& work, const WorkMarks& kept,
               const std::set<std::string>& unfinished) {
    const std::set<std::string> paths(work.paths.begin(), work.paths.end());
    const auto is_in_work = [&](const std::string& path) {
        std::error_code absent;
        return paths.contains(path) ||
               (!unfinished.contains(path) && !fs::exists(fs::symlink_status(clone.worktree() / path, absent)));
    };
    return std::ranges::any_of(kept.paths, is_in_work) ||
           std::ranges::find_first_of(kept.commits, work.commits) != kept.commits.end();
}

/// The server has just found the read true, so it is also one of `head`, whose own edits must not make it stale.
void move_to(const Oid& head, LoggedRead& record) {
    if (record.shown && record.shown != record.head) {
        return;
    }
    if (std::exchange(record.shown, {})) {
        record.observed.cuts.clear();
    }
    record.head = head;
    record.merging = {};
}

void keep_within_bound(std::vector<KeptReads>& kept) {
    if (kept.size() > kept_max) {
        add_marks(kept[1].work, kept[0].work);
        std::ranges::move(kept[1].records, std::back_inserter(kept[0].records));
        kept[1].records = compacted(std::move(kept[0].records));
        kept.erase(kept.begin());
    }
}

}  // namespace

bool WorkReads::exist(const Clone& clone) {
    const ReadLog log(clone.git_directory());
    return !log.load().empty() || !log.earlier().kept.empty();
}

WorkReads::WorkReads(const Clone& clone, const Oid& trunk, const Oid& head, Uncommitted uncommitted, ReadsFor purpose)
    : clone_(&clone), trunk_(trunk), log_(clone.git_directory()), pushed_{head} {
    if (!trunk || !head) {
        return;
    }
    settle_undecided();
    std::vector<LoggedRead> records;
    if (const auto all_kept = log_.earlier().kept; !all_kept.empty()) {
        WorkMarks work = marks_of(clone, trunk, head);
        add_marks(work, {uncommitted == Uncommitted::included ? uncommitted_paths(clone) : Words{}});
        const Words unfinished = UnfinishedWork(clone, trunk, head).changed_between({}).paths;
        for (const KeptReads& kept : all_kept) {
            if (continues(clone, work, kept.work, {unfinished.begin(), unfinished.end()})) {
                pushed_.kept_ids.push_back(kept.id);
                std::ranges::copy(kept.records, std::back_inserter(records));
            }
        }
    }
    std::ranges::move(log_.load(), std::back_inserter(records));
    for (const LoggedRead& record : records) {
        pushed_.until = std::max(pushed_.until, record.time);
    }
    set_ = resolve_reads(clone, trunk, head, records, purpose);
}

void WorkReads::note_left_behind() {
    // What has not changed since the last landing relies on no read made since.
    pushed_.left_behind = UnfinishedWork(*clone_, trunk_, pushed_.head).changed_between(log_.earlier().last_landing);
}

bool WorkReads::on_landed() {
    // A repeat of an earlier landing carried nothing, and the reads since then are the next task's.
    if (set_.commits == 0) {
        return false;
    }
    note_left_behind();
    retire(pushed_);
    return pushed_.left_behind.empty();
}

void WorkReads::on_undecided() {
    if (set_.commits == 0) {
        return;
    }
    note_left_behind();
    log_.update([&](std::vector<LoggedRead>& /*records*/, EarlierReads& earlier) {
        earlier.undecided.push_back(pushed_);
        if (earlier.undecided.size() > undecided_max) {
            earlier.undecided.erase(earlier.undecided.begin());
        }
    });
}

void WorkReads::settle_undecided() const {
    for (PushedReads pushed : log_.earlier().undecided) {
        const CloneObjects objects(*clone_);
        if (!objects.type_of(pushed.head)) {
            continue;
        }
        const auto copies = Lineage(*clone_, objects).landed_copies(pushed.head, trunk_);
        if (!copies.contains(pushed.head)) {
            continue;
        }
        // Work that went on while the push waited was left behind as well, whether or not it is committed by now.
        const Time landed(std::chrono::seconds(read_commit(objects, copies.at(pushed.head)).committer.seconds() + 1));
        add_marks(pushed.left_behind,
                  UnfinishedWork(*clone_, trunk_, pushed.head).changed_between(pushed.until, landed));
        Words committed = marks_of(*clone_, trunk_, clone_->find_commit("HEAD")).paths;
        std::erase_if(committed,
                      [&](const std::string& path) { return last_change_of(clone_->worktree() / path) >= landed; });
        add_marks(pushed.left_behind, {committed});
        retire(pushed);
    }
}

void WorkReads::retire(const PushedReads& pushed) const {
    const UnfinishedWork unfinished(*clone_, trunk_, pushed.head);
    log_.update([&](std::vector<LoggedRead>& records, EarlierReads& earlier) {
        for (KeptReads& kept : earlier.kept) {
            if (std::ranges::find(pushed.kept_ids, kept.id) != pushed.kept_ids.end()) {
                std::ranges::for_each(kept.records, [&](LoggedRead& record) { move_to(pushed.head, record); });
                unfinished.narrow(kept.work);
                add_marks(kept.work, pushed.left_behind);
            }
        }
        const auto was_carried = [&](const LoggedRead& record) { return record.time <= pushed.until; };
        KeptReads& left = earlier.kept.emplace_back(pushed.until, pushed.left_behind);
        std::ranges::copy_if(records, std::back_inserter(left.records), was_carried);
        std::ranges::for_each(left.records, [&](LoggedRead& record) { move_to(pushed.head, record); });
        std::erase_if(records, was_carried);
        std::erase_if(earlier.kept, [](const KeptReads& kept) { return kept.work.empty() || kept.records.empty(); });
        keep_within_bound(earlier.kept);
        std::erase_if(earlier.undecided, [&](const PushedReads& other) { return other.until <= pushed.until; });
        earlier.last_landing = std::max(earlier.last_landing, pushed.until);
    });
    log_.update_notices([](Notices& notices) { notices = {}; });
}

}  // namespace ft::client
