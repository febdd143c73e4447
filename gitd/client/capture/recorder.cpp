#include "gitd/client/capture/recorder.hpp"

#include <cstdlib>
#include <map>
#include <memory>

#include <unistd.h>

#include "ft/limits.hpp"
#include "ft/text.hpp"
#include "gitd/client/capture/follower_signs.hpp"
#include "gitd/client/capture/read_log.hpp"
#include "gitd/client/push_url.hpp"
#include "gitd/os/process.hpp"

namespace ft::client {
namespace {

// The most that one call reads to fingerprint lines. Past either, a read of lines counts as one of the whole file.
constexpr std::uint64_t fingerprinted_bytes_max = 16 * mebibyte;
constexpr std::size_t fingerprinted_lines_max = 100'000;
// Past this, the oldest notice no longer renews a read, and its change is told again.
constexpr std::size_t shown_notices_max = 200;

std::string first_line_of(const fs::path& file) {
    return std::string(trim(cut(read_file(file).value_or(""), '\n').first));
}

fs::path common_directory_of(const fs::path& git_directory) {
    return git_directory / first_line_of(git_directory / "commondir");
}

/// Empty unless `root` is the root of a worktree of a clone that has been set up.
fs::path git_directory_of(const fs::path& root) {
    std::error_code unreadable;
    fs::path directory = root / ".git";
    const auto status = fs::status(directory, unreadable);
    if (fs::is_regular_file(status)) {
        directory = root / cut(first_line_of(directory), ' ').second;
    } else if (!fs::is_directory(status)) {
        return {};
    }
    return fs::is_directory(common_directory_of(directory) / "fasttrunk", unreadable) ? directory : fs::path{};
}

/// HEAD, if plain files tell it. Asking git would take longer than all the rest of a call.
Oid head_in_files(const fs::path& git_directory) {
    const std::string head = first_line_of(git_directory / "HEAD");
    const bool is_on_branch = head.starts_with("ref: refs/heads/");
    return Oid::from_hex(is_on_branch ? first_line_of(common_directory_of(git_directory) / cut(head, ' ').second)
                                      : head)
        .value_or(Oid{});
}

/// One call's additions to one worktree's log.
class Worktree {
public:
    Worktree(fs::path root, const fs::path& git_directory)
        : root_(std::move(root)),
          git_directory_(git_directory),
          log_(git_directory),
          last_(log_.last_call()),
          head_(head_in_files(git_directory)),
          merging_(Oid::from_hex(first_line_of(git_directory / "MERGE_HEAD")).value_or(Oid{})) {
        head_ = head_ ? head_ : commit_named("HEAD");
    }

    [[nodiscard]] const LastCall& last_call() const { return last_; }

    void add(agent::ObservedRead observed) {
        const fs::path file = observed.path;
        const fs::path below = file.lexically_relative(root_);
        if (std::ranges::find(below, ".git") != below.end() || (observed.before_proposal && last_.landed_since)) {
            return;
        }
        observed.path = below == "." ? "" : below.string();
        const bool moved = observed.before_move && last_.head && last_.head != head_;
        LoggedRead logged{std::move(observed), now_, moved ? last_.head : head_, moved ? Oid{} : merging_};
        if (const std::string& revision = logged.observed.revision; !revision.empty()) {
            logged.shown = revision == "HEAD" ? logged.head : commit_named(revision);
            if (!logged.shown) {
                return;
            }
        } else if (!logged.observed.cuts.empty()) {
            logged.fingerprints = moved ? std::vector<std::uint32_t>{} : fingerprints_of(file);
            // Unknown lines count as the whole file, but do not show that all of it was seen.
            std::error_code unreadable;
            logged.observed.indirect = logged.observed.indirect || (logged.fingerprints.empty() &&
                                                                    fs::file_size(file, unreadable) > 0 && !unreadable);
            const agent::Cut all{{1, std::ssize(logged.fingerprints)}};
            if (logged.fingerprints.empty() ||
                agent::select_lines(logged.observed.cuts, logged.fingerprints.size()) == all) {
                logged.observed.cuts.clear();
                logged.fingerprints.clear();
            }
        }
        records_.push_back(std::move(logged));
    }

    void save(const agent::ToolCall& call, RecordedCall& recorded) {
        for (LoggedRead& record : records_) {
            record.call = call.id;
            record.transcript = call.id.empty() ? "" : call.transcript;
        }
        log_.append(records_);
        if (call.is_ahead()) {
            return;
        }
        if (const LastCall last{head_, call.directory}; last != last_) {
            log_.set_last_call(last);
        }
        recorded.lacking_helper.insert(recorded.lacking_helper.end(), has_helper_url() ? 0 : 1, root_);

        const Notices notices = log_.notices();
        const auto is_anothers = [&](const PreparedNotice& notice) { return is_for_another_reader(notice, call); };
        if (std::ranges::any_of(notices.shown, is_anothers)) {
            // Later notices go too, since they may build on that one.
            log_.update_notices([&](Notices& all) {
                all.shown.erase(std::ranges::find_if(all.shown, is_anothers), all.shown.end());
                all.waiting.clear();
            });
        } else if (call.takes_notice && recorded.notice.empty() && !notices.waiting.empty()) {
            log_.update_notices([&](Notices& all) { recorded.notice = show_next(all, call); });
        }
        // Last, since the follower looks again at the reads and notices after each call.
        if (FollowerSigns(git_directory_).note_call()) {
            recorded.lacking_follower.push_back(root_);
        }
    }

private:
    /// Reads the config file directly, since asking git would slow every call.
    [[nodiscard]] bool has_helper_url() const {
        return read_file(common_directory_of(git_directory_) / "config").value_or("").contains(helper_url_prefix);
    }

    /// Whether this call has read what `notice` renews, in a session that was not shown it.
    [[nodiscard]] bool is_for_another_reader(const PreparedNotice& notice, const agent::ToolCall& call) const {
        const auto covers = [](const LoggedRead& record, const NoticedChange& change) {
            return below(record.observed.path, change.path).has_value();
        };
        return notice.session != call.session &&
               std::ranges::find_first_of(records_, notice.changes, covers) != records_.end();
    }

    std::string show_next(Notices& notices, const agent::ToolCall& call) const {
        if (notices.waiting.empty()) {
            return {};
        }
        PreparedNotice next = std::move(notices.waiting.front());
        notices.waiting.erase(notices.waiting.begin());
        notices.shown.push_back({{}, next.marker, next.changes, now_, call.session, call.transcript});
        if (notices.shown.size() > shown_notices_max) {
            notices.shown.erase(notices.shown.begin());
        }
        return next.text;
    }

    Oid commit_named(const std::string& revision) {
        const auto [known, is_new] = commits_.try_emplace(revision);
        if (is_new) {
            const Finished found = run({{"git", "--git-dir=" + git_directory_.string(), "rev-parse", "--verify",
                                         "--quiet", "--end-of-options", revision + "^{commit}"}});
            known->second = Oid::from_hex(trim(found.output)).value_or(Oid{});
        }
        return known->second;
    }

    std::vector<std::uint32_t> fingerprints_of(const fs::path& file) {
        std::error_code unreadable;
        const std::uint64_t size_bytes = fs::file_size(file, unreadable);
        if (unreadable || size_bytes > bytes_left_ || ::access(file.c_str(), R_OK) != 0) {
            return {};
        }
        bytes_left_ -= size_bytes;
        auto prints = agent::fingerprint_lines(read_file(file).value_or(""));
        prints.resize(prints.size() > lines_left_ ? 0 : prints.size());
        lines_left_ -= prints.size();
        return prints;
    }

    fs::path root_;
    fs::path git_directory_;
    std::map<std::string, Oid> commits_;
    ReadLog log_;
    LastCall last_;
    Oid head_;
    Oid merging_;
    Time now_ = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
    std::vector<LoggedRead> records_;
    std::uint64_t bytes_left_ = fingerprinted_bytes_max;
    std::size_t lines_left_ = fingerprinted_lines_max;
};

class Worktrees {
public:
    /// The innermost worktree that holds `path`, or null. A submodule's files belong to the worktree around it.
    Worktree* around(const fs::path& path) {
        for (fs::path root = path; root.has_relative_path(); root = root.parent_path()) {
            const auto [known, is_new] = by_directory_.try_emplace(root);
            if (const fs::path git_directory = is_new ? git_directory_of(root) : fs::path{}; !git_directory.empty()) {
                known->second = std::make_unique<Worktree>(root, git_directory);
            }
            if (known->second) {
                return known->second.get();
            }
        }
        return nullptr;
    }

    [[nodiscard]] RecordedCall save(const agent::ToolCall& call) const {
        RecordedCall recorded;
        for (const auto& [root, worktree] : by_directory_) {
            if (worktree) {
                worktree->save(call, recorded);
            }
        }
        return recorded;
    }

private:
    std::map<fs::path, std::unique_ptr<Worktree>> by_directory_;  ///< Null if no worktree starts there.
};

/// The links on the way to `path`, and last the place that it leads to.
std::vector<fs::path> follow_links(const fs::path& path) {
    std::vector<fs::path> steps;
    fs::path place;
    for (const fs::path& name : path) {
        place /= name;
        std::error_code unreadable;
        if (fs::is_symlink(place, unreadable)) {
            steps.push_back(place);
            place = fs::weakly_canonical(place.parent_path() / fs::read_symlink(place, unreadable), unreadable);
        }
    }
    steps.push_back(place);
    return steps;
}

}  // namespace

RecordedCall record_tool_call(const agent::ToolCall& call) {
    Worktrees worktrees;
    const Worktree* own = worktrees.around(follow_links(call.directory).back());
    const char* home = std::getenv("HOME");
    for (agent::ObservedRead& observed :
         agent::reads_of(call, own != nullptr ? own->last_call().directory : "", home != nullptr ? home : "")) {
        const std::vector<fs::path> steps = follow_links(observed.path);
        observed.path = steps.back();
        for (const fs::path& step : steps) {
            const agent::ObservedRead link{
                .path = step, .before_move = observed.before_move, .before_proposal = observed.before_proposal};
            const bool is_link = &step != &steps.back();
            if (Worktree* worktree = worktrees.around(is_link ? step.parent_path() : step)) {
                worktree->add(is_link ? link : observed);
            }
        }
    }
    return worktrees.save(call);
}

}  // namespace ft::client
