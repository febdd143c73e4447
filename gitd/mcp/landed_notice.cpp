#include "gitd/mcp/landed_notice.hpp"

#include "gitd/os/log.hpp"
#include "hooks/notices/notice.hpp"
#include "lanes/validate/read_syntax.hpp"
#include "lanes/validate/reads.hpp"
#include "notes/git/commit.hpp"

namespace ft {
namespace {

constexpr std::string_view advice_on_diffs =
    "Check your change against these diffs, and correct it if they matter. They count as read. Your writes still start "
    "from the versions that you read, so read a file again to edit its new lines.";
constexpr std::string_view advice_on_names =
    "If your change relies on a file whose change is not shown, it will be returned: read that file again, and repeat "
    "any listing or search that found it.";

/// The changes that have made `observed` stale since the agent last knew it.
std::vector<Change> changes_to(const ObservedRead& observed, const Head& head, Repository& repository, Trees& trees) {
    const Oid known = observed.shown ? observed.shown : observed.commit;
    if (observed.state != ObservedRead::State::relied_on || observed.is_told_stale || known == head.tip ||
        (!observed.shown && observed.search.empty() && observed.entry == trees.find(head.tree, observed.path))) {
        return {};
    }
    const Oid tree = read_commit(trees.objects(), known).tree;
    Proposal proposal{.base_tree = tree,
                      .steps = {Step{{}, tree, tree}},
                      .reads = observed.shown ? observed.reads_since_shown() : observed.reads()};
    proposal.captured = proposal.reads;
    keep_only_captured(proposal.captured, {});
    ValidationCache cache;
    const auto findings = find_stale_reads(proposal, head.tree, trees, cache, {repository.context().syntax});
    if (observed.search.empty()) {
        return findings.empty() ? std::vector<Change>{} : changes_under(proposal.reads.front(), tree, head.tree, trees);
    }
    std::vector<Change> changes;
    for (const Finding& finding : findings) {
        std::ranges::move(changes_under(ContentRead{finding.moved}, tree, head.tree, trees),
                          std::back_inserter(changes));
    }
    return changes;
}

/// Empty if there is nothing to tell. What does not fit waits for the next result.
std::string take_notice(Repository& repository, const Pusher& pusher, const std::string& branch) {
    McpReadSet read_set(repository, pusher, branch);
    Trees trees(repository.store());
    std::vector<std::pair<ObservedRead, std::vector<Change>>> stale;
    std::vector<Change> all;
    const auto is_in = [](const std::vector<Change>& list) {
        return [&list](const Change& change) { return std::ranges::find(list, change) != list.end(); };
    };
    for (const auto& [key, observed] : read_set.all()) {
        if (auto changes = changes_to(observed, read_set.head(), repository, trees); !changes.empty()) {
            std::ranges::remove_copy_if(changes, std::back_inserter(all), is_in(all));
            stale.emplace_back(observed, std::move(changes));
        }
    }
    const Head& head = read_set.head();
    const auto notices = write_notices(all, {head.tip, head.notes, advice_on_diffs, advice_on_names}, trees);
    if (notices.empty()) {
        return {};
    }
    const LandingNotice& notice = notices.front();
    for (const auto& [observed, changes] : stale) {
        if (std::ranges::any_of(changes, is_in(notice.whole)) || std::ranges::any_of(changes, is_in(notice.named))) {
            read_set.note_told(observed, std::ranges::all_of(changes, is_in(notice.whole)));
        }
    }
    return read_set.save() ? notice.text : "";
}

/// If this fails, the reads stay as they were made, and the result stands.
void add_notice(ApiAnswer& answer, Repository& repository, const Pusher& pusher, const std::string& branch) {
    try {
        if (const std::string notice = take_notice(repository, pusher, branch); !notice.empty()) {
            Json result = Json::parse(answer.body);
            result["landed"] = notice;
            answer.body = one_line(result);
        }
    } catch (const std::exception& failure) {
        log_warning("an agent cannot be told what has landed",
                    {{"repository", repository.settings().name}, {"cause", failure.what()}});
    }
}

}  // namespace

Responder with_landed_notice(Responder responder, RepositoryPtr repository, Pusher pusher, std::string branch) {
    responder.respond = [respond = std::move(responder.respond), repository = std::move(repository),
                         pusher = std::move(pusher), branch = std::move(branch)](Result<ApiAnswer> given) {
        // The answer may come on the writer's thread, or from a tool that still has the read set open.
        repository->continue_off_writer([=]() mutable {
            if (given && given->status < 300) {
                add_notice(*given, *repository, pusher, branch);
            }
            respond(std::move(given));
        });
    };
    return responder;
}

}  // namespace ft
