#include "gitd/cli/admin_client.hpp"

#include <csignal>

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gitd/app/services.hpp"
#include "gitd/cli/terminal.hpp"
#include "gitd/forms/forms.hpp"
#include "gitd/host/maintenance.hpp"

namespace ft::cli {
namespace {

using namespace std::chrono_literals;

constexpr auto lock_wait_max = 60s;
constexpr auto lock_wait_announced_after = 2s;
constexpr auto lock_pause = 20ms;

std::string owner_token_in(const fs::path& file) {
    return std::string(trim(read_file(file).value_or("")));
}

LocalServer server_at(const fs::path& root, const std::string& endpoints) {
    const Json listed = Json::parse(endpoints, nullptr, false);
    if (!listed.contains("http") || !listed["http"].is_string()) {
        give_up(ErrorKind::internal, fmt::format("{} names no HTTP address", (root / "endpoints.json").string()),
                "restart the server, which writes the file anew");
    }
    return {listed["http"], owner_token_in(root / "owner.token"),
            [root, endpoints] { return live_endpoints(root) == endpoints; }};
}

/// Files that another user made there, root above all, would be closed to the server.
void check_own(const fs::path& root) {
    struct stat status{};
    if (::stat((root / "format").c_str(), &status) == 0 && status.st_uid != ::geteuid()) {
        give_up(ErrorKind::forbidden,
                fmt::format("no server runs in {}, and it belongs to another user", root.string()),
                fmt::format("start the server, or run this as that user: sudo -u '#{}' gitd ...", status.st_uid));
    }
}

ServerConfig config_in(const fs::path& root) {
    ServerConfig config;
    if (fs::exists(root / "config.toml")) {
        or_give_up(read_config_file(config, root / "config.toml"));
    }
    return config;
}

Error error_in(const ApiAnswer& answer, const Json& body) {
    if (answer.status == status_of(ErrorKind::unauthenticated)) {
        return {
            ErrorKind::unauthenticated, "owner.token is missing, or holds a token that the server does not know",
            "in a cluster, copy owner.token here from the node that has it, or if it is lost, make an empty one on the "
            "leader; otherwise restart the server, which writes a new one"};
    }
    if (!body.contains("error")) {
        return {ErrorKind::busy, fmt::format("the server answered with status {}", answer.status),
                "try again, and look in the server's log"};
    }
    auto kind = ErrorKind::invalid;
    while (kind != ErrorKind::internal && status_of(kind) != answer.status) {
        kind = static_cast<ErrorKind>(std::to_underlying(kind) + 1);
    }
    return {kind, body["error"].value("message", ""), body["error"].value("hint", "")};
}

ApiRequest request_for(const std::string& method, AdminClient::Address address) {
    if (std::ranges::any_of(address, &std::string::empty)) {
        give_up(ErrorKind::invalid, "a name or id is empty", "give it in full");
    }
    address.insert(address.begin(), "v1");
    return {.method = method, .path = std::move(address)};
}

}  // namespace

/// A server without its listeners.
class AdminClient::Opened {
public:
    Opened(DataDirectory directory, const ServerConfig& config)
        : storage_(std::move(directory), config.limits), services_(storage_, config, Services::Use::command) {}

    ~Opened() {
        services_.stop();
        flush_all(catalog_);
    }

    [[nodiscard]] Result<ApiAnswer> call(ApiRequest request) {
        if (storage_.database.place()) {
            return read_from_node(std::move(request));
        }
        const fs::path file = storage_.directory.owner_token();
        storage_.accounts.provide_owner_token(file);
        request.caller = or_give_up(storage_.accounts.by_token(owner_token_in(file)));
        return api_.call(request);
    }

private:
    [[nodiscard]] Result<ApiAnswer> read_from_node(ApiRequest request) {
        if (request.method != "GET") {
            return fail(ErrorKind::conflict,
                        "this is the directory of a cluster's node, which changes only with the others",
                        "start the node first, or run the command on one that is running");
        }
        request.caller = Caller{.pusher = {.user = std::string(first_owner), .role = Role::owner}};
        return api_.call(request);
    }

    Storage storage_;
    Services services_;
    Catalog catalog_{services_.hosting};
    Api api_{catalog_, {&services_.checks, &services_.upstreams, &services_.sync}};
};

std::optional<LocalServer> find_server(const fs::path& root, const std::function<bool()>& take) {
    or_give_up(check_data_format(root));
    // A git that has gone, or a file past its size limit, is an error to handle.
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
    set_log_level(LogLevel::warning);
    for (auto waited = 0ms; waited < lock_wait_max; waited += lock_pause) {
        if (const auto endpoints = live_endpoints(root)) {
            return server_at(root, *endpoints);
        }
        if (take()) {
            return std::nullopt;
        }
        if (waited == lock_wait_announced_after) {
            tell(fmt::format("waiting for another gitd that is using {}", root.string()));
        }
        std::this_thread::sleep_for(lock_pause);
    }
    give_up(ErrorKind::busy, fmt::format("another gitd is using {}, and is not serving it", root.string()),
            "run the command again once the server has started, or the other command has ended");
}

std::variant<LocalServer, DataDirectory> server_or_directory(const fs::path& root) {
    std::optional<DataDirectory> taken;
    auto server = find_server(root, [&] {
        check_own(root);
        auto directory = DataDirectory::open(root);
        if (directory || directory.error().kind != ErrorKind::conflict) {
            taken = or_give_up(std::move(directory));
        }
        return taken.has_value();
    });
    if (server) {
        return std::move(*server);
    }
    return std::move(taken).value();
}

AdminClient::AdminClient(const Arguments& arguments) {
    const fs::path root = data_directory(arguments);
    auto found = server_or_directory(root);
    if (auto* directory = std::get_if<DataDirectory>(&found)) {
        opened_ = std::make_unique<Opened>(std::move(*directory), config_in(root));
    } else {
        server_ = std::get<LocalServer>(std::move(found));
    }
}

AdminClient::AdminClient(LocalServer server) : server_(std::move(server)) {}

AdminClient::~AdminClient() = default;

Json AdminClient::send(ApiRequest request) const {
    const ApiAnswer answer =
        or_give_up(server_ ? call_over_http(*server_, request) : opened_->call(std::move(request)));
    Json body = Json::parse(answer.body, nullptr, false);
    if (answer.status >= 300 || !body.is_object()) {
        throw Failure(error_in(answer, body));
    }
    return body;
}

Json AdminClient::call(const std::string& method, const Address& address, const Json& body,
                       std::map<std::string, std::string> query) const {
    ApiRequest request = request_for(method, address);
    request.query = std::move(query);
    request.body = body.is_null() ? "" : body.dump(-1, ' ', false, Json::error_handler_t::replace);
    return send(std::move(request));
}

Json AdminClient::list(const Address& address, std::map<std::string, std::string> query) const {
    ApiRequest request = request_for("GET", address);
    request.query = std::move(query);
    request.query["limit"] = "1000";
    Json whole = send(request);
    while (whole["next"].is_string()) {
        request.query["cursor"] = whole["next"];
        const Json page = send(request);
        whole["items"].insert(whole["items"].end(), page["items"].begin(), page["items"].end());
        whole["next"] = page["next"];
    }
    return whole;
}

}  // namespace ft::cli
