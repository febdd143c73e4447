#pragma once

#include <string>
#include <string_view>

#include "gitd/client/clone.hpp"
#include "gitd/command_line/command.hpp"

namespace ft::client {

/// The stars let it match before the first landing, when there is no such ref yet.
inline constexpr std::string_view notes_refspec = "+refs/notes/firetrident*:refs/notes/firetrident*";

/// The remote that is the FastTrunk server, and the branches there that a command is about.
struct Remote {
    std::string name;  ///< Empty if the clone has none.
    std::string trunk;
    std::string branch;  ///< The protected branch that the work is for. Empty if it is for trunk.

    [[nodiscard]] const std::string& target() const { return branch.empty() ? trunk : branch; }
    [[nodiscard]] Remote on(const std::string& other) const { return {name, trunk, other == trunk ? "" : other}; }
    [[nodiscard]] std::string tracking_ref() const { return "refs/remotes/" + tracking_name(); }
    /// `origin/main`.
    [[nodiscard]] std::string tracking_name() const { return name + '/' + target(); }
};

/// `--remote` and `--trunk`, which the functions below read.
[[nodiscard]] Parameter remote_parameter();
[[nodiscard]] Parameter trunk_parameter();

/// The value of `option`. Throws `Failure` if no branch can have that name.
[[nodiscard]] std::optional<std::string> typed_branch(const Clone& clone, const Arguments& arguments,
                                                      const std::string& option);

/// Goes by what the clone knows, and contacts nobody.
[[nodiscard]] Remote guess_remote(const Clone& clone, const Arguments& arguments);

/// Throws `Failure` if the clone has no remote to go by.
[[nodiscard]] std::string require_remote_name(const Clone& clone, const Arguments& arguments);

enum class Ask { if_unknown, always };

/// For commands that go online anyway: there must be a remote, and it is asked what its trunk is.
[[nodiscard]] Remote require_remote(const Clone& clone, const Arguments& arguments, Ask ask = Ask::if_unknown);

/// Fetches trunk, the target and the notes, and returns the target: none while the repository is empty.
Oid fetch_trunk(const Clone& clone, const Remote& remote);

/// The best copy of the target that the clone has.
struct LocalTrunk {
    std::string ref;
    std::string name;
    Oid tip;  ///< None if there is no commit at all.
};

[[nodiscard]] LocalTrunk find_local_trunk(const Clone& clone, const Remote& remote);

/// The commit whose policy holds for work on `tip`, which is the target's: all branches are under trunk's.
[[nodiscard]] Oid policy_commit(const Clone& clone, const Remote& remote, const Oid& tip);

}  // namespace ft::client
