#include "gitd/client/push/checked_push.hpp"

#include <fmt/core.h>

#include "gitd/client/push/silent_merges.hpp"
#include "gitd/client/terminal.hpp"

namespace ft::client {
namespace {

constexpr std::size_t lines_shown_max = 20;
constexpr std::size_t known_stale_max = 32;

void explain_captured(const ReadSet& set) {
    std::size_t shown = 0;
    for (const ResolvedRead& resolved : set.resolved_reads) {
        if (!resolved.outdated_by.empty() && ++shown <= lines_shown_max) {
            tell(fmt::format("outdated: {} {}: your branch has since moved past a change to {}", kind_of(resolved),
                             describe(resolved), resolved.outdated_by.front().str()));
        }
    }
    if (!set.resolved_reads.empty()) {
        tell(
            "hint: captured reads outlast a sync. After it, look again at what is named above; "
            "git ft reads shows what is outdated, and can forget what the change does not rely on");
    }
}

}  // namespace

CheckedPush::CheckedPush(const Clone& clone, Remote remote, const Oid& head)
    : clone_(&clone),
      remote_(std::move(remote)),
      head_(head),
      trunk_(clone.find_commit(remote_.tracking_ref())),
      stale_file_(clone.own_directory().parent_path() / "fasttrunk-returned-stale") {}

void CheckedPush::fetch() {
    if (!std::exchange(is_fetched_, true)) {
        trunk_ = fetch_trunk(*clone_, remote_);
    }
}

std::set<Oid> CheckedPush::known_stale() const {
    const std::string text = read_file(stale_file_).value_or("");
    std::set<Oid> ids;
    for (const std::string_view line : split(text, '\n')) {
        ids.insert(Oid::from_hex(line).value_or(Oid{}));
    }
    return ids;
}

std::optional<Refusal> CheckedPush::refusal(const std::vector<Path>& checked) {
    const auto find = [&] { return find_silent_merges(*clone_, remote_, head_, trunk_, known_stale(), checked); };
    // The clone's copy of trunk will do, unless the work stands on later landings, or a problem may have been answered
    // for by a landing that it lacks.
    const bool is_behind =
        !trunk_ || !clone_->ids({"rev-list", "-1", "--grep=^FT-Note: ", head_.hex(), '^' + trunk_.hex(), "--"}).empty();
    if (!is_behind && !find()) {
        return std::nullopt;
    }
    fetch();
    return find();
}

Json CheckedPush::to_outcome(const Refusal& refusal) const {
    const auto to_json = [](const PathProblem& problem) {
        return Json::object(
            {{"path", problem.path.str()}, {"code", name_of(problem.code)}, {"reason", problem.reason}});
    };
    return Json::object({{"status", name_of(Status::returned)},
                         {"proposal", Json()},
                         {"branch", remote_.target()},
                         {"trunk", trunk_},
                         {"head", head_},
                         {"commits", Json::array()},
                         {"code", name_of(refusal.code)},
                         {"message", refusal.message},
                         {"hint", refusal.hint},
                         {"next", name_of(refusal.next)},
                         {"paths", json_array(refusal.paths, to_json)}});
}

/// Trunk is fetched first: it tells which of the worktree's commits have landed, and what has moved under the searches
/// that the server cannot check.
void CheckedPush::add_captured_reads(Words& options) {
    if (!WorkReads::exist(*clone_)) {
        return;
    }
    fetch();
    reads_.emplace(*clone_, trunk_, head_, WorkReads::Uncommitted::left_out);
    const ReadOptions captured = options_for(reads_->set(), options);
    if (captured.widened) {
        warn("the captured reads are past the server's limits, so directories stand for some of them");
    }
    if (!captured.options.empty()) {
        const auto first_by_meaning = captured.options.begin() + static_cast<std::ptrdiff_t>(captured.exact);
        options.emplace_back("reads=declared");
        options.insert(options.end(), captured.options.begin(), first_by_meaning);
        options.emplace_back("reads=observed");
        options.insert(options.end(), first_by_meaning, captured.options.end());
    }
}

bool CheckedPush::finish(const Json& outcome) {
    const std::string status = json_text(outcome, "status");
    if (json_text(outcome, "code") == name_of(Code::stale_read)) {
        const std::string older = read_file(stale_file_).value_or("").substr(0, known_stale_max * (Oid::size_hex + 1));
        replace_file(stale_file_, head_.hex() + '\n' + older);
        explain_captured(reads_ ? reads_->set() : ReadSet{});
    } else if (reads_ && status == name_of(Status::landed)) {
        return reads_->on_landed();
    } else if (reads_ && status != name_of(Status::returned)) {
        reads_->on_undecided();
    }
    return false;
}

void tell_refusal(const Refusal& refusal) {
    for (const PathProblem& problem : std::span(refusal.paths).first(std::min(refusal.paths.size(), lines_shown_max))) {
        tell(fmt::format("{}: {} {}", name_of(problem.code), problem.path.str(), problem.reason));
    }
    if (refusal.paths.size() > lines_shown_max) {
        tell(fmt::format("and {} more", refusal.paths.size() - lines_shown_max));
    }
    tell("hint: " + refusal.hint);
}

}  // namespace ft::client
