#include "gitd/upstream/pull_text.hpp"

#include <fmt/format.h>

#include "ft/text.hpp"
#include "lanes/checks/commit_results.hpp"
#include "lanes/ledger/history.hpp"
#include "notes/excerpt.hpp"
#include "notes/git/commit.hpp"
#include "notes/message.hpp"

namespace ft {
namespace {

// GitHub takes 65,536 characters.
constexpr std::size_t body_bytes_max = 60'000;
constexpr std::size_t field_bytes_max = 500;

/// Users' text goes into a block of code, on lines that the server has begun. There it can neither close the block,
/// mention anyone, close an issue, nor be one of GitLab's quick actions.
std::string field(std::string_view label, std::string text) {
    std::ranges::replace(text, '\n', ' ');
    std::ranges::replace(text, '\r', ' ');
    return fmt::format("{} {}\n", label, printable(masked_excerpt(text, field_bytes_max)));
}

std::string describe_landing(const Oid& landing, const Ledger& ledger, Trees& trees) {
    std::string text = field(landing.abbreviated(), subject_of(read_commit(trees.objects(), landing).message));
    const auto noted = lineage_of(landing, ledger.head, trees);
    if (!noted) {
        return text + field("  from:  ", "a push on this host, which FastTrunk did not check");
    }
    text += field("  by:    ", noted->agent_id + (noted->model.empty() ? "" : ", with " + noted->model));
    text += noted->intent.why.empty() ? "" : field("  why:   ", noted->intent.why);
    std::vector<std::string> checks;
    for (const Evidence& check : noted->checks) {
        checks.push_back(check.name + (check.ok ? "" : " (failed)") +
                         (check.run.empty() ? "" : " in run " + check.run));
    }
    text += field("  passed:", fmt::format("{}", fmt::join(checks, ", ")));
    for (const Decision& made : noted->decisions) {
        text += made.approves() ? field("  review:", fmt::format("{} approved{}{}", made.by,
                                                                 made.reason.empty() ? "" : ": ", made.reason))
                                : "";
    }
    return text;
}

std::string describe_checks(const Oid& commit, const Ledger& ledger, const Objects& objects) {
    const auto note = check_note_of(commit, ledger, objects);
    if (!note) {
        return "The policy has no checks, so FastTrunk has run no tests on it.\n";
    }
    std::string text = "Its tree is certified:\n\n```\n";
    for (const CheckNote::Result& result : note->results) {
        text += field("run " + result.run + ':',
                      fmt::format("{} {}{}", result.check, result.status,
                                  result.tests ? fmt::format(", with {} tests", result.tests->ran) : ""));
    }
    return text + "```\n";
}

}  // namespace

NewPull describe_pull(const PullContent& content, std::uint64_t replaces, const Ledger& ledger,
                      const Objects& objects) {
    const std::size_t count = content.landings.size();
    NewPull pull{
        .title = fmt::format("Land {} change{}, up to {}", count, count == 1 ? "" : "s", content.commit.abbreviated())};
    pull.body = fmt::format(
        "This carries what has landed in FastTrunk up to {}. Its head does not move, and any merge method will do. "
        "A failed status or a request for changes becomes a task for the agents.\n\n",
        content.commit.hex());
    pull.body += replaces == 0 ? "" : fmt::format("It takes the place of pull request {}.\n\n", replaces);
    pull.body += describe_checks(content.commit, ledger, objects) + "\nLandings, oldest first:\n\n```\n";
    std::size_t shown = 0;
    for (; shown < count && pull.body.size() < body_bytes_max - 8 * field_bytes_max; ++shown) {
        Trees trees(objects);
        pull.body += clip(describe_landing(content.landings[shown], ledger, trees), 6 * field_bytes_max) + '\n';
    }
    pull.body += "```\n";
    pull.body +=
        shown == count ? "" : fmt::format("\nAnd {} more, which the commits and their notes show.\n", count - shown);
    return pull;
}

}  // namespace ft
