#pragma once

#include <expected>
#include <stdexcept>
#include <string>
#include <utility>

namespace ft {

enum class ErrorKind {
    invalid,          ///< The input is malformed.
    unauthenticated,  ///< The caller has not shown who it is.
    forbidden,
    not_found,
    conflict,  ///< The request contradicts the present state.
    too_large,
    unsupported,
    busy,       ///< Nothing happened, and the same request may work later.
    uncertain,  ///< A write failed part of the way: it may or may not have taken effect.
    internal,
};

/// A failure that the caller is expected to handle: its kind, its cause, and what to do next.
struct Error {
    ErrorKind kind = ErrorKind::invalid;
    std::string message;
    std::string hint;
};

template <typename Value>
using Result = std::expected<Value, Error>;

[[nodiscard]] inline std::unexpected<Error> fail(ErrorKind kind, std::string message, std::string hint = {}) {
    return std::unexpected(Error{kind, std::move(message), std::move(hint)});
}

/// Passes on the failure of `result` from a function that returns another kind of value.
template <typename Value, typename Failure>
[[nodiscard]] std::unexpected<Failure> pass_on(std::expected<Value, Failure>& result) {
    return std::unexpected(std::move(result.error()));
}

/// Thrown where no caller can do better than give up the request: damaged data, a failed disk, a broken invariant.
class Fault : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Turns a failure that no caller can do anything about into a `Fault`.
inline void or_throw(const Result<void>& result) {
    if (!result) {
        throw Fault(result.error().message);
    }
}

[[noreturn, gnu::cold, gnu::noinline]] inline void throw_broken_invariant(const char* what) {
    throw Fault(std::string("broken invariant: ") + what);
}

/// An assertion that stays on in release builds.
inline void ensure(bool holds, const char* what) {
    if (!holds) {
        throw_broken_invariant(what);
    }
}

}  // namespace ft
