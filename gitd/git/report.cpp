#include "gitd/git/report.hpp"

#include <fmt/core.h>

#include "notes/secrets.hpp"
#include "notes/text/encoding.hpp"

namespace ft {
namespace {

// The JSON form has them all.
constexpr std::size_t shown_paths_max = 50;

std::string ago(Time then, Time now) {
    const std::int64_t seconds = std::max<std::int64_t>(0, unix_seconds(now) - unix_seconds(then));
    constexpr std::int64_t minute = 60;
    constexpr std::int64_t hour = 60 * minute;
    constexpr std::int64_t day = 24 * hour;
    return seconds < 2 * minute ? fmt::format("{} s ago", seconds)
           : seconds < 2 * hour ? fmt::format("{} min ago", seconds / minute)
           : seconds < 2 * day  ? fmt::format("{} h ago", seconds / hour)
                                : fmt::format("{} days ago", seconds / day);
}

void add_line(std::string& text, std::string_view line) {
    text.append(printable(line)) += '\n';
}

void add_quote(std::string& text, std::string_view quote) {
    for (const std::string_view line : split(quote, '\n')) {
        add_line(text += "  ", line);
    }
}

void add_problem(std::string& text, const PathProblem& problem, Time now) {
    add_line(text, fmt::format("{}: {} {}", name_of(problem.code), mask_path(problem.path).str(), problem.reason));
    if (const auto& last_change = problem.moved_by) {
        add_line(text, fmt::format("  {} \"{}\" ({}, {})", last_change->commit.abbreviated(), last_change->subject,
                                   last_change->user, ago(last_change->time, now)));
        add_quote(text, last_change->diff);
    }
    if (!problem.moved_by || problem.quote != problem.moved_by->diff) {
        add_quote(text, problem.quote);
    }
}

void add_refusal(std::string& text, const Refusal& refusal, Time now) {
    // A proposal that was returned along with the one that it builds on says so before that one's paths.
    if (refusal.paths.empty() || !refusal.message.starts_with(refusal.paths.front().path.str())) {
        add_line(text, fmt::format("{}: {}", name_of(refusal.code), mask_secrets(refusal.message)));
    }
    for (std::size_t at = 0; at < std::min(refusal.paths.size(), shown_paths_max); ++at) {
        add_problem(text, refusal.paths[at], now);
    }
    if (refusal.paths.size() > shown_paths_max) {
        add_line(text, fmt::format("... and {} more paths; push with -o json to get them all",
                                   refusal.paths.size() - shown_paths_max));
    }
    add_quote(text, refusal.log);
    if (!refusal.hint.empty()) {
        add_line(text, "hint: " + refusal.hint);
    }
}

}  // namespace

std::string describe(const Outcome& outcome, std::string_view trunk, Time now) {
    std::string text;
    const std::string id = to_string(outcome.proposal);
    for (const LandedCommit& commit : outcome.commits) {
        text += fmt::format("landed: {} is on {} as {} (proposal {})\n", commit.from.abbreviated(),
                            outcome.branch.empty() ? trunk : printable(outcome.branch), commit.to.abbreviated(), id);
    }
    if (outcome.status == Status::held) {
        text += fmt::format("proposal {0} is waiting for a person, and can be fetched at refs/held/{0}\n", id);
        if (const auto& earlier = outcome.review.earlier; !earlier.empty()) {
            text += fmt::format("it replaces proposal {0}, which stays at refs/returned/{0} for a week\n",
                                to_string(earlier.back()));
        }
    }
    if (outcome.refusal) {
        add_refusal(text, *outcome.refusal, now);
    } else if (outcome.status == Status::queued) {
        text += fmt::format("queued: proposal {}; push the same commit again without wait=no to get the verdict\n", id);
    }
    for (const std::string& remark : outcome.remarks) {
        add_line(text, "warning: " + remark);
    }
    return text;
}

std::string summarize(const Refusal& refusal) {
    return fmt::format("{}: {}", name_of(refusal.code), clip(printable(mask_secrets(refusal.message)), 400));
}

Refusal refusal_for(const Error& error) {
    const auto with = [&](Code code, const char* hint) {
        return Refusal::of(code, error.message, error.hint.empty() ? hint : error.hint);
    };
    switch (error.kind) {
        case ErrorKind::too_large:
            return with(Code::too_large, "push less at once, or ask the operator to raise that limit");
        case ErrorKind::not_found:
            return with(Code::invalid_object,
                        "the push builds on something that the server lacks: git fetch --unshallow in a shallow clone, "
                        "otherwise git ft sync; then push again");
        case ErrorKind::invalid:
        case ErrorKind::unsupported:
            return with(Code::invalid_object, "run git fsck in your clone, then push again");
        case ErrorKind::unauthenticated:
        case ErrorKind::forbidden:
            return with(Code::forbidden, "ask an admin");
        case ErrorKind::conflict:
        case ErrorKind::busy:
        case ErrorKind::uncertain:
        case ErrorKind::internal:
            break;
    }
    return with(Code::busy, "push again; if it keeps failing, tell the operator");
}

}  // namespace ft
