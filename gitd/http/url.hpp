#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

/// What the path and the query of a request name.
namespace ft {

inline constexpr std::string_view api_prefix = "/api/";

[[nodiscard]] std::map<std::string, std::string> parse_query(std::string_view query);

/// The decoded parts after `api_prefix`.
[[nodiscard]] std::vector<std::string> api_path(std::string_view path);

/// `/NAME.git/REST` or `/NAME/REST`.
struct GitPath {
    std::string name;
    std::string_view rest;

    explicit GitPath(std::string_view path);

    [[nodiscard]] bool advertises() const { return rest == "info/refs"; }
    [[nodiscard]] bool is_lfs() const { return rest.starts_with("info/lfs/"); }
    [[nodiscard]] bool is_git() const {
        return advertises() || rest == "git-upload-pack" || rest == "git-receive-pack";
    }
    [[nodiscard]] std::string service(std::string_view query) const {
        return advertises() ? parse_query(query)["service"] : std::string(rest);
    }
};

}  // namespace ft
