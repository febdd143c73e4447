#include "bench/audit/repository.hpp"

#include <git2/errors.h>
#include <git2/refs.h>

namespace ft::bench {

Repository::Repository(const fs::path& directory) {
    libgit2::start();
    const std::string activity = "opening " + directory.string();
    libgit2::check(repository_.open([&](auto out) { return git_repository_open_bare(out, directory.c_str()); }),
                   activity);
    libgit2::check(objects_.open([&](auto out) { return git_repository_odb(out, repository_.get()); }), activity);
}

ObjectPtr Repository::find(const Oid& id) const {
    const git_oid wanted = libgit2::from_oid(id);
    libgit2::Handle<git_odb_object, git_odb_object_free> object;
    const int code = object.open([&](auto out) { return git_odb_read(out, objects_.get(), &wanted); });
    if (code == GIT_ENOTFOUND) {
        return nullptr;
    }
    libgit2::check(code, "reading an object");
    return make_object(
        static_cast<ObjectType>(git_odb_object_type(object.get())),
        {static_cast<const char*>(git_odb_object_data(object.get())), git_odb_object_size(object.get())});
}

Oid Repository::ref(std::string_view name) const {
    git_oid id{};
    const int code = git_reference_name_to_id(&id, repository_.get(), std::string(name).c_str());
    if (code == GIT_ENOTFOUND) {
        return {};
    }
    libgit2::check(code, "reading a ref");
    return libgit2::to_oid(id);
}

}  // namespace ft::bench
