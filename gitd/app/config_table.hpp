#pragma once

#include <span>
#include <string>

#include <toml++/toml.h>

#include "ft/error.hpp"
#include "gitd/os/files.hpp"

namespace ft {

/// One of the config file's tables, such as a `[[model]]`. Its readers throw `Mistake`.
class ConfigTable {
public:
    struct Mistake {
        Error error;
    };

    /// The tables of the list `name`, which have no other keys than `keys`. `page` is where those are described.
    [[nodiscard]] static std::vector<ConfigTable> list(const toml::node& tables, const fs::path& file,
                                                       std::string_view name, std::span<const std::string_view> keys,
                                                       std::string_view page);

    /// As `list`, for a table that is there once.
    [[nodiscard]] static ConfigTable one(const toml::node& table, const fs::path& file, std::string_view name,
                                         std::span<const std::string_view> keys, std::string_view page);

    [[noreturn]] void mistake(std::string_view key, std::string_view what, std::string hint) const;

    [[nodiscard]] const toml::node* find(std::string_view key) const { return table_->get(key); }
    [[nodiscard]] std::string text(std::string_view key, std::string_view example) const;
    [[nodiscard]] std::uint32_t number(std::string_view key, std::uint32_t usual, std::int64_t least,
                                       std::int64_t most) const;
    [[nodiscard]] bool flag(std::string_view key, bool usual) const;
    [[nodiscard]] std::vector<std::string> texts(std::string_view key, std::string_view example) const;
    /// Empty if `key` is not given. The file must exist.
    [[nodiscard]] fs::path file(std::string_view key) const;
    /// From `key` itself, the file that `key-file` names, or the variable that `key-env` does. Empty with none of them.
    [[nodiscard]] std::string secret(const std::string& key) const;

private:
    ConfigTable(const toml::table& table, const fs::path& file, std::string_view name)
        : table_(&table), file_(&file), name_(name) {}

    const toml::table* table_;
    const fs::path* file_;
    std::string_view name_;
};

}  // namespace ft
