#pragma once

#include <memory>
#include <variant>

#include <nlohmann/json.hpp>

#include "gitd/cli/commands.hpp"
#include "gitd/cli/local_http.hpp"
#include "gitd/store/data_directory.hpp"

namespace ft::cli {

using Json = nlohmann::json;

/// The server that runs in `root`; or none, once `take` has got the directory for this process. Waits while a server
/// starts or stops there, or another command has it.
[[nodiscard]] std::optional<LocalServer> find_server(const fs::path& root, const std::function<bool()>& take);

/// As `find_server`, for a command that would open the directory, and may write to it.
[[nodiscard]] std::variant<LocalServer, DataDirectory> server_or_directory(const fs::path& root);

/// The API of one data directory, called as its owner: through its server if one runs, and otherwise in this process.
class AdminClient {
public:
    /// The parts after `/api/v1/`.
    using Address = std::vector<std::string>;

    /// For the directory that `--data` names.
    explicit AdminClient(const Arguments& arguments);
    explicit AdminClient(LocalServer server);
    ~AdminClient();

    /// Throws `Failure` with the API's error. A null `body` is not sent.
    Json call(const std::string& method, const Address& address, const Json& body = nullptr,
              std::map<std::string, std::string> query = {}) const;
    /// All pages of a list, as one.
    [[nodiscard]] Json list(const Address& address, std::map<std::string, std::string> query = {}) const;

private:
    class Opened;

    [[nodiscard]] Json send(ApiRequest request) const;

    std::optional<LocalServer> server_;
    std::unique_ptr<Opened> opened_;
};

}  // namespace ft::cli
