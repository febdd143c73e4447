#include "gitd/client/api/conversation.hpp"

#include <fmt/core.h>

#include "gitd/client/terminal.hpp"
#include "notes/json.hpp"

namespace ft::client {

void say_comments(const std::vector<Json>& comments, std::string_view indent) {
    for (const Json& comment : comments) {
        const std::string place =
            json_text(comment, "path") + (json_has(comment, "line") ? ':' + json_text(comment, "line") : "");
        say(fmt::format("{}comment {} by {}{}{}", indent, json_text(comment, "id"), json_text(comment, "user"),
                        place.empty() ? "" : " on " + place,
                        json_has(comment, "replyTo") ? ", in reply to " + json_text(comment, "replyTo") : ""));
        say_lines(json_text(comment, "text"), std::string(indent) + "    ");
    }
}

std::vector<Json> take_inbox(const Server& server) {
    const Json inbox = server.try_call("GET", server.in_repository("/inbox")).value_or(Json{});
    if (json_has(inbox, "lastNotice")) {
        // If this fails, they are shown once more.
        std::ignore = server.try_call("POST", server.in_repository("/inbox/read"),
                                      Json::object({{"upTo", json_text(inbox, "lastNotice")}}));
    }
    return json_items(inbox, "items");
}

void say_inbox_item(const Json& item) {
    const std::string kind = json_text(item, "kind");
    const std::string subject = json_text(item, "subject");
    say(fmt::format("proposal {}{}: {}", json_text(item, "proposal"), subject.empty() ? "" : " \"" + subject + '"',
                    kind == "review"              ? "waits for your review"
                    : kind == "changes-requested" ? "waits for your changes"
                                                  : kind));
    say_lines(json_text(item, "text"), "  ");
    say_comments(json_items(item, "comments"), "  ");
}

}  // namespace ft::client
