#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <git2/oid.h>

#include "ft/oid.hpp"

namespace ft::libgit2 {

/// Sets libgit2 up, once. Call it before any other use.
void start();

/// What the last failed call on this thread said.
[[nodiscard]] std::string last_error();

/// Throws `Fault`, naming `activity`, if `code` is a failure.
void check(int code, std::string_view activity);

[[nodiscard]] Oid to_oid(const git_oid& id);
[[nodiscard]] git_oid from_oid(const Oid& id);

/// Owns a libgit2 handle: `Handle<git_odb, git_odb_free>`.
template <typename Type, void (*release)(Type*)>
class Handle {
public:
    [[nodiscard]] Type* get() const { return owned_.get(); }

    /// Fills the handle through `open`, which gets the out-parameter and returns libgit2's code.
    template <typename Open>
    [[nodiscard]] int open(Open&& open) {
        Type* raw = nullptr;
        const int code = std::forward<Open>(open)(&raw);
        owned_.reset(raw);
        return code;
    }

private:
    struct Release {
        void operator()(Type* raw) const { release(raw); }
    };
    std::unique_ptr<Type, Release> owned_;
};

}  // namespace ft::libgit2
