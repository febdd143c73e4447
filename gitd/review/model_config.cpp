#include "gitd/review/model_config.hpp"

#include <array>
#include <cmath>

#include <fmt/core.h>

#include "ft/text.hpp"

namespace ft {
namespace {

constexpr std::size_t models_max = 2;
constexpr auto key_names =
    std::to_array<std::string_view>({"api", "url", "name", "family", "key", "key-file", "key-env", "timeout-seconds",
                                     "retries", "answer-tokens", "confidence"});

/// `claude` for `anthropic/claude-sonnet-4`.
std::string family_of(std::string_view name) {
    const std::string model = ascii_lower(name.substr(name.rfind('/') + 1));
    return model.substr(0, model.find_first_not_of("abcdefghijklmnopqrstuvwxyz"));
}

/// Each provider's own libraries take a base address, Anthropic's without the version and OpenAI's with it.
std::string call_url(std::string url, Model::Api api) {
    url.erase(url.find_last_not_of('/') + 1);
    const std::string_view call = api == Model::Api::anthropic ? "/messages" : "/chat/completions";
    if (url.ends_with(call) || url.contains('?')) {
        return url;
    }
    const bool has_version = api == Model::Api::anthropic ? url.ends_with("/v1") : std::ranges::count(url, '/') > 2;
    return url.append(has_version ? "" : "/v1").append(call);
}

class ModelReader {
public:
    struct Mistake {
        Error error;
    };

    ModelReader(const toml::table& table, const fs::path& file) : table_(&table), file_(&file) {}

    [[noreturn]] void mistake(std::string_view key, std::string_view what, std::string hint) const {
        const toml::node* at = table_->get(key);
        const std::uint32_t line = (at != nullptr ? at->source() : table_->source()).begin.line;
        throw Mistake{{ErrorKind::invalid, fmt::format("{}:{}: model.{}: {}", file_->string(), line, key, what),
                       std::move(hint)}};
    }

    [[nodiscard]] Model read() const {
        for (const auto& [key, value] : *table_) {
            if (std::ranges::count(key_names, key.str()) == 0) {
                mistake(key.str(), "there is no such key", "docs/models.md lists them");
            }
        }
        Model model;
        const std::string api = ascii_lower(text("api", R"(api = "anthropic" or api = "openai")"));
        if (api != "anthropic" && api != "openai") {
            mistake("api", "there is no such API",
                    R"(give "anthropic", or "openai" for any server that speaks chat completions)");
        }
        model.api = api == "anthropic" ? Model::Api::anthropic : Model::Api::openai;
        const std::string url = text("url", R"(url = "http://127.0.0.1:11434/v1")");
        if ((!url.starts_with("http://") && !url.starts_with("https://")) || url.ends_with("//") || url.contains(' ')) {
            mistake("url", "it is not an http or https URL", R"(write it as url = "https://HOST/v1")");
        }
        model.url = call_url(url, model.api);
        model.name = text("name", R"(name = "MODEL", as its server knows it)");
        model.family =
            table_->contains("family") ? ascii_lower(text("family", R"(family = "llama")")) : family_of(model.name);
        model.key = key();
        model.key_file = table_->contains("key-file") ? file_->parent_path() / text("key-file", {}) : "";
        model.timeout =
            std::chrono::seconds(number("timeout-seconds", static_cast<std::uint32_t>(model.timeout.count()), 1, 3600));
        model.retries = number("retries", model.retries, 0, 10);
        model.answer_tokens = number("answer-tokens", model.answer_tokens, 1, 1'000'000);
        if (const toml::node* given = table_->get("confidence")) {
            const double share = given->is_number() ? given->value_or(-1.0) : -1;
            if (!(share >= 0 && share <= 1)) {
                mistake("confidence", "it must be a number from 0 to 1", "write it as confidence = 0.8");
            }
            model.confidence_min_thousandths = static_cast<std::uint32_t>(std::lround(share * 1000));
        }
        return model;
    }

private:
    [[nodiscard]] std::string text(std::string_view key, std::string_view example) const {
        std::string value(trim((*table_)[key].value_or(std::string_view{})));
        if (value.empty()) {
            mistake(key, table_->contains(key) ? "it must be a text in quotes" : "it is missing",
                    fmt::format("write it as {}", example));
        }
        return value;
    }

    [[nodiscard]] std::uint32_t number(std::string_view key, std::uint32_t usual, std::int64_t least,
                                       std::int64_t most) const {
        const auto value = table_->contains(key) ? (*table_)[key].value_exact<std::int64_t>() : usual;
        if (!value || *value < least || *value > most) {
            mistake(key, fmt::format("it must be a whole number from {} to {}", least, most),
                    "correct it, or leave it out");
        }
        return static_cast<std::uint32_t>(*value);
    }

    [[nodiscard]] std::string key() const {
        std::string key;
        for (const std::string_view from : {"key", "key-file", "key-env"}) {
            if (!table_->contains(from)) {
                continue;
            }
            if (!key.empty()) {
                mistake(from, "the key is given twice", "keep one of key, key-file and key-env");
            }
            key = text(from, fmt::format("{} = \"...\"", from));
            if (from == "key-file") {
                const fs::path path = file_->parent_path() / key;
                key = trim(fs::is_regular_file(path) ? read_file(path).value_or("") : "");
            } else if (from == "key-env") {
                const char* value = std::getenv(key.c_str());
                key = trim(value != nullptr ? value : "");
            }
            if (key.empty() || std::ranges::any_of(key, [](char letter) { return letter <= ' '; })) {
                mistake(from, "there is no key there",
                        "it should hold the key alone, on one line; leave it out for a server that needs none");
            }
        }
        return key;
    }

    const toml::table* table_;
    const fs::path* file_;
};

}  // namespace

Result<std::vector<Model>> read_models(const toml::node& tables, const fs::path& file) {
    if (!tables.is_array_of_tables()) {
        return fail(ErrorKind::invalid,
                    fmt::format("{}:{}: model: it must be a list of tables", file.string(), tables.source().begin.line),
                    "start each model with a line [[model]]");
    }
    std::vector<Model> models;
    try {
        for (const toml::node& table : *tables.as_array()) {
            const ModelReader reader(*table.as_table(), file);
            models.push_back(reader.read());
            if (models.size() > models_max) {
                reader.mistake("name", "there is a third model",
                               "keep the one that decides, and one for when it is unsure");
            }
            if (models.size() > 1 && (models[0].family == models[1].family || models[0].name == models[1].name)) {
                reader.mistake("family",
                               fmt::format("both models are of the family \"{}\", and would make the same mistakes",
                                           models[0].family),
                               "choose another second model; or, if their names mislead, give each its family");
            }
        }
    } catch (const ModelReader::Mistake& found) {
        return std::unexpected(found.error);
    }
    return models;
}

}  // namespace ft
