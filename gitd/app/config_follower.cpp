#include "gitd/app/config_follower.hpp"

#include "ft/codec.hpp"

namespace ft {
namespace {

// An editor may empty the file before it writes it, so a change counts once two looks have found the same.
constexpr std::chrono::milliseconds config_look_every{400};
// On a busy disk the file may stay empty for longer than that, and an empty one would lift every limit.
constexpr std::chrono::seconds empty_config_patience{5};

}  // namespace

ConfigFollower::ConfigFollower(const ServerConfig& config, ConfigReader read)
    : first_(config), read_(std::move(read)), taken_(stamp()), seen_(taken_) {}

ConfigFollower::Stamp ConfigFollower::stamp() const {
    std::error_code absent;
    return {fs::last_write_time(first_.file, absent), fs::file_size(first_.file, absent)};
}

std::optional<ServerConfig> ConfigFollower::poll() {
    const auto now = std::chrono::steady_clock::now();
    if (!read_ || now < next_look_) {
        return std::nullopt;
    }
    next_look_ = now + config_look_every;
    const Stamp earlier = std::exchange(seen_, stamp());
    const auto& [written, size] = seen_;
    const bool may_be_unfinished =
        size == 0 && std::chrono::abs(fs::file_time_type::clock::now() - written) < empty_config_patience;
    if (earlier != seen_ || may_be_unfinished || std::exchange(taken_, seen_) == seen_) {
        return std::nullopt;
    }
    auto config = read_();
    if (config && (config->data != first_.data || config->cluster != first_.cluster)) {
        config =
            fail(ErrorKind::invalid, "it changes the data directory or the cluster", "restart the server for that");
    }
    if (!config) {
        refuse(config.error());
        return std::nullopt;
    }
    is_refused_ = false;
    return std::move(*config);
}

void ConfigFollower::refuse(const Error& error) {
    is_refused_ = true;
    log_error("the changed config is not taken up", {{"cause", error.message}, {"hint", error.hint}});
}

std::string services_fingerprint(const ServerConfig& config) {
    std::vector<std::string> parts{config.service_settings, config.provider.client_secret};
    std::ranges::transform(config.models, std::back_inserter(parts), &Model::key);
    for (const UpstreamAccess& access : config.upstreams) {
        parts.insert(parts.end(), {access.token, access.webhook_secret});
    }
    parts.push_back(config.embeddings.value_or(EmbeddingModel{}).key);
    if (config.tls) {
        parts.push_back(read_file(config.tls->certificate).value_or(""));
    }
    return codec::encode(parts);
}

}  // namespace ft
