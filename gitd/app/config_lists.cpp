#include "gitd/app/config_lists.hpp"

#include <array>
#include <cmath>

#include <fmt/core.h>

#include "ft/text.hpp"
#include "gitd/auth/provider.hpp"

namespace ft {
namespace {

constexpr std::size_t models_max = 2;
constexpr auto model_keys =
    std::to_array<std::string_view>({"api", "url", "name", "family", "key", "key-file", "key-env", "timeout-seconds",
                                     "retries", "answer-tokens", "confidence"});

/// `claude` for `anthropic/claude-sonnet-5`.
std::string family_of(std::string_view name) {
    const std::string model = ascii_lower(name.substr(name.rfind('/') + 1));
    return model.substr(0, model.find_first_not_of("abcdefghijklmnopqrstuvwxyz"));
}

/// Each provider's own libraries take a base address, Anthropic's without the version and OpenAI's with it.
std::string call_url(std::string url, Model::Api api, std::string_view call) {
    url.erase(url.find_last_not_of('/') + 1);

    if (url.ends_with(call) || url.contains('?')) {
        return url;
    }
    const bool has_version = api == Model::Api::anthropic ? url.ends_with("/v1") : std::ranges::count(url, '/') > 2;
    return url.append(has_version ? "" : "/v1").append(call);
}

bool is_openais(const Model& model) {
    const std::string name = ascii_lower(model.name.substr(model.name.rfind('/') + 1));
    const bool is_o_series = name.size() > 1 && name[0] == 'o' && name[1] >= '1' && name[1] <= '9';
    return model.url.starts_with("https://api.openai.com/") || is_o_series ||
           (name.starts_with("gpt-") && !name.starts_with("gpt-oss"));
}

std::string read_url(const ConfigTable& table) {
    std::string url = table.text("url", R"(url = "http://127.0.0.1:11434/v1")");
    if ((!url.starts_with("http://") && !url.starts_with("https://")) || url.ends_with("//") || url.contains(' ')) {
        table.mistake("url", "it is not an http or https URL", R"(write it as url = "https://HOST/v1")");
    }
    return url;
}

std::uint32_t read_thousandths(const ConfigTable& table, std::string_view key, std::uint32_t usual) {
    const toml::node* given = table.find(key);
    const double share = given == nullptr ? usual / 1000.0 : given->is_number() ? given->value_or(-1.0) : -1;
    if (!(share >= 0 && share <= 1)) {
        table.mistake(key, "it must be a number from 0 to 1", fmt::format("write it as {} = 0.8", key));
    }
    return static_cast<std::uint32_t>(std::lround(share * 1000));
}

Model read_model(const ConfigTable& table) {
    Model model;
    const std::string api = ascii_lower(table.text("api", R"(api = "anthropic" or api = "openai")"));
    if (api != "anthropic" && api != "openai") {
        table.mistake("api", "there is no such API",
                      R"(give "anthropic", or "openai" for any server that speaks chat completions)");
    }
    model.api = api == "anthropic" ? Model::Api::anthropic : Model::Api::openai;
    model.url =
        call_url(read_url(table), model.api, model.api == Model::Api::anthropic ? "/messages" : "/chat/completions");
    model.name = table.text("name", R"(name = "MODEL", as its server knows it)");
    model.family = table.find("family") != nullptr ? ascii_lower(table.text("family", R"(family = "llama")"))
                                                   : family_of(model.name);
    model.key = table.secret("key");
    model.key_file = table.file("key-file");
    model.timeout = std::chrono::seconds(
        table.number("timeout-seconds", static_cast<std::uint32_t>(model.timeout.count()), 1, 3600));
    model.retries = table.number("retries", model.retries, 0, 10);
    model.answer_tokens = table.number("answer-tokens", model.answer_tokens, 1, 1'000'000);
    model.takes_max_completion_tokens = model.api == Model::Api::openai && is_openais(model);
    model.confidence_min_thousandths = read_thousandths(table, "confidence", model.confidence_min_thousandths);
    return model;
}

constexpr auto upstream_keys = std::to_array<std::string_view>(
    {"url", "key-file", "known-hosts", "user", "token", "token-file", "token-env", "ca-file", "api-url",
     "webhook-secret", "webhook-secret-file", "webhook-secret-env"});

UpstreamAccess read_access(const ConfigTable& table) {
    UpstreamAccess access{.url = table.text("url", R"(url = "https://github.com/TEAM/")"),
                          .key_file = table.file("key-file"),
                          .known_hosts = table.file("known-hosts"),
                          .token = table.secret("token"),
                          .token_file = table.file("token-file"),
                          .ca_file = table.file("ca-file"),
                          .webhook_secret = table.secret("webhook-secret"),
                          .webhook_secret_file = table.file("webhook-secret-file")};
    if (const auto sound = check_upstream_url(access.url + "/repository"); !sound) {
        table.mistake("url", sound.error().message,
                      R"(give the start of the addresses, as in "https://github.com/TEAM/" or "git@github.com:TEAM/")");
    }
    if (table.find("api-url") != nullptr) {
        access.api_url = table.text("api-url", R"(api-url = "https://git.example.com/api/v4")");
        access.api_url.erase(access.api_url.find_last_not_of('/') + 1);
        if (!is_plain_web_address(access.api_url)) {
            table.mistake("api-url", "it is not an http or https address without a user or a query",
                          "write it as https://HOST/api/v4");
        }
    }
    if (table.find("user") != nullptr) {
        access.user = table.text("user", R"(user = "oauth2")");
    }
    return access;
}

constexpr auto release_keys = std::to_array<std::string_view>(
    {"repo", "run", "timeout", "tries", "pause", "newest-only", "sandbox", "mounts", "env"});

ReleaseSettings read_release(const ConfigTable& table) {
    ReleaseSettings settings{table.text("repo", R"(repo = "web")"),
                             table.text("run", R"(run = "/srv/bin/deploy")"),
                             std::chrono::seconds(table.number("timeout", 1'800, 1, 86'400)),
                             table.number("tries", 3, 1, 10),
                             std::chrono::seconds(table.number("pause", 10, 0, 3'600)),
                             table.flag("newest-only", false),
                             table.flag("sandbox", true),
                             table.texts("mounts", R"(mounts = ["/var/lib/fasttrunk/deploy"])"),
                             table.texts("env", R"(env = ["GH_TOKEN"])")};
    for (const fs::path mount : settings.mounts) {
        if (!mount.is_absolute()) {
            table.mistake("mounts", '"' + mount.string() + "\" is not an absolute path", "start it with /");
        }
    }
    return settings;
}

}  // namespace

std::vector<Model> read_models(const toml::node& tables, const fs::path& file) {
    std::vector<Model> models;
    for (const ConfigTable& table : ConfigTable::list(tables, file, "model", model_keys, "docs/operate/models.md")) {
        models.push_back(read_model(table));
        if (models.size() > models_max) {
            table.mistake("name", "there is a third model", "keep the one that decides, and one for when it is unsure");
        }
        if (models.size() > 1 && (models[0].family == models[1].family || models[0].name == models[1].name)) {
            table.mistake(
                "family",
                fmt::format("both models are of the family \"{}\", and would make the same mistakes", models[0].family),
                "choose another second model; or, if their names mislead, give each its family");
        }
    }
    return models;
}

EmbeddingModel read_embeddings(const toml::node& node, const fs::path& file) {
    constexpr auto keys = std::to_array<std::string_view>({"url", "name", "key", "key-file", "key-env", "similarity"});
    const ConfigTable table = ConfigTable::one(node, file, "embeddings", keys, "docs/operate/models.md");
    return {call_url(read_url(table), Model::Api::openai, "/embeddings"),
            table.text("name", R"(name = "MODEL", as its server knows it)"), table.secret("key"),
            table.file("key-file"), read_thousandths(table, "similarity", EmbeddingModel{}.similarity_min_thousandths)};
}

std::vector<UpstreamAccess> read_upstreams(const toml::node& tables, const fs::path& file) {
    std::vector<UpstreamAccess> known;
    for (const ConfigTable& table :
         ConfigTable::list(tables, file, "upstream", upstream_keys, "docs/operate/upstream.md")) {
        known.push_back(read_access(table));
        if (std::ranges::count(known, known.back().url, &UpstreamAccess::url) > 1) {
            table.mistake("url", "an earlier table has the same", "put their keys together in one");
        }
    }
    return known;
}

std::vector<ReleaseSettings> read_releases(const toml::node& tables, const fs::path& file) {
    std::vector<ReleaseSettings> all;
    for (const ConfigTable& table :
         ConfigTable::list(tables, file, "release", release_keys, "docs/operate/releases.md")) {
        all.push_back(read_release(table));
        if (std::ranges::count(all, all.back().repository, &ReleaseSettings::repository) > 1) {
            table.mistake("repo", "an earlier table has the same", "have one command do both");
        }
    }
    return all;
}

ProviderSettings read_provider(const toml::node& node, const fs::path& file) {
    constexpr auto keys = std::to_array<std::string_view>(
        {"issuer", "label", "client-id", "client-secret", "client-secret-file", "client-secret-env", "ca-file",
         "scopes", "name-claim", "groups-claim", "viewers", "members", "admins"});
    const ConfigTable table = ConfigTable::one(node, file, "oidc", keys, "docs/operate/sign-in.md");
    ProviderSettings settings{.issuer = table.text("issuer", R"(issuer = "https://login.example.com")"),
                              .client_id = table.text("client-id", R"(client-id = "fasttrunk")"),
                              .client_secret = table.secret("client-secret"),
                              .client_secret_file = table.file("client-secret-file"),
                              .ca_file = table.file("ca-file")};
    if (!is_plain_web_address(settings.issuer) || !is_safe_for_secrets(settings.issuer) ||
        settings.issuer.contains("/.well-known/")) {
        table.mistake("issuer", "it is not an issuer's https address",
                      "give what comes before /.well-known/openid-configuration; http is only for this machine");
    }
    const auto text_or = [&](std::string_view key, const std::string& usual) {
        return table.find(key) != nullptr ? table.text(key, fmt::format(R"({} = "{}")", key, usual)) : usual;
    };
    settings.label = text_or("label", http_client::parse_url(settings.issuer).value().host);
    settings.name_claim = text_or("name-claim", settings.name_claim);
    settings.groups_claim = text_or("groups-claim", settings.groups_claim);
    if (table.find("scopes") != nullptr) {
        settings.scopes = table.texts("scopes", R"(scopes = ["profile", "groups"])");
        std::erase(settings.scopes, "openid");
    }
    settings.groups = {{Role::viewer, table.texts("viewers", R"(viewers = ["GROUP"])")},
                       {Role::member, table.texts("members", R"(members = ["GROUP"])")},
                       {Role::admin, table.texts("admins", R"(admins = ["GROUP"])")}};
    return settings;
}

}  // namespace ft
