#include "gitd/forms/forms.hpp"

#include <fmt/core.h>

#include "gitd/forms/json_forms.hpp"
#include "notes/secrets.hpp"
#include "notes/text/encoding.hpp"

namespace ft {
namespace {

struct ErrorForm {
    unsigned status;
    std::string_view code;
};

ErrorForm form_of(ErrorKind kind) {
    constexpr std::array<ErrorForm, 10> forms{{{400, "bad-request"},
                                               {401, "unauthenticated"},
                                               {403, "forbidden"},
                                               {404, "not-found"},
                                               {409, "conflict"},
                                               {413, "too-large"},
                                               {415, "unsupported"},
                                               {503, "busy"},
                                               {503, "uncertain"},
                                               {500, "internal"}}};
    return forms.at(static_cast<std::size_t>(kind));
}

Json problem_json(const PathProblem& problem) {
    Json object;
    const Path path = mask_path(problem.path);
    object["path"] = to_utf8(path.str());
    if (object["path"] != path.str()) {
        object["pathBase64"] = to_base64(path.str());
    }
    object["code"] = name_of(problem.code);
    object["reason"] = problem.reason;
    if (!problem.symbol.empty()) {
        object["symbol"] = to_utf8(problem.symbol);
    }
    object["movedBy"] = to_json(problem.moved_by ? problem.moved_by->commit : Oid{});
    if (problem.moved_by && !problem.moved_by->diff.empty()) {
        object["diff"] = problem.moved_by->diff;
    }
    if (!problem.quote.empty()) {
        object["hunks"] = problem.quote;
    }
    return object;
}

void put_refusal(Json& object, const Refusal& refusal) {
    object["code"] = name_of(refusal.code);
    object["message"] = mask_secrets(refusal.message);
    object["hint"] = refusal.hint;
    object["next"] = name_of(refusal.next);
    object["paths"] = json_list(refusal.paths, problem_json);
    if (refusal.retry_after_seconds > 0) {
        object["retryAfterSeconds"] = refusal.retry_after_seconds;
    }
    if (refusal.run > 0) {
        object["run"] = std::to_string(refusal.run);
        object["log"] = refusal.log;
    }
    if (refusal.turn_seconds > 0) {
        object["turnSeconds"] = refusal.turn_seconds;
    }
}

Json review_json(const Review& review) {
    Json object{{"awaits", Review::awaits_names.at(static_cast<std::size_t>(review.awaits))}};
    Json& concerns = object["concerns"] = Json::array();
    for (const Concern& concern : review.question.concerns) {
        concerns.push_back({{"check", concern.check},
                            {"asks", name_of(concern.asked)},
                            {"path", concern.path.is_root() ? Json(nullptr) : Json(to_utf8(concern.path.str()))},
                            {"message", concern.sentence()},
                            {"lines", concern.quote},
                            {"deciders", concern.deciders}});
    }
    if (!review.earlier.empty()) {
        object["earlier"] = json_list(review.earlier, [](ProposalId id) { return to_string(id); });
    }
    for (const Decision& decision : review.decisions) {
        object["decisions"].push_back(Json::parse(encode_decision(decision)));
    }
    return object;
}

}  // namespace

Json to_json(Time time) {
    return to_iso8601(unix_seconds(time));
}

Json to_json(const Oid& id) {
    return id ? Json(id.hex()) : Json(nullptr);
}

Json to_json(const Outcome& outcome, const std::string& trunk) {
    Json object;
    object["status"] = name_of(outcome.status);
    object["proposal"] = id_or_null(outcome.proposal);
    if (outcome.commit_count > 0) {
        object["commitCount"] = outcome.commit_count;
    }
    if (outcome.follows != ProposalId::none && outcome.status == Status::held) {
        object["follows"] = to_string(outcome.follows);
    }
    for (const auto& [name, text] : {std::pair{"intent", &outcome.intent}, {"worker", &outcome.pusher.worker}}) {
        if (!text->empty()) {
            object[name] = *text;
        }
    }
    object["branch"] = outcome.branch.empty() ? trunk : outcome.branch;
    object["trunk"] = to_json(outcome.trunk);
    object["head"] = to_json(outcome.head);
    object["user"] = outcome.pusher.user;
    object["time"] = to_json(outcome.time);
    for (const LandedCommit& commit : outcome.commits) {
        object["commits"].push_back({{"from", commit.from.hex()}, {"to", commit.to.hex()}});
    }
    if (outcome.refusal) {
        put_refusal(object, *outcome.refusal);
    } else if (outcome.status == Status::queued) {
        object["next"] = name_of(Next::wait);
    }
    if (!outcome.subject.empty()) {
        object["subject"] = outcome.subject;
    }
    if (!outcome.topic.empty()) {
        object["topic"] = mask_secrets(outcome.topic);
    }
    if (!outcome.remarks.empty()) {
        object["remarks"] = outcome.remarks;
    }
    if (!outcome.review.decisions.empty()) {
        object["review"] = review_json(outcome.review);
    }
    return object;
}

std::string outcome_line(const Outcome& outcome, const std::string& trunk) {
    return to_json(outcome, trunk).dump(-1, ' ', true, Json::error_handler_t::replace);
}

std::string error_body(const Error& error) {
    const ErrorForm form = form_of(error.kind);
    return indented(
        {{"error",
          {{"code", form.code}, {"message", error.message}, {"hint", error.hint}, {"retryable", form.status == 503}}}});
}

unsigned status_of(ErrorKind kind) {
    return form_of(kind).status;
}

FeedItem feed_item(const Event& event) {
    return {event.id, name_of(event.kind), event.time, one_line(to_json(event))};
}

FeedItem missed_item(std::uint64_t after, std::uint64_t count, Time now) {
    FeedItem item{after + count, "events.missed", now, {}};
    Json object;
    object["id"] = std::to_string(item.id);
    object["type"] = item.type;
    object["time"] = to_json(now);
    object["text"] = fmt::format("events {} to {} have expired", after + 1, item.id);
    object["missed"] = count;
    item.json = one_line(object);
    return item;
}

std::string webhook_body(const FeedItem& item, const std::string& repository) {
    return fmt::format(R"({{"type":"{}","timestamp":{},"repository":{},"data":{}}})", item.type,
                       one_line(to_json(item.time)), one_line(repository), item.json);
}

}  // namespace ft
