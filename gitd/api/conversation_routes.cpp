// Comments on proposals, and the inbox.

#include <ranges>

#include <fmt/core.h>

#include "gitd/api/call.hpp"
#include "gitd/host/proposal_commands.hpp"
#include "hooks/screen/trunk_policy.hpp"
#include "lanes/ledger/notices.hpp"
#include "lanes/review/deciders.hpp"
#include "notes/secrets.hpp"
#include "notes/text/encoding.hpp"

namespace ft {
namespace {

constexpr std::size_t comment_bytes_max = 16'384;
constexpr std::uint64_t comment_line_max = 1'000'000'000;
constexpr std::size_t inbox_waiting_max = 200;
constexpr std::size_t inbox_comments_max = 20;

Json comment_json(const Comment& comment) {
    return {{"id", std::to_string(comment.id)},
            {"proposal", to_string(comment.proposal)},
            {"user", comment.by.user},
            {"time", to_json(comment.time)},
            {"text", comment.text},
            {"path", text_or_null(to_utf8(comment.path.str()))},
            {"line", comment.line > 0 ? Json(comment.line) : Json()},
            {"replyTo", comment.reply_to > 0 ? Json(std::to_string(comment.reply_to)) : Json()}};
}

std::uint64_t number_in(const Body& body, const char* name) {
    const auto number = parse_number<std::uint64_t>(body.text(name).value_or("0"));
    if (!number) {
        invalid(fmt::format("\"{}\" is not an id", name), "give it as the list has it");
    }
    return *number;
}

ApiAnswer post_comment(const Call& call, Repository& repository) {
    const Body body = call.body({"text", "path", "line", "replyTo"});
    const std::string text(trim(body.required_text("text")));
    if (text.empty() || text.size() > comment_bytes_max || text.contains('\0')) {
        invalid(text.empty() ? "the comment is empty"
                             : fmt::format("a comment must be text within {} bytes", comment_bytes_max),
                text.empty() ? "write something" : "shorten it");
    }
    const Comment comment{.by = call.caller().pusher,
                          .text = mask_secrets(text),
                          .path = typed_path(body.text("path").value_or(".")),
                          .line = body.count("line", comment_line_max).value_or(0),
                          .reply_to = number_in(body, "replyTo")};
    if (comment.line > 0 && comment.path.is_root()) {
        invalid("a comment on a line needs the file", "give the path too");
    }
    return answer(comment_json(or_fail(comment_on_proposal(repository, find_outcome(call, repository), comment))), 201);
}

ApiAnswer list_comments(const Call& call, Repository& repository) {
    return answer({{"items", json_list(comments_on(find_outcome(call, repository), repository.ledger()), comment_json)},
                   {"next", nullptr}});
}

Json waiting_json(std::string_view kind, const Outcome& held) {
    return {{"kind", kind},
            {"proposal", to_string(held.proposal)},
            {"subject", held.subject},
            {"user", held.pusher.user},
            {"time", to_json(held.time)},
            {"text", held.refusal.value().message}};
}

/// What waits for the caller: others' changes to review, and their own to amend. Oldest first.
Json waiting_for(const Call& call, Repository& repository) {
    const Pusher& me = call.caller().pusher;
    const Reviewer reviewer = reviewer_of(call, repository);
    const bool allows_self_approval = repository.policy_at(repository.head().tree)->allows_self_approval();
    std::vector<Outcome> waiting;
    scan_live_outcomes(repository, {}, [&](const Outcome& outcome) {
        const bool is_own = me.role >= Role::member ? outcome.pusher.user == me.user : outcome.pusher.id == me.id;
        if (outcome.review.awaits == Review::Awaits::author
                ? is_own
                : me.role >= Role::member && waits_for(reviewer, outcome, allows_self_approval)) {
            waiting.push_back(outcome);
        }
        return waiting.size() < inbox_waiting_max;
    });
    Json items = Json::array();
    for (const Outcome& held : waiting | std::views::reverse) {
        const bool is_to_amend = held.review.awaits == Review::Awaits::author;
        Json& item = items.emplace_back(waiting_json(is_to_amend ? "changes-requested" : "review", held));
        if (is_to_amend) {
            const std::vector<Comment> comments = comments_on(held, repository.ledger());
            item["comments"] =
                json_list(std::span(comments).last(std::min(comments.size(), inbox_comments_max)), comment_json);
        }
    }
    return items;
}

ApiAnswer show_inbox(const Call& call, Repository& repository) {
    Json items = waiting_for(call, repository);
    const Ledger ledger = repository.ledger();
    const std::vector<Notice> notices = unread_notices(ledger, call.caller().pusher);
    for (const Notice& notice : notices) {
        items.push_back({{"kind", Notice::kind_names.at(static_cast<std::size_t>(notice.kind))},
                         {"id", std::to_string(notice.id)},
                         {"proposal", to_string(notice.proposal)},
                         {"subject", ledger.outcome(notice.proposal).value_or(Outcome{}).subject},
                         {"user", text_or_null(notice.by)},
                         {"time", to_json(notice.time)},
                         {"text", to_utf8(notice.text)}});
    }
    return answer({{"items", items},
                   {"next", nullptr},
                   {"lastNotice", notices.empty() ? Json() : Json(std::to_string(notices.back().id))}});
}

ApiAnswer mark_read(const Call& call, Repository& repository) {
    or_fail(read_notices(repository, call.caller().pusher, number_in(call.body({"upTo"}), "upTo")));
    return show_inbox(call, repository);
}

}  // namespace

std::vector<Route> conversation_routes() {
    return {
        {"GET", "repos/*/proposals/*/comments", permit::not_public("proposals"), Need::leader_read, list_comments},
        {"POST", "repos/*/proposals/*/comments", permit::in_repository(Role::agent), Need::leader_write, post_comment},
        {"GET", "repos/*/inbox", permit::not_public("proposals"), Need::leader_read, show_inbox},
        {"POST", "repos/*/inbox/read", permit::not_public("proposals"), Need::leader_write, mark_read},
    };
}

}  // namespace ft
