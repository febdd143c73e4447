#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ft/oid.hpp"

/// The JSON that the server answers with. What cannot be read throws `Fault`.
namespace ft::bench {

/// What the server said about a push of one commit.
struct Verdict {
    bool accepted = false;  ///< The push succeeded, as git would see it.
    Oid landed;             ///< The commit's copy on trunk.
    Oid trunk;
    std::string code;
    std::string message;
    std::vector<std::string> paths;

    /// Whether the work must be done again on a newer trunk.
    [[nodiscard]] bool calls_for_redo() const {
        return code == "stale-read" || code == "same-edit" || code == "conflict";
    }
};

/// Reads the `ft: {...}` line among `messages`, and checks that it agrees with `accepted`.
[[nodiscard]] Verdict read_verdict(bool accepted, std::string_view messages);

/// What a take was given.
struct Taken {
    std::size_t intent = 0;
    Oid latest;  ///< The newest commit on any of its paths.
};

[[nodiscard]] Taken read_taken(std::string_view json);

/// The string under `key` in a JSON object.
[[nodiscard]] std::string read_field(std::string_view json, const std::string& key);

}  // namespace ft::bench
