#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include "ft/text.hpp"

namespace ft {

/// A path from a repository's root: any bytes, names joined by single slashes. The default is the root itself.
class Path {
public:
    Path() = default;
    /// `bytes` is already in normal form, as a path taken from a tree is.
    explicit Path(std::string bytes) : bytes_(std::move(bytes)) {}

    /// Reads a path that someone typed. One that is empty, absolute or goes through `..` has no meaning here.
    [[nodiscard]] static std::optional<Path> parse(std::string_view typed) {
        if (typed.empty() || typed.starts_with('/') || typed.contains('\0')) {
            return std::nullopt;
        }
        Path path;
        for (const std::string_view name : split(typed, '/')) {
            if (name == "..") {
                return std::nullopt;
            }
            if (!name.empty() && name != ".") {
                path = path / name;
            }
        }
        return path;
    }

    [[nodiscard]] const std::string& str() const { return bytes_; }
    [[nodiscard]] bool is_root() const { return bytes_.empty(); }
    [[nodiscard]] std::string_view name() const { return std::string_view(bytes_).substr(bytes_.rfind('/') + 1); }
    [[nodiscard]] std::string_view first_name() const { return cut(bytes_, '/').first; }

    [[nodiscard]] Path parent() const {
        const auto slash = bytes_.rfind('/');
        return slash == std::string::npos ? Path{} : Path(bytes_.substr(0, slash));
    }

    [[nodiscard]] Path operator/(std::string_view child) const {
        return Path(is_root() ? std::string(child) : (bytes_ + '/').append(child));
    }

    auto operator<=>(const Path&) const = default;
    static auto fields(auto& self) { return std::tie(self.bytes_); }

private:
    std::string bytes_;
};

}  // namespace ft
