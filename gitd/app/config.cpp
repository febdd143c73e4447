#include "gitd/app/config.hpp"

#include <sstream>

#include <fmt/core.h>

#include "ft/variable_name.hpp"
#include "gitd/app/config_lists.hpp"
#include "gitd/upstream/access.hpp"

namespace ft {
namespace {

struct NamedLimit {
    std::string_view name;
    std::uint64_t Limits::* member;
};

constexpr auto named_limits = std::to_array<NamedLimit>({
    {"pack_bytes_max", &Limits::pack_bytes_max},
    {"pack_objects_max", &Limits::pack_objects_max},
    {"inflated_bytes_max", &Limits::inflated_bytes_max},
    {"object_bytes_max", &Limits::object_bytes_max},
    {"delta_depth_max", &Limits::delta_depth_max},
    {"tree_depth_max", &Limits::tree_depth_max},
    {"push_refs_max", &Limits::push_refs_max},
    {"lfs_object_bytes_max", &Limits::lfs_object_bytes_max},
    {"proposal_bytes_max", &Limits::proposal_bytes_max},
    {"proposal_commits_max", &Limits::proposal_commits_max},
    {"proposal_paths_max", &Limits::proposal_paths_max},
    {"proposal_reads_max", &Limits::proposal_reads_max},
    {"cycle_proposals_max", &Limits::cycle_proposals_max},
    {"queue_depth_max", &Limits::queue_depth_max},
    {"user_queue_depth_max", &Limits::user_queue_depth_max},
    {"user_pushes_per_second_max", &Limits::user_pushes_per_second_max},
    {"live_intents_max", &Limits::live_intents_max},
    {"header_bytes_max", &Limits::header_bytes_max},
    {"request_bytes_max", &Limits::request_bytes_max},
    {"connections_max", &Limits::connections_max},
    {"idle_seconds_max", &Limits::idle_seconds_max},
    {"clones_running_max", &Limits::clones_running_max},
    {"disk_free_bytes_min", &Limits::disk_free_bytes_min},
    {"review_diff_bytes_max", &Limits::review_diff_bytes_max},
    {"model_calls_running_max", &Limits::model_calls_running_max},
    {"intent_tokens_max", &Limits::intent_tokens_max},
    {"user_tokens_per_day_max", &Limits::user_tokens_per_day_max},
    {"repository_tokens_per_day_max", &Limits::repository_tokens_per_day_max},
    {"checks_running_max", &Limits::checks_running_max},
    {"previews_running_max", &Limits::previews_running_max},
    {"preview_idle_seconds_max", &Limits::preview_idle_seconds_max},
    {"check_seconds_max", &Limits::check_seconds_max},
    {"check_memory_bytes_max", &Limits::check_memory_bytes_max},
    {"check_processes_max", &Limits::check_processes_max},
    {"check_disk_bytes_max", &Limits::check_disk_bytes_max},
    {"check_log_bytes_max", &Limits::check_log_bytes_max},
    {"check_files_bytes_max", &Limits::check_files_bytes_max},
    {"evidence_bytes_max", &Limits::evidence_bytes_max},
    {"setup_cache_bytes_max", &Limits::setup_cache_bytes_max},
    {"runner_silence_seconds_max", &Limits::runner_silence_seconds_max},
    {"upstream_silence_seconds_max", &Limits::upstream_silence_seconds_max},
    {"upstream_doubt_seconds_max", &Limits::upstream_doubt_seconds_max},
    {"journal_bytes_max", &Limits::journal_bytes_max},
});
static_assert(sizeof(Limits) == named_limits.size() * sizeof(std::uint64_t), "every limit can be set");

// These leave room for the sums and the times that are made from a limit.
constexpr std::uint64_t limit_max = std::uint64_t{1} << 60;
constexpr std::uint64_t seconds_max = std::uint64_t{1} << 30;

constexpr auto setting_names = std::to_array<std::string_view>(
    {"data", "http", "ssh", "tls-cert", "tls-key", "public-url", "preview-url", "log-level", "webhook-networks"});
constexpr auto log_level_names = std::to_array<std::string_view>({"debug", "info", "warning", "error"});

Result<void> set_address(Address& address, std::string_view value) {
    const auto parsed = Address::parse(value);
    if (!parsed || parsed->host.contains('/')) {
        return fail(
            ErrorKind::invalid, fmt::format("\"{}\" is not HOST:PORT", value),
            "write it as 127.0.0.1:8417, 0.0.0.0:8417 or [::]:8417, with a port up to 65535; 0 picks a free one");
    }
    address = *parsed;
    return {};
}

Result<void> set_level(LogLevel& level, std::string_view value) {
    const auto* found = std::ranges::find(log_level_names, ascii_lower(value));
    if (found == log_level_names.end()) {
        return fail(ErrorKind::invalid, fmt::format("\"{}\" is not a log level", value),
                    "the levels are debug, info, warning and error");
    }
    level = static_cast<LogLevel>(found - log_level_names.begin());
    return {};
}

Result<void> set_preview_url(std::string& url, std::string_view value) {
    url = ascii_lower(value.substr(0, value.find_last_not_of('/') + 1));
    const auto [scheme, rest] = cut(url, '*');
    if ((scheme != "http://" && scheme != "https://") || !rest.starts_with('.') ||
        rest.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-:") != std::string_view::npos) {
        return fail(ErrorKind::invalid, "that is not an address whose host starts with a *",
                    "write it as https://*.previews.example.net");
    }
    return {};
}

Result<void> read_limit(Limits& limits, std::string_view name, const toml::node& value) {
    if (!value.is_integer() && !value.is_string()) {
        return fail(ErrorKind::invalid, "a limit is a whole number", "write it as 500, or with a unit as \"64M\"");
    }
    return set_limit(limits, name,
                     value.is_string() ? value.as_string()->get() : std::to_string(value.as_integer()->get()));
}

bool is_cluster_setting(std::string_view name) {
    return std::ranges::find(cluster_setting_names, name) != cluster_setting_names.end();
}

Result<void> read_setting(ServerConfig& config, std::string_view name, const toml::node& value, const fs::path& base) {
    if (name == "stale-reads" && value.is_boolean()) {
        return set_setting(config, name, value.value_or(false) ? "true" : "false", base);
    }
    if (name == "nats-replicas" && value.is_integer()) {
        return set_setting(config, name, std::to_string(value.as_integer()->get()), base);
    }
    if (std::ranges::find(setting_names, name) == setting_names.end() && !is_cluster_setting(name)) {
        return fail(ErrorKind::invalid, "there is no such setting",
                    "the keys are data, http, ssh, tls-cert, tls-key, public-url, preview-url, log-level and "
                    "webhook-networks, and for a "
                    "cluster nats, node, cluster, nats-replicas, nats-credentials, nats-ca, nats-cert, nats-key and "
                    "stale-reads; limits go under "
                    "[limits], the sandbox under [checks], each model under [[model]], credentials under [[upstream]], "
                    "each release command under [[release]], sign-in under [oidc], and a model for duplicates under "
                    "[embeddings]");
    }
    if (!value.is_string()) {
        return fail(ErrorKind::invalid, "the value must be a string",
                    name == "nats" ? "write it in quotes, with commas between the addresses"
                                   : "write it in quotes, as in http = \"127.0.0.1:8417\"");
    }
    return set_setting(config, name, value.as_string()->get(), base);
}

Result<void> read_check_variables(SandboxSettings& sandbox, const toml::table& variables) {
    for (const auto& [name, value] : variables) {
        if (!is_variable_name(name.str()) || !value.is_string()) {
            return fail(ErrorKind::invalid, fmt::format("\"{}\" is not a variable with a text", name.str()),
                        R"(write it as env = { RUSTUP_HOME = "/opt/rustup" })");
        }
        sandbox.variables.push_back(fmt::format("{}={}", name.str(), value.value_or("")));
    }
    return {};
}

/// All of `document` but what a running server can take up as it goes, in one spelling.
std::string settings_for_services(toml::table document) {
    document.erase("checks");
    document.erase("log-level");
    std::ostringstream written;
    written << toml::json_formatter(document);
    return document.empty() ? "" : written.str();
}

Result<void> read_check_setting(CheckSettings& checks, std::string_view name, const toml::node& value) {
    if ((name == "local" || name == "setup-network") && value.is_boolean()) {
        (name == "local" ? checks.local : checks.setup_network) = value.value_or(false);
        return {};
    }
    if (name == "path" && value.is_string()) {
        checks.sandbox.path = value.value_or("");
        return {};
    }
    if (name == "env" && value.is_table()) {
        return read_check_variables(checks.sandbox, *value.as_table());
    }
    if (name != "mounts" || !value.is_array()) {
        return fail(
            ErrorKind::invalid, "there is no such setting, or its value has the wrong form",
            R"(they are local = true, setup-network = false, path = "/usr/bin:/bin", mounts = ["/opt/tools"] and )"
            R"(env = { NAME = "text" })");
    }
    for (const toml::node& item : *value.as_array()) {
        const fs::path& mount = checks.sandbox.mounts.emplace_back(item.value_or(""));
        if (!mount.is_absolute() || !fs::exists(mount)) {
            return fail(ErrorKind::invalid,
                        fmt::format("\"{}\" is not the absolute path of something that exists", mount.string()),
                        "correct it, or leave it out");
        }
    }
    return {};
}

/// Throws `ConfigTable::Mistake` at the first entry that is wrong.
void read_document(ServerConfig& config, const toml::table& document, const fs::path& file) {
    const auto check = [&](std::string_view section, const toml::key& key, const Result<void>& read) {
        if (!read) {
            const std::string place =
                fmt::format("{}:{}: {}{}", file.string(), key.source().begin.line, section, key.str());
            throw ConfigTable::Mistake{{ErrorKind::invalid, place + ": " + read.error().message, read.error().hint}};
        }
    };
    for (const auto& [key, value] : document) {
        if (key == "limits" && value.is_table()) {
            for (const auto& [name, limit] : *value.as_table()) {
                check("limits.", name, read_limit(config.limits, name, limit));
            }
        } else if (key == "checks" && value.is_table()) {
            for (const auto& [name, setting] : *value.as_table()) {
                check("checks.", name, read_check_setting(config.checks, name, setting));
            }
        } else if (key == "model") {
            config.models = read_models(value, file);
        } else if (key == "embeddings") {
            config.embeddings = read_embeddings(value, file);
        } else if (key == "upstream") {
            config.upstreams = read_upstreams(value, file);
        } else if (key == "oidc") {
            config.provider = read_provider(value, file);
        } else if (key == "release") {
            config.releases = read_releases(value, file);
        } else {
            check("", key, read_setting(config, key, value, file.parent_path()));
        }
    }
}

}  // namespace

Result<void> set_limit(Limits& limits, std::string_view name, std::string_view value) {
    const auto* limit = std::ranges::find(named_limits, name, &NamedLimit::name);
    if (limit == named_limits.end()) {
        std::string names;
        for (const NamedLimit& known : named_limits) {
            names.append(names.empty() ? "" : ", ").append(known.name);
        }
        return fail(ErrorKind::invalid, fmt::format("there is no limit called \"{}\"", name),
                    "the limits are " + names);
    }
    const std::size_t power = value.empty() ? 0 : std::string_view("kmg").find(ascii_lower(value.back())) + 1;
    const auto number = parse_number<std::uint64_t>(value.substr(0, value.size() - (power > 0 ? 1 : 0)));
    const std::uint64_t most = name.contains("_seconds_") ? seconds_max : limit_max;
    if (!number || *number > most >> (10 * power) || (*number == 0 && name.ends_with("_max"))) {
        return fail(ErrorKind::invalid, fmt::format("\"{}\" is not a value for {}", value, name),
                    fmt::format("give a whole number from 1 to {}, such as 500 or 64M", most));
    }
    limits.*limit->member = *number << (10 * power);
    return {};
}

Result<void> set_setting(ServerConfig& config, std::string_view name, std::string_view value, const fs::path& base) {
    if (is_cluster_setting(name)) {
        return set_cluster_setting(config.cluster, name, value, base);
    }
    if (name == "http" || name == "ssh") {
        return set_address(name == "http" ? config.http : config.ssh, value);
    }
    if (name == "public-url") {
        config.public_url = value.substr(0, value.find_last_not_of('/') + 1);
        return is_plain_web_address(config.public_url)
                   ? Result<void>{}
                   : fail(ErrorKind::invalid, "that is not an http or https address without a user or a query",
                          "write it as https://git.example.com");
    }
    if (name == "preview-url") {
        return set_preview_url(config.preview_url, value);
    }
    if (name == "log-level") {
        return set_level(config.log_level, value);
    }
    if (name == "webhook-networks") {
        auto networks = Networks::parse(value);
        config.webhook_networks = networks.value_or(Networks{});
        return networks ? Result<void>{} : pass_on(networks);
    }
    if (value.empty()) {
        return fail(ErrorKind::invalid, "the path is empty", "give a path, or leave the setting out");
    }
    if (name == "data") {
        config.data = base / value;
        return {};
    }
    TlsFiles& tls = config.tls ? *config.tls : config.tls.emplace();
    (name == "tls-cert" ? tls.certificate : tls.key) = base / value;
    return {};
}

Result<void> read_config_file(ServerConfig& config, const fs::path& file) {
    const auto text = fs::is_directory(file) ? std::nullopt : read_file(file);
    if (!text) {
        return fail(ErrorKind::not_found, fmt::format("there is no config file at {}", file.string()),
                    "correct the path, or leave --config out");
    }
    config.checks.sandbox.hidden.push_back(fs::absolute(file));
    try {
        const toml::table document = toml::parse(*text);
        read_document(config, document, file);
        config.service_settings = settings_for_services(document);
        return {};
    } catch (const ConfigTable::Mistake& mistake) {
        return std::unexpected(mistake.error);
    } catch (const toml::parse_error& error) {
        return fail(ErrorKind::invalid,
                    fmt::format("{}:{}: {}", file.string(), error.source().begin.line, error.description()),
                    "the file is TOML, saved as UTF-8, with lines such as http = \"127.0.0.1:8417\"");
    }
}

}  // namespace ft
