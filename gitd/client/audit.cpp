#include "gitd/client/audit.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>

#include <malloc.h>

#include "ft/limits.hpp"
#include "gitd/client/clone_objects.hpp"
#include "gitd/client/terminal.hpp"

namespace ft::client {
namespace {

// Neighbouring commits share trees and delta bases, so a thread takes them in runs.
constexpr std::size_t run_commits = 256;
// A thread keeps trees parsed for the next commit, which shares half of them. It lets them go while they are still in
// the processor's cache.
constexpr std::size_t remembered_commits_max = 16;
constexpr std::size_t remembered_bytes_max = 4 * mebibyte;

/// What one thread found. Problems carry their place in the list of commits.
struct ThreadFindings {
    std::vector<std::pair<std::size_t, Checked>> problems;
    std::map<std::optional<std::string>, std::size_t> answerable;
};

struct AuditJob {
    const Clone* clone;
    std::span<const Oid> commits;
    const FiledNotes* notes;
    const VerifyOptions* standard;
    Progress* progress;
    std::atomic<std::size_t> next = 0;

    [[nodiscard]] std::span<const Oid> notes_of(const Oid& commit) const {
        const auto found = notes->find(commit);
        return found == notes->end() ? std::span<const Oid>{} : found->second;
    }

    ThreadFindings take_runs() {
        const CloneObjects objects(*clone, CloneObjects::Absent::leave);
        Trees trees(objects);
        std::size_t forgotten_at = 0;
        ThreadFindings findings;
        for (std::size_t begin = 0; (begin = next.fetch_add(run_commits)) < commits.size();) {
            const std::size_t end = std::min(begin + run_commits, commits.size());
            for (std::size_t at = begin; at < end; ++at) {
                if (at % remembered_commits_max == 0 || objects.bytes_read() - forgotten_at > remembered_bytes_max) {
                    trees = Trees(objects);
                    forgotten_at = objects.bytes_read();
                }
                Checked checked = verify_commit(trees, commits[at], notes_of(commits[at]), *standard);
                if (checked.note) {
                    ++findings.answerable[answerable_for(*checked.note)];
                } else {
                    findings.problems.emplace_back(at, std::move(checked));
                }
            }
            progress->advance(end - begin);
        }
        return findings;
    }
};

void check_on_all_cores(AuditJob& job, Audit& audit) {
    // By default each large tree would be mapped and unmapped, which costs more than reading it.
    ::mallopt(M_MMAP_THRESHOLD, 32 * mebibyte);
    ::mallopt(M_TRIM_THRESHOLD, 256 * mebibyte);
    ::mallopt(M_TOP_PAD, 64 * mebibyte);
    const std::size_t cores = std::max(std::thread::hardware_concurrency(), 1U);
    std::vector<std::future<ThreadFindings>> threads(std::min(cores, job.commits.size() / run_commits + 1));
    for (auto& thread : threads) {
        thread = std::async(std::launch::async, &AuditJob::take_runs, &job);
    }
    std::map<std::size_t, Checked> problems;
    for (auto& thread : threads) {
        ThreadFindings findings = thread.get();
        problems.insert(std::move_iterator(findings.problems.begin()), std::move_iterator(findings.problems.end()));
        for (const auto& [person, count] : findings.answerable) {
            audit.answerable[person] += count;
            audit.intact += count;
        }
    }
    for (auto& [place, problem] : problems) {
        audit.problems.push_back(std::move(problem));
    }
}

void complete_partial_clone(const Clone& clone, const Tips& tips) {
    fetch_left_out_notes(clone);
    Words trees{"--filter=blob:none", "--first-parent"};
    for (const Oid& tip : {tips.trunk, tips.named}) {
        if (tip) {
            trees.push_back(tip.hex());
        }
    }
    for (const auto& [name, tip] : tips.branches) {
        trees.push_back(tip.hex());
    }
    fetch_left_out(clone, trees);
}

}  // namespace

Verdict Audit::verdict() const {
    if (const auto failure = std::ranges::find_if(problems, is_failure, &Checked::verdict); failure != problems.end()) {
        return failure->verdict;
    }
    return !problems.empty() || history.cut_at || history.notes_ahead > 0 ? Verdict::unchecked : Verdict::intact;
}

Audit audit_history(const Clone& clone, const Tips& tips, VerifyOptions standard, bool force_progress) {
    complete_partial_clone(clone, tips);
    const CloneObjects objects(clone, CloneObjects::Absent::leave);
    const NotesTip notes_tip = read_notes_tip(objects, clone.find_commit(std::string(notes_ref)));
    const FiledNotes notes = all_filed_notes(objects, notes_tip.tree);
    standard.newest_noted = notes_tip.newest_landing;
    standard.compare_write_sets = true;

    const Oid adoption_notes = clone.find_commit(std::string(adoption_notes_ref));
    if (adoption_notes) {
        fetch_left_out(clone, {adoption_notes.hex(), "--max-count=1"});
    }
    const Adoptions adoptions = read_adoptions(CloneObjects(clone), adoption_notes, standard.keys);
    Audit audit{survey_history(objects, tips, notes, adoptions), {}, 0, {}};
    Progress progress("Verifying landings", audit.history.commits.size(), force_progress);
    AuditJob job{&clone, audit.history.commits, &notes, &standard, &progress};
    check_on_all_cores(job, audit);
    for (const Oid& commit : audit.history.lost) {
        audit.problems.push_back({commit, Verdict::missing, "it has a note, but its branch has lost it", {}});
    }
    return audit;
}

}  // namespace ft::client
