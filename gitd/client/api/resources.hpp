#pragma once

#include <chrono>

#include "gitd/client/api/server.hpp"

/// The API's intents, outcomes and statuses, as commands name and print them.

/// How long to wait for a change that the server makes and lands, since it goes through the gate.
inline constexpr std::chrono::hours gate_patience{4};
namespace ft::client {

/// The intent that a worktree has taken, which `propose` names.
class TakenIntent {
public:
    explicit TakenIntent(const Clone& clone) : file_(clone.git_directory() / "fasttrunk" / "intent") {}

    [[nodiscard]] std::optional<std::string> id() const;
    void remember(const std::string& id) const;
    /// Does nothing if the worktree has taken another intent.
    void forget(const std::string& id) const;

private:
    fs::path file_;
};

/// `typed` if it is a whole number, as the ids of intents and events are. Throws `Failure` otherwise.
[[nodiscard]] std::string checked_id(const std::string& typed, std::string_view of_what);

/// The value of the option `name`, if it was given. Throws `Failure` unless it is a whole number up to `most`.
[[nodiscard]] std::optional<std::uint32_t> number_option(const Arguments& arguments, const std::string& name,
                                                         std::uint32_t most);

/// The texts in `list`, with commas between.
[[nodiscard]] std::string join_items(const Json& list, std::size_t item_bytes_max = std::string::npos);

/// Whether an intent has landed or been withdrawn.
[[nodiscard]] bool has_ended(const Json& intent);

/// Every line is indented, so that no text can pass for a line of the program's own.
void say_field(std::string_view label, const std::string& text);
/// The query that asks the API about the protected branch that `--branch` names. Empty without one.
[[nodiscard]] std::string branch_query(const Arguments& arguments);
/// Prints an intent on one line.
void say_intent_briefly(const Json& intent);
/// Prints all of an intent, with its notices, and the `recent` landings of a take.
void say_intent(const Json& intent);
void say_attempts(const Json& attempts);
void say_contest(const Json& contest);

/// Tells what became of a proposal after `deed`, and returns the exit code: refused if it was returned or is held.
[[nodiscard]] int say_outcome(const Json& outcome, const std::string& deed, bool as_json);

/// Tells what the checks have made of trunk, from a repository's status.
void say_certification(const Json& status);

}  // namespace ft::client
