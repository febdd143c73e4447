#pragma once

#include <string>
#include <string_view>

#include <git2/odb.h>
#include <git2/repository.h>

#include "ft/objects.hpp"
#include "gitd/os/files.hpp"
#include "notes/git/libgit2.hpp"

namespace ft::bench {

/// A bare repository on disk, read through libgit2 and not through any of the server's storage code.
class Repository final : public Objects {
public:
    explicit Repository(const fs::path& directory);

    [[nodiscard]] ObjectPtr find(const Oid& id) const override;

    /// None if there is no such ref.
    [[nodiscard]] Oid ref(std::string_view name) const;

private:
    libgit2::Handle<git_repository, git_repository_free> repository_;
    libgit2::Handle<git_odb, git_odb_free> objects_;
};

}  // namespace ft::bench
