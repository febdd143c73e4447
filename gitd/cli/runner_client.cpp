#include "gitd/cli/runner_client.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "notes/json.hpp"

namespace ft {
namespace {

// The server may take this long to write the inputs of a large tree.
constexpr std::chrono::seconds server_silence_max{120};

std::unexpected<Error> error_in(long status, const std::string& body) {
    const nlohmann::json answer = json_or_null(body);
    if (!answer.contains("error") || !answer["error"].is_object()) {
        return fail(status >= 500 ? ErrorKind::busy : ErrorKind::invalid,
                    fmt::format("the server answered {}, and not as FastTrunk does", status),
                    "give --server its address alone, as in https://ft.example.com");
    }
    const ErrorKind kind = status == 404   ? ErrorKind::not_found
                           : status >= 500 ? ErrorKind::busy
                                           : ErrorKind::forbidden;
    return fail(kind, answer["error"].value("message", ""), answer["error"].value("hint", ""));
}

}  // namespace

RunnerClient::RunnerClient(std::string url, std::string token, std::string authorities)
    : url_(std::move(url)), token_(std::move(token)), authorities_(std::move(authorities)) {
    url_.erase(url_.find_last_not_of('/') + 1);
}

Result<std::string> RunnerClient::call(const char* method, const std::string& path, std::string_view body) const {
    http_client::Response response =
        client_.send({.method = method,
                      .url = url_ + "/api/v1/" + path,
                      .headers = {"Content-Type: application/octet-stream", "Authorization: Bearer " + token_},
                      .body = std::string(body),
                      .connection = {.ca_file = authorities_.empty() ? std::nullopt : std::optional(authorities_)},
                      .idle_timeout = server_silence_max});
    if (response.error) {
        return fail(ErrorKind::busy, fmt::format("no answer from {}: {}", url_, response.error->message));
    }
    return response.status / 100 == 2 ? Result<std::string>(std::move(response.body))
                                      : error_in(response.status, response.body);
}

}  // namespace ft
