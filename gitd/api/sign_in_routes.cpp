// How a browser gets its session.

#include "gitd/api/call.hpp"
#include "gitd/auth/provider.hpp"
#include "gitd/os/log.hpp"

namespace ft {
namespace {

const Provider& provider_of(const Call& call) {
    if (call.services.provider == nullptr) {
        throw CallFailed{{ErrorKind::conflict, "this server has no provider to sign in through",
                          "sign in with a token, or have the operator add [oidc] to its config"}};
    }
    return *call.services.provider;
}

ApiAnswer session_answer(const IssuedToken& session) {
    const Credential& made = session.credential;
    log_info("signed in", {{"subject", made.id}, {"by", made.user}});
    return answer({{"user", made.user}, {"token", session.token}, {"expires", to_json(made.expires.value())}}, 201);
}

ApiAnswer show_provider(const Call& call) {
    const Provider* provider = call.services.provider;
    return answer({{"provider", provider != nullptr ? Json(provider->label()) : Json()}});
}

ApiAnswer start(const Call& call) {
    const Provider::Start begun = or_fail(provider_of(call).start());
    return answer({{"url", begun.url}, {"ticket", begun.ticket}, {"returnUrl", provider_of(call).return_url()}});
}

ApiAnswer finish(const Call& call) {
    const Body body = call.body({"ticket", "code", "state"});
    auto person =
        provider_of(call).finish(body.required_text("ticket"), body.required_text("code"), body.required_text("state"));
    const auto session = person ? call.catalog.accounts().sign_in(*person) : pass_on(person);
    if (person) {
        // Their role may have fallen.
        call.catalog.drop_revoked();
    }
    if (!session) {
        log_info("a sign-in was refused", {{"cause", session.error().message}});
    }
    return session_answer(or_fail(session));
}

ApiAnswer sign_in_with_token(const Call& call) {
    return session_answer(or_fail(call.catalog.accounts().narrow_token(
        call.caller(), {.lifetime = session_lifetime, .label = "web view", .is_session = true})));
}

}  // namespace

std::vector<Route> sign_in_routes() {
    return {
        {"GET", "sign-in", permit::anyone, Need::nothing, show_provider},
        {"POST", "sign-in/start", permit::anyone, Need::nothing, start},
        {"POST", "sign-in/finish", permit::anyone, Need::leader_write, finish},
        {"POST", "sign-in/token", permit::signed_in(), Need::leader_write, sign_in_with_token},
    };
}

}  // namespace ft
