#pragma once

#include <string>

#include "ft/outcome.hpp"

/// The JSON forms that are also used outside the API.
namespace ft {

/// An outcome on one line, in ASCII.
[[nodiscard]] std::string outcome_line(const Outcome& outcome);

[[nodiscard]] std::string error_body(const Error& error);
[[nodiscard]] unsigned status_of(ErrorKind kind);

}  // namespace ft
