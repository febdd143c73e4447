#include "gitd/upstream/large_files.hpp"

#include <set>

#include <fmt/format.h>

#include "ft/text.hpp"
#include "gitd/upstream/lfs_client.hpp"
#include "gitd/upstream/upstream_link.hpp"

namespace ft {
namespace {

using Batch = std::span<const LfsPointer>;

/// Calls `work` for each batch of `pointers`, and gives what the host throws as an error.
Result<void> in_batches(const UpstreamClient& client, const std::string& url, Batch pointers,
                        const std::function<void(LfsClient&, Batch)>& work) {
    try {
        LfsClient lfs(client.access_to(url), client.web_access_to(url));
        for (std::size_t at = 0; at < pointers.size(); at += LfsClient::batch_objects_max) {
            work(lfs, pointers.subspan(at, std::min(LfsClient::batch_objects_max, pointers.size() - at)));
        }
        return {};
    } catch (const HostTrouble& trouble) {
        return std::unexpected(trouble.error);
    }
}

/// The object is left in `incoming`, checked.
void download(LfsClient& lfs, const LfsPointer& pointer, const LfsAction& action, IncomingLfsObject& incoming,
              Repository& repository, const UpstreamFiles::Sink& sink) {
    if (const std::uint64_t most = repository.limits().lfs_object_bytes_max; pointer.size > most) {
        throw HostTrouble{lfs_object_too_large(most)};
    }
    Result<void> written;
    try {
        lfs.download(pointer, action, [&](std::string_view piece) {
            const auto obstacle = repository.write_obstacle();
            if (!repository.attempt("an LFS object could not be stored",
                                    [&] { written = obstacle ? std::unexpected(*obstacle) : incoming.write(piece); })) {
                written = fail(ErrorKind::internal, "the server could not store it",
                               "the operator will find the cause in its log");
            }
            return written && (!sink || sink(piece));
        });
    } catch (const HostTrouble&) {
        or_trouble(written);
        throw;
    }
    or_trouble(incoming.finish());
}

/// The pointers among the blobs that `git rev-list` finds for `revisions`, which are one a line.
std::vector<LfsPointer> pointers_in(Repository& repository, const fs::path& git_directory, const std::string& revisions,
                                    bool is_all) {
    const auto git = [&](std::vector<std::string> arguments) {
        Command command = repository.store().git(std::move(arguments));
        command.environment.front() = "GIT_DIR=" + git_directory.string();
        return command;
    };
    const std::string ids = run_or_throw(git({"rev-list", "--objects", "--no-object-names", "--filter=object:type=blob",
                                              fmt::format("--filter=blob:limit={}", lfs_pointer_bytes_max),
                                              "--filter-provided-objects", is_all ? "--all" : "--stdin"}),
                                         revisions);
    std::set<LfsPointer> pointers;
    std::string unread;
    const auto take = [&](std::string_view piece) {
        std::string_view rest = unread.append(piece);
        while (rest.contains('\n')) {
            const auto [head, after] = cut(rest, '\n');
            const std::size_t size = parse_number<std::size_t>(head).value();
            if (after.size() <= size) {
                break;
            }
            if (auto pointer = parse_lfs_pointer(after.substr(0, size))) {
                pointers.insert(std::move(*pointer));
            }
            rest = after.substr(size + 1);
        }
        unread.erase(0, unread.size() - rest.size());
        return true;
    };
    ensure(Child(git({"cat-file", "--buffer", "--batch=%(objectsize)"}))
                   .communicate(ids, take, [](std::string_view) { return true; }) == 0,
           "git reads the blobs that it has listed");
    return {pointers.begin(), pointers.end()};
}

/// Whether any branch or tag asks for Git LFS, or trunk ever has. A pointer elsewhere is only text.
bool has_used_lfs(Repository& repository) {
    return !run_or_throw(repository.store().git(
                             {"log", "--all", "-1", "--format=%H", "-Gfilter=lfs", "--", ":(glob)**/.gitattributes"}))
                .empty();
}

}  // namespace

Result<std::vector<LfsPointer>> FilesOfUpstreams::missing(Repository& repository,
                                                          std::span<const LfsPointer> wanted) const {
    const auto upstream = repository.upstream();
    if (!upstream) {
        return std::vector(wanted.begin(), wanted.end());
    }
    std::vector<LfsPointer> lacking;
    auto asked = in_batches(*client_, upstream->url, wanted, [&](LfsClient& lfs, Batch batch) {
        const auto found = lfs.find(batch);
        std::ranges::copy_if(batch, std::back_inserter(lacking),
                             [&](const LfsPointer& one) { return !found.contains(one); });
    });
    return asked ? Result<std::vector<LfsPointer>>(std::move(lacking)) : pass_on(asked);
}

Result<void> FilesOfUpstreams::fetch(Repository& repository, const LfsPointer& wanted, const Sink& sink) const {
    const Error absent{ErrorKind::not_found, fmt::format("the server lacks its object {}", wanted.oid),
                       "run git lfs push --all origin in a clone that has it"};
    const auto upstream = repository.upstream();
    if (!upstream) {
        return std::unexpected(absent);
    }
    return in_batches(*client_, upstream->url, {&wanted, 1}, [&](LfsClient& lfs, Batch batch) {
        const auto found = lfs.find(batch);
        if (found.empty()) {
            throw HostTrouble{absent};
        }
        IncomingLfsObject incoming(repository.scratch(), wanted.oid, wanted.size);
        download(lfs, wanted, found.begin()->second, incoming, repository, sink);
        repository.lfs().install(wanted.oid, incoming.path());
    });
}

Result<void> send_large_files(const UpstreamClient& client, Repository& repository, const RemoteCall& call,
                              const fs::path& git_directory) {
    if (!repository.lfs().is_used()) {
        return {};
    }
    std::string revisions;
    for (const PushedRef& ref : call.refs) {
        revisions += ref.to && !ref.name.starts_with("refs/notes/") ? ref.to.hex() + '\n' : "";
        revisions += ref.replaces && repository.store().type_of(ref.replaces) ? '^' + ref.replaces.hex() + '\n' : "";
    }
    for (const Oid& known : {call.trunk, repository.head().tip}) {
        revisions += known ? '^' + known.hex() + '\n' : "";
    }
    std::vector<LfsPointer> pointers = pointers_in(repository, git_directory, revisions, false);
    std::erase_if(pointers, [&](const LfsPointer& pointer) { return !repository.lfs().has(pointer); });
    return in_batches(client, call.url, pointers, [&](LfsClient& lfs, Batch batch) {
        lfs.upload(batch, [&](const LfsPointer& pointer) { return repository.lfs().path_of(pointer.oid).string(); });
    });
}

Result<void> take_all_large_files(const UpstreamClient& client, Repository& repository, const std::string& url) {
    repository.store().flush();
    std::vector<LfsPointer> pointers = has_used_lfs(repository)
                                           ? pointers_in(repository, repository.store().directory(), {}, true)
                                           : std::vector<LfsPointer>{};
    // What one node of a cluster has fetched, the others may lack.
    std::erase_if(pointers, [&](const LfsPointer& pointer) {
        return repository.lfs().has(pointer) && !repository.is_replicated();
    });
    return in_batches(client, url, pointers, [&](LfsClient& lfs, Batch batch) {
        for (const auto& [pointer, action] : lfs.find(batch)) {
            IncomingLfsObject incoming(repository.scratch(), pointer.oid, pointer.size);
            download(lfs, pointer, action, incoming, repository, {});
            or_trouble(repository.lfs().add(pointer.oid, incoming.path()));
        }
    });
}

}  // namespace ft
