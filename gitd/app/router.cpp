#include "gitd/app/router.hpp"

#include <fmt/core.h>

#include "gitd/app/monitoring.hpp"
#include "gitd/app/request_needs.hpp"
#include "gitd/auth/lfs_grant.hpp"
#include "gitd/forms/forms.hpp"
#include "gitd/http/url.hpp"
#include "gitd/os/connection_shares.hpp"
#include "gitd/web/pages.hpp"
#include "gitd/wire/pkt_line.hpp"
#include "notes/text/encoding.hpp"

namespace ft {
namespace {

constexpr std::string_view text_type = "text/plain; charset=utf-8";
constexpr std::string_view json_type = "application/json";
// No call needs more, and JSON takes many times its size once parsed.
constexpr std::uint64_t api_body_bytes_max = mebibyte;

HttpHead head_for(const Error& error, std::string_view content_type) {
    const unsigned status = status_of(error.kind);
    // Git asks for credentials only when a 401 says how to give them.
    return {status, std::string(content_type),
            status == 401   ? "WWW-Authenticate: Basic realm=\"FastTrunk\"\r\n"
            : status == 503 ? "Retry-After: 1\r\n"
                            : ""};
}

/// Git shows a plain text body after `remote:`.
void send_text_error(HttpReply& reply, const Error& error) {
    reply.send(head_for(error, text_type),
               printable(error.message) + (error.hint.empty() ? "" : "\nhint: " + error.hint) + '\n');
}

void send_json_error(HttpReply& reply, const Error& error) {
    reply.send(head_for(error, json_type), error_body(error));
}

void send_answer(HttpReply& reply, ApiAnswer answer) {
    reply.send({answer.status, answer.content_type, answer.allow.empty() ? "" : "Allow: " + answer.allow + "\r\n"},
               std::move(answer.body));
}

Responder responder_for(const std::shared_ptr<HttpReply>& reply) {
    return {[reply](Result<ApiAnswer> answer) {
                answer ? send_answer(*reply, std::move(*answer)) : send_json_error(*reply, answer.error());
            },
            [reply](std::function<void()> task) { reply->on_hang_up(std::move(task)); }};
}

/// The leader learns of the token only its scheme, and gets the body inflated.
HttpRequest as_forwarded(HttpRequest request) {
    std::erase_if(request.headers, [](const HttpHeader& header) { return header.name == "content-encoding"; });
    for (auto& [name, value] : request.headers) {
        value = name == "authorization" ? std::string(cut(value, ' ').first) : value;
    }
    return request;
}

void send_advertisement(HttpReply& reply, std::string_view service, Protocol protocol, std::string_view refs) {
    std::string body;
    if (protocol == Protocol::v0) {
        put_packet(body, fmt::format("# service={}\n", service));
        body += flush_packet;
    }
    reply.send({200, fmt::format("application/x-{}-advertisement", service), {}}, std::move(body.append(refs)));
}

/// Git sends its token only after a 401, which nothing else in a public repository gives.
bool needs_token(const Fetch& fetch) {
    if (fetch.caller || fetch.protocol != Protocol::v2) {
        return false;
    }
    const auto request = parse_fetch_request(fetch.request);
    return request && asks_for_held(*fetch.repository, *request);
}

/// A browser that has been given a token for Basic sends it along with any other site's form, even one on another port
/// of the same host. Over plain HTTP it tells where the request is from only by `Origin`.
bool is_from_another_site(const HttpRequest& request) {
    const std::string_view site = request.header("sec-fetch-site");
    const std::string_view origin = request.header("origin");
    if (!site.empty()) {
        return site == "cross-site" || site == "same-site";
    }
    return !origin.empty() && !equal_ignoring_case(cut(request.header("authorization"), ' ').first, "bearer") &&
           !origin.ends_with(fmt::format("://{}", request.header("host")));
}

void send_metrics(HttpReply& reply, const Catalog& catalog, const std::optional<Caller>& caller) {
    try {
        auto page = metrics_page(catalog, caller);
        page ? reply.send({200, "text/plain; version=0.0.4; charset=utf-8", {}}, std::move(*page))
             : send_text_error(reply, page.error());
    } catch (const std::exception& failure) {
        send_text_error(reply, {ErrorKind::internal, failure.what(), {}});
    }
}

}  // namespace

std::unique_ptr<Input> Router::operator()(const HttpRequest& request, const std::shared_ptr<HttpReply>& reply) const {
    const bool is_api = request.path.starts_with(api_prefix);
    const bool is_mcp = request.path == "/mcp";
    const bool is_lfs = !is_api && GitPath(request.path).is_lfs();
    const BodyFailed failed = [reply, is_api, is_mcp, is_lfs](const Error& error) {
        is_lfs   ? LfsEndpoint::refuse(*reply, error)
        : is_mcp ? McpEndpoint::refuse(*reply, error)
        : is_api ? send_json_error(*reply, error)
                 : send_text_error(*reply, error);
    };
    const std::string encoding = ascii_lower(request.header("content-encoding"));
    const bool is_gzip = encoding == "gzip" || encoding == "x-gzip";
    if (!is_gzip && !encoding.empty() && encoding != "identity") {
        failed({ErrorKind::unsupported, "the only content encoding is gzip", "send the body as it is"});
        return nullptr;
    }
    Handled handled = request.lag && is_stopped_by(*request.lag, need_of(request, *api_))
                          ? std::unexpected(request.lag->cause)
                      : is_api                         ? route_api(request, reply)
                      : is_mcp                         ? route_mcp(request, reply)
                      : is_lfs                         ? route_lfs(request, reply)
                      : GitPath(request.path).is_git() ? route_git(request, reply)
                                                       : route_other(request, reply);
    if (!handled) {
        // A node that lags may merely not know the token or the repository yet.
        failed(request.lag && !request.header("authorization").empty() ? request.lag->cause : handled.error());
        return nullptr;
    }
    return *handled && is_gzip ? gunzipped(std::move(*handled), failed) : std::move(*handled);
}

void Router::catch_up(const HttpRequest& request, CaughtUp then) const {
    const Need need = need_of(request, *api_);
    const bool goes_on = need == Need::nothing || (need == Need::token && authenticate(request).has_value()) ||
                         (need == Need::push && peers_->is_sure_to_lead());
    goes_on ? then(std::nullopt) : peers_->catch_up(std::move(then));
}

std::unique_ptr<Input> Router::serve_forwarded(const ForwardedRequest& forwarded,
                                               const std::shared_ptr<HttpReply>& reply) const {
    Router trusting = *this;
    trusting.forwarded_ = &forwarded;
    return trusting(forwarded.http, reply);
}

Router::TakeBody Router::at_leader(const HttpRequest& request, const std::optional<Caller>& caller,
                                   const std::shared_ptr<HttpReply>& reply, TakeBody here, BodyFailed failed) const {
    const bool may_forward = peers_ != nullptr && forwarded_ == nullptr && !request.lag;
    const Need need = may_forward ? need_of(request, *api_) : Need::nothing;
    if (need != Need::leader_read && need != Need::kept_file && need != Need::leader_write) {
        return here;
    }
    Forwarding forwarding{
        .request = {as_forwarded(request), caller}, .output = reply, .reply = reply, .failed = std::move(failed)};
    if (need != Need::leader_write) {
        forwarding.kind = Forwarding::Kind::read;
        forwarding.failed = [here](const Error& /*error*/) { here({}); };
    }
    return [catalog = catalog_, peers = peers_, forwarding = std::move(forwarding),
            here = std::move(here)](std::string body) mutable {
        if (catalog->database().leads()) {
            here(std::move(body));
            return;
        }
        forwarding.body = std::move(body);
        peers->pass(std::move(forwarding));
    };
}

Result<std::optional<Caller>> Router::authenticate(const HttpRequest& request) const {
    if (forwarded_ != nullptr) {
        return forwarded_->caller;
    }
    const auto [scheme, value] = cut(request.header("authorization"), ' ');
    if (scheme.empty()) {
        return std::nullopt;
    }
    if (scheme == LfsGrant::scheme && GitPath(request.path).is_lfs() && !request.path.starts_with(api_prefix)) {
        auto holder = holder_of_lfs_grant(trim(value), catalog_->keys(), catalog_->accounts(), SystemClock().now());
        return holder ? Result<std::optional<Caller>>(std::move(*holder)) : pass_on(holder);
    }
    std::string token(trim(value));
    if (equal_ignoring_case(scheme, "basic")) {
        const std::string pair = from_base64(token).value_or("");
        const auto [user, password] = cut(pair, ':');
        // People also write the token alone before the @ of a URL.
        token = password.empty() ? user : password;
    } else if (!equal_ignoring_case(scheme, "bearer")) {
        token.clear();
    }
    auto caller = catalog_->accounts().by_token(token);
    return caller ? Result<std::optional<Caller>>(std::move(*caller)) : pass_on(caller);
}

Result<std::optional<Caller>> Router::sign_in(const HttpRequest& request, HttpReply& reply) const {
    auto caller = authenticate(request);
    if (caller && *caller && !reply.count_connection_for(user_of(*caller))) {
        return fail(ErrorKind::busy, std::string(ConnectionShares::share_is_used), "close some, and try again");
    }
    return caller;
}

Router::Handled Router::route_api(const HttpRequest& request, const std::shared_ptr<HttpReply>& reply) const {
    auto caller = sign_in(request, *reply);
    if (!caller) {
        return pass_on(caller);
    }
    if (request.method != "GET" && is_from_another_site(request)) {
        return fail(ErrorKind::forbidden, "another site may not call the API",
                    "call it from a program, with a Bearer token");
    }
    ApiRequest call{request.method == "HEAD" ? "GET" : request.method,
                    api_path(request.path),
                    parse_query(request.query),
                    *caller,
                    {}};
    call.proof = request.header(request.header("x-gitlab-token").empty() ? "x-hub-signature-256" : "x-gitlab-token");
    Responder responder = responder_for(reply);
    if (request.method == "GET" && ascii_lower(request.header("accept")).contains("text/event-stream")) {
        responder.stream = reply;
        // A client that reconnects sends its first URL again, and this header with how far it got.
        if (const std::string_view last = request.header("last-event-id"); !last.empty()) {
            call.query["after"] = last;
            call.query.erase("cursor");
        }
    }
    const bool looks_here_first =
        forwarded_ == nullptr && peers_ != nullptr && need_of(request, *api_) == Need::kept_file;
    if (looks_here_first) {
        responder.respond = [router = *this, request, caller = *caller, reply,
                             respond = responder.respond](Result<ApiAnswer> answer) {
            const bool is_missing = !answer && answer.error().kind == ErrorKind::not_found;
            TakeBody give = [respond, answer = std::move(answer)](const std::string& /*body*/) mutable {
                respond(std::move(answer));
            };
            is_missing ? router.at_leader(request, caller, reply, give, {})({}) : give({});
        };
    }
    const auto done = [api = api_, pool = calls_, call, responder](std::string body) mutable {
        call.body = std::move(body);
        std::string user = user_of(call.caller);
        pool->post_for(std::move(user), [api, call = std::move(call), responder] { api->serve(call, responder); });
    };
    const BodyFailed failed = [reply](const Error& error) { send_json_error(*reply, error); };
    return whole_body(std::min(api_body_bytes_max, catalog_->limits().request_bytes_max),
                      looks_here_first ? done : at_leader(request, *caller, reply, done, failed), failed);
}

Router::Handled Router::route_mcp(const HttpRequest& request, const std::shared_ptr<HttpReply>& reply) const {
    if (!McpEndpoint::accepts(request, *reply)) {
        return nullptr;
    }
    auto caller = sign_in(request, *reply);
    if (!caller) {
        return pass_on(caller);
    }
    // Only a proposal, which holds whole files, needs more than a call of the API.
    const bool may_propose = *caller && (*caller)->pusher.role >= Role::agent;
    const std::uint64_t most = catalog_->limits().request_bytes_max;
    const auto done =
        [mcp = mcp_, pool = calls_, reply,
         call = McpRequest{request, *caller, parse_query(request.query)["repo"], {}}](std::string body) mutable {
            call.body = std::move(body);
            std::string user = user_of(call.caller);
            pool->post_for(std::move(user), [mcp, call = std::move(call), reply] { mcp->serve(call, reply); });
        };
    const BodyFailed failed = [reply](const Error& error) { McpEndpoint::refuse(*reply, error); };
    return whole_body(may_propose ? most : std::min(api_body_bytes_max, most),
                      at_leader(request, *caller, reply, done, failed), failed);
}

Router::Handled Router::route_git(const HttpRequest& request, const std::shared_ptr<HttpReply>& reply) const {
    const GitPath path(request.path);
    const bool advertises = path.advertises();
    const std::string service = path.service(request.query);
    const bool pushes = service == "git-receive-pack";
    if ((!pushes && service != "git-upload-pack") || advertises == (request.method == "POST")) {
        return fail(ErrorKind::invalid, "this address speaks only git's smart HTTP protocol",
                    "use git clone, git fetch or git push");
    }
    // No form in a browser can send this type, so no other site can push with a visitor's token.
    if (!advertises &&
        trim(cut(request.header("content-type"), ';').first) != fmt::format("application/x-{}-request", service)) {
        return fail(ErrorKind::unsupported, fmt::format("the content type must be application/x-{}-request", service));
    }
    auto caller = sign_in(request, *reply);
    auto repository =
        caller ? catalog_->open(path.name, *caller, pushes ? Role::agent : Role::viewer) : pass_on(caller);
    if (!repository) {
        return pass_on(repository);
    }
    const Protocol protocol = pushes ? Protocol::v0 : protocol_in(request.header("git-protocol"));
    if (advertises) {
        send_advertisement(*reply, service, protocol,
                           pushes ? advertise_receive_pack(**repository, **caller)
                                  : advertise_upload_pack(**repository, *caller, protocol));
        return nullptr;
    }
    reply->start({200, fmt::format("application/x-{}-result", service), {}});
    if (pushes) {
        return receive_pack_->start({std::move(*repository), (*caller)->pusher, reply, request.lag,
                                     forwarded_ != nullptr ? forwarded_->delayed_from : std::nullopt});
    }
    const auto done = [upload_pack = upload_pack_, fetch = Fetch{*repository, *caller, protocol, {}, reply},
                       reply](std::string body) mutable {
        fetch.request = std::move(body);
        if (needs_token(fetch)) {
            send_text_error(*reply, {ErrorKind::unauthenticated, "a held proposal is shown only with a token",
                                     "give it as the password, with any user name"});
            return;
        }
        upload_pack->serve(std::move(fetch));
    };
    return whole_body(catalog_->limits().request_bytes_max, done,
                      [reply](const Error& error) { send_text_error(*reply, error); });
}

Router::Handled Router::route_lfs(const HttpRequest& request, const std::shared_ptr<HttpReply>& reply) const {
    auto caller = sign_in(request, *reply);
    return caller ? lfs_->route(request, *caller, reply) : pass_on(caller);
}

Router::Handled Router::route_other(const HttpRequest& request, const std::shared_ptr<HttpReply>& reply) const {
    const SigningKeys& keys = catalog_->keys();
    if (request.path == keys_url_path) {
        reply->send({200, std::string(json_type), {}}, encode_keys(keys.published()));
    } else if (request.path == allowed_signers_url_path) {
        reply->send({200, std::string(text_type), {}}, encode_allowed_signers(keys.published()));
    } else if (request.path == "/healthz") {
        const auto problem = health_problem(*catalog_, peers_);
        reply->send({problem ? 503U : 200U, std::string(text_type), {}}, problem.value_or("ok") + '\n');
    } else if (request.path == "/metrics") {
        auto caller = sign_in(request, *reply);
        if (!caller) {
            return pass_on(caller);
        }
        calls_->post_for(user_of(*caller),
                         [catalog = catalog_, caller = *caller, reply] { send_metrics(*reply, *catalog, caller); });
    } else if (!serve_page(request, *reply)) {
        return fail(ErrorKind::not_found, "there is nothing at this address",
                    "repositories are at /NAME.git, and the API is under /api/v1");
    }
    return nullptr;
}

}  // namespace ft
