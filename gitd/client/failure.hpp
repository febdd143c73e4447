#pragma once

#include <string>
#include <utility>

#include "ft/error.hpp"

namespace ft::client {

/// Every command that is not a push ends with one of these.
inline constexpr int exit_done = 0;
inline constexpr int exit_refused = 1;  ///< It ran, and the answer is no.
inline constexpr int exit_unable = 2;

/// Ends the command. A command has one job, so only `main` catches this, to tell the user.
class Failure : public Fault {
public:
    explicit Failure(Error error) : Fault(error.message), error_(std::move(error)) {}

    [[nodiscard]] const Error& error() const { return error_; }

private:
    Error error_;
};

[[noreturn]] inline void give_up(ErrorKind kind, std::string message, std::string hint = {}) {
    throw Failure({kind, std::move(message), std::move(hint)});
}

}  // namespace ft::client
