#include "lanes/review/comments.hpp"

#include <fmt/core.h>

#include "ft/text.hpp"
#include "lanes/ledger/notices.hpp"
#include "notes/text/encoding.hpp"

namespace ft {
namespace {

constexpr std::size_t thread_comments_max = 1'000;
constexpr std::size_t announced_comment_bytes_max = 200;

std::string comment_key(const Outcome& outcome, std::uint64_t id) {
    return key_of(outcome.thread()) + codec::sortable(id);
}

void tell_of(const Comment& comment, const Pusher& to, Ledger& ledger) {
    const bool is_own = to.role >= Role::member ? to.user == comment.by.user && comment.by.role >= Role::member
                                                : to.id == comment.by.id;
    const std::string place =
        comment.path.is_root()
            ? ""
            : fmt::format(" on {}{}", comment.path.str(), comment.line > 0 ? fmt::format(":{}", comment.line) : "");
    if (!is_own) {
        notify(ledger, to,
               {Notice::Kind::commented, comment.proposal, comment.by.user,
                fmt::format("{}{}: {}", comment.by.user, place, comment.text), comment.time});
    }
}

}  // namespace

std::vector<Comment> comments_on(const Outcome& outcome, const Ledger& ledger) {
    const std::string thread = key_of(outcome.thread());
    std::vector<Comment> comments;
    ledger.scan(Table::comments, thread, [&](std::string_view key, std::string_view value) {
        if (key.starts_with(thread)) {
            comments.push_back(codec::decode<Comment>(value));
        }
        return key.starts_with(thread);
    });
    std::erase_if(comments, [&](const Comment& comment) { return comment.proposal > outcome.proposal; });
    return comments;
}

Result<Comment> add_comment(Cycle& cycle, const Outcome& outcome, Comment comment) {
    Ledger& ledger = cycle.ledger();
    const auto answered = comment.reply_to > 0
                              ? ledger.get<Comment>(Table::comments, comment_key(outcome, comment.reply_to))
                              : std::nullopt;
    if (comment.reply_to > 0 && !answered) {
        return fail(ErrorKind::invalid, "this proposal has no such comment to reply to",
                    "git ft review show lists them");
    }
    if (comments_on(outcome, ledger).size() >= thread_comments_max) {
        return fail(ErrorKind::too_large, fmt::format("a proposal takes at most {} comments", thread_comments_max),
                    "decide on it, or propose the work anew");
    }
    if (answered) {
        comment.path = answered->path;
        comment.line = answered->line;
    }
    comment.id = ++ledger.head.comments;
    comment.proposal = outcome.proposal;
    comment.time = cycle.time();
    ledger.put(Table::comments, comment_key(outcome, comment.id), comment);
    cycle.announce({.kind = Event::Kind::proposal_commented,
                    .user = comment.by.user,
                    .text = clip(cut(comment.text, '\n').first, announced_comment_bytes_max),
                    .proposal = outcome.proposal});
    tell_of(comment, outcome.pusher, ledger);
    if (answered && answered->by.user != outcome.pusher.user) {
        tell_of(comment, answered->by, ledger);
    }
    return comment;
}

}  // namespace ft
