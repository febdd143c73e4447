#include "gitd/upstream/lfs_client.hpp"

#include <fmt/format.h>

#include "ft/text.hpp"
#include "gitd/forge/rest_api.hpp"
#include "notes/excerpt.hpp"
#include "notes/json.hpp"

namespace ft {
namespace {

using Json = nlohmann::json;

constexpr std::string_view server_name = "the upstream's LFS server";
constexpr long download_redirects_max = 5;

[[noreturn]] void malformed() {
    throw HostTrouble{{ErrorKind::invalid, fmt::format("{} does not answer as Git LFS does", server_name),
                       "check that the repository has Git LFS turned on there"}};
}

LfsAction action_in(const Json& object) {
    LfsAction action{text_at(object, "/href")};
    const Json headers = object.is_object() ? object.value("header", Json()) : Json();
    for (const auto& [name, value] : headers.items()) {
        std::string line = name + ": " + (value.is_string() ? value.get<std::string>() : "");
        // libcurl frames the body itself.
        if (line.find_first_of("\r\n") == std::string::npos && !equal_ignoring_case(name, "transfer-encoding")) {
            action.headers.push_back(std::move(line));
        }
    }
    return action;
}

bool has_header(const std::vector<std::string>& headers, std::string_view name) {
    return std::ranges::any_of(
        headers, [&](const std::string& line) { return equal_ignoring_case(cut(line, ':').first, name); });
}

void add_json_headers(http_client::Request& request) {
    for (const char* name : {"Accept", "Content-Type"}) {
        if (!has_header(request.headers, name)) {
            request.headers.push_back(fmt::format("{}: application/vnd.git-lfs+json", name));
        }
    }
}

}  // namespace

struct LfsClient::Answer {
    LfsPointer pointer;
    Json actions;
};

LfsAction LfsClient::endpoint(std::string_view operation) const {
    const std::string& url = web_.git_url;
    if (url.starts_with("http://") || url.starts_with("https://")) {
        const WebAddress address(url);
        return {fmt::format("{}/{}.git/info/lfs", address.origin, address.path)};
    }
    if (url.starts_with("git://")) {
        throw HostTrouble{
            {ErrorKind::unsupported, "an upstream at git:// has no Git LFS", "give it an address for HTTPS or SSH"}};
    }
    auto printed = authenticate_over_ssh(url, git_, operation, web_.silence_seconds_max);
    if (!printed) {
        throw HostTrouble{std::move(printed.error())};
    }
    LfsAction action = action_in(json_or_null(*printed));
    if (action.href.empty()) {
        malformed();
    }
    action.href.erase(action.href.find_last_not_of('/') + 1);
    return action;
}

/// The token goes only to the repository's own host, and only where the action brings no credentials.
http_client::Request LfsClient::request_for(const LfsAction& action, std::string method) const {
    http_client::Request request = request_to_host(web_, std::move(method), action.href);
    request.headers = action.headers;
    if (!git_.token.empty() && !has_header(action.headers, "authorization") &&
        action.href.starts_with(WebAddress(web_.git_url).origin + '/')) {
        request.headers.push_back("Authorization: Basic " + to_base64(git_.user + ':' + git_.token));
    }
    return request;
}

http_client::Response LfsClient::send(http_client::Request request) {
    http_client::Response response = client_.send(std::move(request));
    if (response.error || response.status / 100 != 2) {
        throw HostTrouble{trouble_in(response, server_name, web_)};
    }
    return response;
}

std::vector<LfsClient::Answer> LfsClient::batch(std::string_view operation, std::span<const LfsPointer> objects) {
    Json asked{{"operation", operation}, {"transfers", Json::array({"basic"})}};
    for (const LfsPointer& pointer : objects) {
        asked["objects"].push_back({{"oid", pointer.oid}, {"size", pointer.size}});
    }
    LfsAction action = endpoint(operation);
    action.href += "/objects/batch";
    http_client::Request request = request_for(action, "POST");
    add_json_headers(request);
    request.body = asked.dump();
    const Json answered = json_or_null(send(std::move(request)).body);
    if (!answered.contains("objects") || !answered["objects"].is_array()) {
        malformed();
    }
    std::vector<Answer> answers;
    for (const LfsPointer& pointer : objects) {
        const auto found =
            std::ranges::find(answered["objects"], pointer.oid, [](const Json& one) { return text_at(one, "/oid"); });
        if (found == answered["objects"].end()) {
            malformed();
        }
        const Json error = found->value("error", Json());
        const Json code = error.is_object() ? error.value("code", Json()) : Json();
        if (error.is_object() && (operation == "upload" || (code != 404 && code != 410))) {
            throw HostTrouble{trouble_in({.status = code.is_number() ? code.get<long>() : 422, .body = error.dump()},
                                         server_name, web_)};
        }
        answers.push_back({pointer, found->value("actions", Json())});
    }
    return answers;
}

std::map<LfsPointer, LfsAction> LfsClient::find(std::span<const LfsPointer> wanted) {
    std::map<LfsPointer, LfsAction> found;
    for (const Answer& answer : batch("download", wanted)) {
        if (answer.actions.contains("download")) {
            found[answer.pointer] = action_in(answer.actions["download"]);
        }
    }
    return found;
}

void LfsClient::download(const LfsPointer& pointer, const LfsAction& action, const UpstreamFiles::Sink& sink) {
    http_client::Request request = request_for(action, "GET");
    // Hosts send a download on to where they store it. libcurl takes no Authorization to another host.
    request.redirects_max = download_redirects_max;
    request.response_bytes_max += pointer.size;
    request.on_body = sink;
    send(std::move(request));
}

void LfsClient::upload(std::span<const LfsPointer> objects,
                       const std::function<std::string(const LfsPointer&)>& file_of) {
    for (const Answer& answer : batch("upload", objects)) {
        if (answer.actions.contains("upload")) {
            http_client::Request request = request_for(action_in(answer.actions["upload"]), "PUT");
            if (!has_header(request.headers, "content-type")) {
                request.headers.emplace_back("Content-Type: application/octet-stream");
            }
            request.body_file = file_of(answer.pointer);
            send(std::move(request));
        }
        if (answer.actions.contains("verify")) {
            http_client::Request request = request_for(action_in(answer.actions["verify"]), "POST");
            add_json_headers(request);
            request.body = Json{{"oid", answer.pointer.oid}, {"size", answer.pointer.size}}.dump();
            send(std::move(request));
        }
    }
}

}  // namespace ft
