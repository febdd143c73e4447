#include "gitd/mcp/review_tool.hpp"

#include "notes/text/encoding.hpp"

namespace ft {
namespace {

// As much as a page of `read`.
constexpr std::size_t review_diff_bytes_max = 16 * kibibyte;

void show_proposal(const ToolCall& call, const std::string& proposal) {
    const auto get = [&](const char* part) {
        return Json::parse(or_fail(call.api.call(call.request("GET", {"proposals", proposal, part}))).body);
    };
    Json shown = get("review");
    for (Json* part : {&shown, shown.contains("since") ? &shown["since"] : nullptr}) {
        if (part != nullptr && part->value("diff", "").size() > review_diff_bytes_max) {
            part->update({{"diff", clip(part->value("diff", ""), review_diff_bytes_max)},
                          {"omitted", "the diff is longer than a page"}});
        }
    }
    shown["comments"] = get("comments")["items"];
    call.reply(shown);
}

}  // namespace

void review_tool(const ToolCall& call) {
    const Body body = call.body({"proposal", "action", "text", "path", "line", "replyTo", "head", "version"});
    const std::string proposal = body.required_text("proposal");
    const std::string action = body.text("action").value_or(body.has("text") ? "comment" : "show");
    Json rest = Json::parse(call.arguments);
    rest.erase("proposal");
    rest.erase("action");
    if (action == "show") {
        show_proposal(call, proposal);
    } else if (action == "comment") {
        call.api.serve(call.request("POST", {"proposals", proposal, "comments"}, one_line(rest)), call.responder);
    } else if (action == "approve" || action == "request-changes") {
        rest["reason"] = body.text("text").value_or("");
        rest.erase("text");
        call.api.serve(call.request("POST", {"proposals", proposal, action}, one_line(rest)), call.responder);
    } else {
        invalid("there is no such action", "give show, comment, approve or request-changes");
    }
}

}  // namespace ft
