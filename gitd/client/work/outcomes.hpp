#pragma once

#include "gitd/client/json.hpp"

namespace ft::client {

/// Tells what became of a proposal after `deed`, and returns the exit code: refused if it was returned or is held.
[[nodiscard]] int say_outcome(const JsonView& outcome, const std::string& deed, bool as_json);

}  // namespace ft::client
