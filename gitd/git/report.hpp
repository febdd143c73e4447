#pragma once

#include <string>

#include "ft/outcome.hpp"

/// What a pusher is told. Text that came from users is made safe for a terminal here.
namespace ft {

/// The lines that git shows after `remote:`.
[[nodiscard]] std::string describe(const Outcome& outcome, std::string_view trunk, Time now);

/// `code: reason` on one short line, for git's own report of the ref.
[[nodiscard]] std::string summarize(const Refusal& refusal);

/// The refusal of a push that failed with `error` before it could be judged.
[[nodiscard]] Refusal refusal_for(const Error& error);

}  // namespace ft
