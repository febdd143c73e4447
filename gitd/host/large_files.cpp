#include "gitd/host/large_files.hpp"

#include <unordered_set>

#include <fmt/format.h>

#include "gitd/host/repository.hpp"
#include "hooks/scan/pattern.hpp"
#include "lanes/merge/attributes.hpp"
#include "notes/git/tree_diff.hpp"
#include "notes/secrets.hpp"

namespace ft {
namespace {

constexpr std::size_t named_files_max = 200;

/// Whether the tree's `.lfsconfig` sends git-lfs to another server.
bool uses_other_server(const Oid& root, Trees& trees) {
    static const Pattern names_url(R"((?im)^\s*(\[[^\]]*\]\s*)?(lfs)?url\s*=)");
    const Entry config = trees.at(root).find(".lfsconfig");
    return config.is_file() && names_url.found_in(trees.objects().read(config.id, ObjectType::blob)->data);
}

bool names_lfs(const Oid& root, Trees& trees) {
    const Entry attributes = trees.at(root).find(".gitattributes");
    return attributes.is_file() && trees.objects().read(attributes.id, ObjectType::blob)->data.contains("filter=lfs");
}

/// Git LFS leaves an empty file as it is.
bool is_content(const Entry& file, const Objects& objects) {
    const ObjectPtr blob = file.is_file() ? objects.read(file.id, ObjectType::blob) : nullptr;
    return blob && !blob->data.empty() && !parse_lfs_pointer(blob->data);
}

}  // namespace

Refusable<void> check_pointers(const PreparedPush& push, const Ledger& ledger, Repository& repository) {
    const PushObjects objects(push, repository.store(), ledger);
    Trees trees(objects);
    const Oid& root = push.proposal.value().steps.back().tree_after;
    if (push.submission.order || !(names_lfs(root, trees) || repository.lfs().is_used())) {
        return {};
    }
    for (const Change& change : diff_trees(trees, push.proposal->base_tree, root)) {
        if (is_tracked_by_lfs(trees, root, change.path) && is_content(change.after, objects) &&
            !is_content(change.before, objects)) {
            return refuse(
                Code::invalid_object,
                mask_path(change.path).str() +
                    " belongs in Git LFS by .gitattributes, and has its content in place of a pointer",
                "in a clone, run git lfs install and git add --renormalize on that file, then amend the commit");
        }
    }
    return {};
}

std::optional<LfsPointer> lfs_object_of(const Change& file, const Oid& root, Trees& trees) {
    const auto pointer = file.after.is_file()
                             ? parse_lfs_pointer(trees.objects().read(file.after.id, ObjectType::blob)->data)
                             : std::nullopt;
    return pointer && is_tracked_by_lfs(trees, root, file.path) && !uses_other_server(root, trees) ? pointer
                                                                                                   : std::nullopt;
}

std::vector<LargeFile> find_absent_files(const PreparedPush& push, const Ledger& ledger, Repository& repository) {
    const PushObjects objects(push, repository.store(), ledger);
    Trees trees(objects);
    std::vector<LargeFile> absent;
    for (const Step& step : push.proposal.value().steps) {
        for (const Change& change : step.changes) {
            // A blob that is not new may be large, and is read only if it has to be a pointer.
            const NewObject* pushed = push.objects.item(change.after.id);
            const bool may_point =
                pushed != nullptr ? pushed->base || pushed->held->data.size() < lfs_pointer_bytes_max
                                  : change.after.is_file() && is_tracked_by_lfs(trees, step.tree_after, change.path);
            if (auto pointer = may_point ? lfs_object_of(change, step.tree_after, trees) : std::nullopt;
                pointer && !repository.lfs().has(*pointer)) {
                absent.push_back({change.path, std::move(*pointer)});
            }
        }
    }
    return absent;
}

Refusable<void> check_upstream_has(std::span<const LargeFile> absent, Repository& repository) {
    std::vector<LfsPointer> wanted;
    std::ranges::transform(absent, std::back_inserter(wanted), &LargeFile::pointer);
    auto missing = repository.upstream_files().missing(repository, wanted);
    if (!missing) {
        Refusal refusal =
            Refusal::of(Code::upstream, missing.error().message, "git lfs push origin HEAD, then push again");
        refusal.next = Next::retry;
        return std::unexpected(std::move(refusal));
    }
    std::ranges::sort(*missing);
    Refusal refusal = Refusal::of(Code::invalid_object, {},
                                  "git lfs push origin HEAD, then push again; git lfs install does that at each push");
    for (const LargeFile& file : absent) {
        if (std::ranges::binary_search(*missing, file.pointer) && refusal.paths.size() < named_files_max) {
            refusal.paths.push_back(
                {Code::invalid_object, file.path,
                 fmt::format("points to the LFS object {}, which the server lacks", file.pointer.oid)});
        }
    }
    if (refusal.paths.empty()) {
        return {};
    }
    refusal.message = refusal.paths.front().path.str() + ' ' + refusal.paths.front().reason;
    return std::unexpected(std::move(refusal));
}

Result<fs::path> provide_large_file(const LargeFile& file, Repository& repository) {
    if (auto fetched = repository.lfs().has(file.pointer)
                           ? Result<void>{}
                           : repository.upstream_files().fetch(repository, file.pointer, {});
        !fetched) {
        return fail(fetched.error().kind,
                    fmt::format("{} is in Git LFS, and {}", mask_path(file.path).str(), fetched.error().message),
                    fetched.error().hint);
    }
    return repository.lfs().path_of(file.pointer.oid);
}

Result<LfsPointer> store_large_file(std::string_view content, Repository& repository) {
    const LfsPointer pointer{to_hex(sha256(content)), content.size()};
    IncomingLfsObject object(repository.scratch(), pointer.oid, repository.limits().lfs_object_bytes_max);
    auto stored = object.write(content);
    stored = stored ? repository.lfs().add(pointer.oid, object.path()) : stored;
    return stored ? Result<LfsPointer>(pointer) : pass_on(stored);
}

}  // namespace ft
