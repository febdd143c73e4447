#include <fmt/core.h>

#include "gitd/api/call.hpp"
#include "gitd/host/intent_commands.hpp"
#include "gitd/os/log.hpp"
#include "notes/excerpt.hpp"
#include "notes/text/encoding.hpp"

namespace ft {
namespace {

using Verb = IntentCall::Verb;

constexpr std::chrono::seconds wait_max{3600};
constexpr std::size_t intent_reason_bytes_max = 4 * kibibyte;
// A page for a rare state ends after looking at this many, with a cursor to go on from.
constexpr std::size_t scanned_intents_max = 50'000;

Claim claim_in(const Body& body) {
    const auto action =
        enum_or_invalid<Claim::Action>(Claim::action_names, body.required_text("action"),
                                       "that is not a claim's action", "the actions are add, modify and remove");
    return {body.required_text("resource"), action, body.text("shape").value_or("")};
}

IntentSpecEdit spec_in(const Body& body) {
    IntentSpecEdit spec = spec_without_order_in(body);
    if (const auto after = body.texts("after")) {
        std::ranges::transform(*after, std::back_inserter(spec.after.emplace()), [](const std::string& text) {
            if (parse_intent_id(text) == IntentId::none) {
                invalid(fmt::format("\"{}\" in \"after\" is not an intent's id", clip(text, 16)),
                        "give the id that declaring it answered with");
            }
            return parse_intent_id(text);
        });
    }
    return spec;
}

ApiAnswer present(Repository& repository, const IntentView& view, Verb verb) {
    Json object = to_json(view);
    if (verb == Verb::take) {
        Json& recent = object["recent"] = Json::array();
        try {
            const Ledger ledger = repository.ledger_of(view.intent.spec.branch).value_or(repository.ledger());
            recent = json_list(recent_landings(paths_of(view.intent.spec), ledger, repository.store()));
        } catch (const Fault& fault) {
            // The lease is durable, so its holder has to hear of it.
            log_error("history cannot be read", {{"repository", repository.settings().name}, {"cause", fault.what()}});
        }
    }
    return answer(object, verb == Verb::declare && !view.duplicate ? 201 : 200);
}

/// Builds the answer on another thread, so that JSON and the search of history do not hold up the writer.
IntentCallback reply_to(const Responder& responder, Repository& repository, Verb verb) {
    return [respond = responder.respond, waited = &repository, verb](Result<std::optional<IntentView>> given) {
        waited->continue_off_writer(
            [respond, repository = waited->shared_from_this(), verb, given = std::move(given)]() mutable {
                if (!given) {
                    respond(pass_on(given));
                    return;
                }
                const std::optional<IntentView>& view = *given;
                respond(view ? present(*repository, *view, verb) : ApiAnswer{204, {}, {}});
            });
    };
}

template <Verb Asked>
void start_verb(const Call& call, Repository& repository, const Responder& responder) {
    IntentCall asked{Asked, call.caller().pusher};
    if constexpr (Asked == Verb::declare) {
        const Body body = call.body({"title", "why", "paths", "priority", "after", "claims", "branch", "force"});
        asked.spec = spec_in(body);
        asked.spec.branch = repository.branch_named(body.text("branch").value_or(""));
        asked.force = body.flag("force").value_or(false);
    } else if constexpr (Asked == Verb::edit) {
        asked.spec = spec_in(call.body({"title", "why", "paths", "priority", "after", "claims"}));
    } else if constexpr (Asked == Verb::take || Asked == Verb::renew) {
        std::ignore = call.body({});
    } else {
        asked.reason = masked_excerpt(call.body({"reason"}).text("reason").value_or(""), intent_reason_bytes_max);
    }
    asked.id = Asked == Verb::declare ? IntentId::none : parse_intent_id(call.parts.at(1));
    call_intent(repository, std::move(asked), reply_to(responder, repository, Asked));
}

Wanted wanted_in(const Body& body) {
    const auto only = body.text("only");
    if (only && only != "plans" && only != "changes") {
        invalid(R"("only" must be "plans" or "changes")", "correct it, or leave it out for both");
    }
    return !only ? Wanted::any : only == "plans" ? Wanted::plans : Wanted::changes;
}

void start_take(const Call& call, Repository& repository, const Responder& responder) {
    const Body body = call.body({"wait", "only"});
    const auto wait = body.seconds("wait", wait_max).value_or(std::chrono::milliseconds(0));
    const bool waits = wait.count() > 0;
    const std::uint64_t number =
        take_best_intent(repository, call.caller().pusher, wanted_in(body), waits ? repository.now() + wait : Time{},
                         reply_to(responder, repository, Verb::take));
    if (waits && responder.on_hang_up) {
        responder.on_hang_up([number, weak = repository.weak_from_this()] {
            if (const RepositoryPtr waited = weak.lock()) {
                cancel_take(*waited, number);
            }
        });
    }
}

ApiAnswer show_intent(const Call& call) {
    const auto views = intent_views(*call.repository(), {parse_intent_id(call.parts.at(1))});
    if (views.empty()) {
        throw CallFailed{no_such_intent().error()};
    }
    return answer(to_json(views.front()));
}

/// Empty if the query names none.
std::set<Intent::State> states_in_query(const Call& call) {
    const std::string names = call.query("state");
    std::set<Intent::State> states;
    for (const std::string_view name : split(names, ',')) {
        states.insert(
            enum_or_invalid<Intent::State>(Intent::state_names, name, "that is not an intent's state",
                                           "the states are blocked, open, taken, landed, escalated and withdrawn"));
    }
    return states;
}

struct Page {
    std::vector<IntentId> ids;
    IntentId next = IntentId::none;
};

Page page_of_live(Repository& repository, const std::set<Intent::State>& states, IntentId after, std::size_t size) {
    Page page{live_intent_ids(repository, states, after, size + 1)};
    if (page.ids.size() > size) {
        page.ids.resize(size);
        page.next = page.ids.back();
    }
    return page;
}

Page page_of_stored(const Ledger& ledger, const std::set<Intent::State>& states, IntentId after, std::size_t size) {
    Page page;
    std::size_t scanned = 0;
    ledger.scan(Table::intents, key_of(after) + '\0', [&](std::string_view /*key*/, std::string_view value) {
        const auto intent = codec::decode<Intent>(value);
        const bool wanted = states.empty() || states.contains(intent.state);
        if ((wanted && page.ids.size() == size) || ++scanned > scanned_intents_max) {
            page.next = after;
            return false;
        }
        if (wanted) {
            page.ids.push_back(intent.id);
        }
        after = intent.id;
        return true;
    });
    return page;
}

/// From the one before `before`, or the newest, downwards.
Page page_of_newest(const Ledger& ledger, const std::set<Intent::State>& states, IntentId before, std::size_t size) {
    Page page;
    std::uint64_t id = std::min(static_cast<std::uint64_t>(before) - 1, ledger.head.intents);
    for (std::size_t scanned = 0; id > 0 && page.ids.size() < size && scanned < scanned_intents_max / 10;
         --id, ++scanned) {
        const auto intent = ledger.get<Intent>(Table::intents, key_of(IntentId{id}));
        if (intent && (states.empty() || states.contains(intent->state))) {
            page.ids.push_back(intent->id);
        }
    }
    page.next = id > 0 ? IntentId{id + 1} : IntentId::none;
    return page;
}

ApiAnswer list_intents(const Call& call, Repository& repository) {
    const std::set<Intent::State> states = states_in_query(call);
    const IntentId after{call.cursor().value_or(0)};
    const std::size_t size = call.page_size();
    const std::string order = call.query("order");
    if (!order.empty() && order != "newest" && order != "oldest") {
        invalid("that is not an order", "the orders are oldest and newest");
    }
    const Page page =
        order == "newest" ? page_of_newest(repository.ledger(), states, after, size)
        : states.empty() || states.contains(Intent::State::landed) || states.contains(Intent::State::withdrawn)
            ? page_of_stored(repository.ledger(), states, after, size)
            : page_of_live(repository, states, after, size);
    Json items = Json::array();
    for (const IntentView& view : intent_views(repository, page.ids)) {
        // The intent may have changed its state since its id was listed.
        if (states.empty() || states.contains(view.intent.state)) {
            items.push_back(to_json(view));
        }
    }
    return answer({{"items", items}, {"next", id_or_null(page.next)}});
}

}  // namespace

IntentSpecEdit spec_without_order_in(const Body& body) {
    IntentSpecEdit spec{
        body.text("title"), body.text("why"), body.texts("paths"), body.count("priority", priority_max, 0), {}, {}};
    if (const auto claims = body.objects("claims", {"resource", "action", "shape"})) {
        std::ranges::transform(*claims, std::back_inserter(spec.claims.emplace()), claim_in);
    }
    return spec;
}

std::vector<Route> intent_routes() {
    constexpr Permit agent = permit::in_repository(Role::agent);
    return {
        {"POST", "repos/*/intents", agent, Need::leader_write, start_verb<Verb::declare>},
        {"GET", "repos/*/intents", permit::in_repository(Role::viewer), Need::leader_read, list_intents},
        {"POST", "repos/*/intents/take", agent, Need::leader_write, start_take},
        {"GET", "repos/*/intents/*", permit::in_repository(Role::viewer), Need::leader_read, show_intent},
        {"PATCH", "repos/*/intents/*", agent, Need::leader_write, start_verb<Verb::edit>},
        {"POST", "repos/*/intents/*/take", agent, Need::leader_write, start_verb<Verb::take>},
        {"POST", "repos/*/intents/*/renew", agent, Need::leader_write, start_verb<Verb::renew>},
        {"POST", "repos/*/intents/*/release", agent, Need::leader_write, start_verb<Verb::release>},
        {"POST", "repos/*/intents/*/escalate", agent, Need::leader_write, start_verb<Verb::escalate>},
        {"POST", "repos/*/intents/*/reopen", agent, Need::leader_write, start_verb<Verb::reopen>},
        {"POST", "repos/*/intents/*/withdraw", agent, Need::leader_write, start_verb<Verb::withdraw>},
    };
}

}  // namespace ft
