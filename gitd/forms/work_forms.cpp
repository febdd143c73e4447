#include "gitd/forms/json_forms.hpp"

namespace ft {
namespace {

Json ids_json(const std::vector<IntentId>& ids) {
    return json_list(ids, [](IntentId id) { return to_string(id); });
}

Json paths_json(const std::vector<Path>& paths) {
    return json_list(paths, [](const Path& path) { return path.is_root() ? "." : path.str(); });
}

Json claim_json(const Claim& claim) {
    Json object{{"resource", claim.resource},
                {"action", Claim::action_names.at(static_cast<std::size_t>(claim.action))}};
    if (!claim.shape.empty()) {
        object["shape"] = claim.shape;
    }
    return object;
}

Json lease_json(const IntentView& view) {
    if (view.intent.state != Intent::State::taken) {
        return nullptr;
    }
    return {{"user", view.intent.holder.user},
            {"pusher", view.intent.holder.id},
            {"fades", view.lease_fades ? to_json(*view.lease_fades) : Json()}};
}

void put_place_in_request(Json& object, const Intent& intent) {
    for (const auto& [key, id] : {std::pair{"request", to_string(intent.request)},
                                  {"contest", to_string(intent.contest)},
                                  {"attemptAt", to_string(intent.attempt_at)},
                                  {"lostTo", to_string(intent.lost_to)}}) {
        if (id != "0") {
            object[key] = id;
        }
    }
    if (intent.is_live() && intent.spec.waits_for != IntentSpec::Wait::nothing) {
        object["waitsFor"] = intent.spec.waits_for == IntentSpec::Wait::answer ? "answer" : "budget";
    }
    if (intent.failures > 0) {
        object["failures"] = intent.failures;
    }
}

}  // namespace

Json to_json(const Spend& spend) {
    return {{"tokens", spend.tokens}, {"costMicros", spend.cost_micros}};
}

Json to_json(const Event& event) {
    Json object;
    const auto put_if = [&](bool applies, const char* key, std::string_view value) {
        if (applies) {
            object[key] = value;
        }
    };
    object["id"] = std::to_string(event.id);
    object["type"] = name_of(event.kind);
    object["time"] = to_json(event.time);
    object["text"] = event.text;
    put_if(!event.user.empty(), "user", event.user);
    put_if(event.proposal != ProposalId::none, "proposal", to_string(event.proposal));
    put_if(event.intent != IntentId::none, "intent", to_string(event.intent));
    put_if(event.other != IntentId::none, "other", to_string(event.other));
    put_if(!event.holder.empty(), "holder", event.holder);
    put_if(static_cast<bool>(event.commit), "commit", event.commit.hex());
    put_if(event.code.has_value(), "code", name_of(event.code.value_or(Code::busy)));
    put_if(event.request != RequestId::none, "request", to_string(event.request));
    put_if(!event.lane.empty(), "lane", event.lane);
    put_if(!event.branch.empty(), "branch", event.branch);
    if (!event.ref.empty()) {
        object["ref"] = event.ref;
        object["old"] = to_json(event.old);
        object["new"] = to_json(event.commit);
    }
    if (event.kind == Event::Kind::proposal_landed) {
        object["waitedMs"] = event.waited_ms;
    }
    if (!event.paths.empty()) {
        object["paths"] = paths_json(event.paths);
    }
    return object;
}

Json to_json(const RecentLanding& landing) {
    Json object;
    object["commit"] = to_json(landing.last_change.commit);
    object["paths"] = paths_json(landing.paths);
    object["subject"] = landing.last_change.subject;
    object["user"] = landing.last_change.user;
    object["time"] = to_json(landing.last_change.time);
    if (const auto& intent = landing.intent) {
        object["intent"] = text_or_null(intent->id);
        object["title"] = intent->title;
        object["why"] = intent->why;
    }
    return object;
}

Json to_json(const IntentView& view) {
    const Intent& intent = view.intent;
    Json object;
    object["id"] = to_string(intent.id);
    object["kind"] = Intent::kind_names.at(static_cast<std::size_t>(intent.kind));
    object["state"] = name_of(intent.state);
    object["title"] = intent.spec.title;
    object["why"] = intent.spec.why;
    object["paths"] = intent.spec.paths;
    object["priority"] = intent.spec.priority;
    object["after"] = ids_json(intent.spec.after);
    object["claims"] = json_list(intent.spec.claims, claim_json);
    object["conflictsWith"] = ids_json(view.conflicts_with);
    object["createdBy"] = intent.creator.user;
    object["created"] = to_json(intent.created);
    object["updated"] = to_json(intent.updated);
    object["lease"] = lease_json(view);
    object["notices"] = json_list(intent.notices);
    if (!intent.spec.branch.empty()) {
        object["branch"] = intent.spec.branch;
    }
    if (!intent.reason.empty()) {
        object["reason"] = intent.reason;
    }
    if (intent.state == Intent::State::landed) {
        object["proposal"] = to_string(intent.proposal);
        object["commit"] = to_json(intent.commit);
    }
    put_place_in_request(object, intent);
    if (view.duplicate) {
        object["duplicate"] = true;
    }
    return object;
}

}  // namespace ft
