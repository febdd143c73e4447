#include "notes/git/libgit2.hpp"

#include <git2/common.h>
#include <git2/errors.h>
#include <git2/global.h>

namespace ft::libgit2 {

void start() {
    [[maybe_unused]] static const bool started = [] {
        check(git_libgit2_init(), "starting libgit2");
        // Callers keep their own cache; a second one would only double the memory.
        git_libgit2_opts(GIT_OPT_ENABLE_CACHING, 0);
        return true;
    }();
}

std::string last_error() {
    const git_error* error = git_error_last();
    return error != nullptr ? error->message : "no reason given";
}

void check(int code, std::string_view activity) {
    if (code < 0) {
        throw Fault(std::string(activity) + ": " + last_error());
    }
}

Oid to_oid(const git_oid& id) {
    return Oid::from_raw({reinterpret_cast<const char*>(id.id), Oid::size_bytes});
}

git_oid from_oid(const Oid& id) {
    git_oid converted{};
    std::memcpy(converted.id, id.bytes.data(), Oid::size_bytes);
    return converted;
}

}  // namespace ft::libgit2
