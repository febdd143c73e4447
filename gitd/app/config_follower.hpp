#pragma once

#include <atomic>
#include <functional>

#include "gitd/app/config.hpp"

namespace ft {

/// Reads the config as the server was told to: the file, and the options over it.
using ConfigReader = std::function<Result<ServerConfig>()>;

/// Notices when the config file has been saved.
class ConfigFollower {
public:
    /// `read` may be null, for a server that has no such file.
    ConfigFollower(const ServerConfig& config, ConfigReader read);

    /// The config, once after each time that the file has been saved and then left alone for a moment. One that is
    /// wrong, or that would make this another server, is refused.
    [[nodiscard]] std::optional<ServerConfig> poll();
    /// Logs why the saved config cannot be used.
    void refuse(const Error& error);
    /// Whether the file was refused when it was last saved. Any thread may read it.
    [[nodiscard]] const std::atomic<bool>& is_refused() const { return is_refused_; }

private:
    using Stamp = std::pair<fs::file_time_type, std::uintmax_t>;

    [[nodiscard]] Stamp stamp() const;

    ServerConfig first_;
    ConfigReader read_;
    Stamp taken_;
    Stamp seen_;
    std::chrono::steady_clock::time_point next_look_;
    std::atomic<bool> is_refused_{false};
};

/// All that the services are opened with, including what the files hold that `config` names.
[[nodiscard]] std::string services_fingerprint(const ServerConfig& config);

}  // namespace ft
