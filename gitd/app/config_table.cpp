#include "gitd/app/config_table.hpp"

#include <fmt/core.h>

#include "ft/text.hpp"

namespace ft {

std::vector<ConfigTable> ConfigTable::list(const toml::node& tables, const fs::path& file, std::string_view name,
                                           std::span<const std::string_view> keys, std::string_view page) {
    if (!tables.is_array_of_tables()) {
        throw Mistake{
            {ErrorKind::invalid,
             fmt::format("{}:{}: {}: it must be a list of tables", file.string(), tables.source().begin.line, name),
             fmt::format("start each {0} with a line [[{0}]]", name)}};
    }
    std::vector<ConfigTable> listed;
    for (const toml::node& table : *tables.as_array()) {
        listed.push_back(one(table, file, name, keys, page));
    }
    return listed;
}

ConfigTable ConfigTable::one(const toml::node& table, const fs::path& file, std::string_view name,
                             std::span<const std::string_view> keys, std::string_view page) {
    if (!table.is_table()) {
        throw Mistake{{ErrorKind::invalid,
                       fmt::format("{}:{}: {}: it must be one table", file.string(), table.source().begin.line, name),
                       fmt::format("start it with a line [{}]", name)}};
    }
    const ConfigTable read(*table.as_table(), file, name);
    for (const auto& [key, value] : *table.as_table()) {
        if (std::ranges::count(keys, key.str()) == 0) {
            read.mistake(key.str(), "there is no such key", fmt::format("{} lists them", page));
        }
    }
    return read;
}

void ConfigTable::mistake(std::string_view key, std::string_view what, std::string hint) const {
    const toml::node* at = find(key);
    const std::uint32_t line = (at != nullptr ? at->source() : table_->source()).begin.line;
    throw Mistake{{ErrorKind::invalid, fmt::format("{}:{}: {}.{}: {}", file_->string(), line, name_, key, what),
                   std::move(hint)}};
}

std::string ConfigTable::text(std::string_view key, std::string_view example) const {
    std::string value(trim((*table_)[key].value_or(std::string_view{})));
    if (value.empty()) {
        mistake(key, table_->contains(key) ? "it must be a text in quotes" : "it is missing",
                fmt::format("write it as {}", example));
    }
    return value;
}

std::uint32_t ConfigTable::number(std::string_view key, std::uint32_t usual, std::int64_t least,
                                  std::int64_t most) const {
    const auto value = table_->contains(key) ? (*table_)[key].value_exact<std::int64_t>() : usual;
    if (!value || *value < least || *value > most) {
        mistake(key, fmt::format("it must be a whole number from {} to {}", least, most),
                "correct it, or leave it out");
    }
    return static_cast<std::uint32_t>(*value);
}

bool ConfigTable::flag(std::string_view key, bool usual) const {
    const toml::node* value = find(key);
    if (value != nullptr && !value->is_boolean()) {
        mistake(key, "it must be true or false", "write it without quotes");
    }
    return value != nullptr ? value->value_or(usual) : usual;
}

std::vector<std::string> ConfigTable::texts(std::string_view key, std::string_view example) const {
    const toml::node* list = find(key);
    if (list == nullptr) {
        return {};
    }
    if (!list->is_array() || !std::ranges::all_of(*list->as_array(), &toml::node::is_string)) {
        mistake(key, "it must be a list of texts in quotes", "write it as " + std::string(example));
    }
    std::vector<std::string> texts;
    for (const toml::node& item : *list->as_array()) {
        texts.emplace_back(item.value_or(""));
    }
    return texts;
}

fs::path ConfigTable::file(std::string_view key) const {
    if (!table_->contains(key)) {
        return {};
    }
    fs::path path = fs::absolute(file_->parent_path() / text(key, fmt::format("{} = \"keys/NAME\"", key)));
    if (!fs::is_regular_file(path)) {
        mistake(key, "there is no file at " + path.string(), "a relative path starts at the config file's directory");
    }
    return path;
}

std::string ConfigTable::secret(const std::string& key) const {
    std::string secret;
    for (const std::string& from : {key, key + "-file", key + "-env"}) {
        if (!table_->contains(from)) {
            continue;
        }
        if (!secret.empty()) {
            mistake(from, fmt::format("the {} is given twice", key),
                    fmt::format("keep one of {0}, {0}-file and {0}-env", key));
        }
        secret = text(from, fmt::format("{} = \"...\"", from));
        if (from.ends_with("-file")) {
            secret = trim(read_file(file(from)).value_or(""));
        } else if (from.ends_with("-env")) {
            secret = trim(environment_value(secret.c_str()));
        }
        if (secret.empty() || std::ranges::any_of(secret, [](char letter) { return letter <= ' '; })) {
            mistake(from, fmt::format("there is no {} there", key),
                    fmt::format("it should hold the {} alone, on one line; leave it out if none is needed", key));
        }
    }
    return secret;
}

}  // namespace ft
