#include "gitd/upstream/upstream_client.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>

#include "gitd/host/quarantine.hpp"
#include "gitd/os/crash_point.hpp"
#include "gitd/upstream/large_files.hpp"
#include "notes/secrets.hpp"
#include "notes/text/encoding.hpp"

namespace ft {
namespace {

using namespace std::chrono_literals;
using Problem = RemoteResult::Problem;

// Less than the time for which a stopping server keeps its connections, so that the pushes get their answers.
constexpr auto push_grace = 3s;
constexpr std::size_t said_bytes_max = 1'000;

/// Puts what a host said on one line, without secrets, since it goes into a ref's status and the log.
std::string fit_to_show(std::string said, const std::string& token) {
    boost::replace_all(said, token, "*");
    std::ranges::replace(said, '\r', '\n');
    std::string line;
    for (const std::string_view part : split(said, '\n')) {
        line.append(line.empty() || trim(part).empty() ? "" : "; ").append(trim(part));
    }
    return clip(printable(mask_secrets(line)), said_bytes_max);
}

/// libgit2 asks a host only for the kind of key that is listed first, and libssh2 1.10 checks an RSA key only by
/// SHA-1, which hosts refuse.
std::string with_best_keys_first(std::string_view known_hosts) {
    std::vector<std::string_view> lines = split(known_hosts, '\n');
    std::ranges::stable_sort(lines, {}, [](std::string_view line) {
        return line.contains("ssh-ed25519") ? 0 : line.contains("ecdsa-sha2-") ? 1 : 2;
    });
    std::string sorted;
    for (const std::string_view line : lines) {
        sorted.append(line) += '\n';
    }
    return sorted;
}

/// The directory for one `RemoteCall`: a bare repository that borrows the objects of `store`, if there is one.
class CallDirectory {
public:
    CallDirectory(std::span<const UpstreamAccess> access, const Storage& storage, GitStore* store)
        : access_(access), storage_(&storage), directory_(storage.directory.scratch()) {
        for (const char* part : {"objects/pack", "objects/info", "refs/heads", ".ssh"}) {
            fs::create_directories(path() / part);
        }
        NewFile(path() / "HEAD").write("ref: refs/heads/none\n");
        if (store != nullptr) {
            store->flush();
            kept_ = store->git({}).kept;
            NewFile(path() / "objects/info/alternates").write(fs::absolute(store->directory() / "objects").string());
        }
    }

    [[nodiscard]] fs::path path() const { return fs::absolute(directory_.path()); }

    [[nodiscard]] RemoteResult make(RemoteCall call) const {
        call.access = access_for(call.url, access_, storage_->directory.keys());
        call.pack_bytes_max = storage_->limits.pack_bytes_max;
        call.directory = path();
        NewFile(path() / ".ssh/known_hosts")
            .write(with_best_keys_first(read_file(call.access.known_hosts).value_or("")));
        RemoteResult result = run_child(call);
        result.said = fit_to_show(std::move(result.said), call.access.token);
        return result;
    }

private:
    [[nodiscard]] RemoteResult run_child(const RemoteCall& call) const {
        const std::chrono::seconds silence_max(storage_->limits.upstream_silence_seconds_max);
        auto heard = std::chrono::steady_clock::now();
        auto serving = heard;
        std::string answer;
        std::string said;
        const auto goes_on = [&](std::string_view piece, std::string& kept) {
            const auto now = std::chrono::steady_clock::now();
            heard = piece.empty() ? heard : now;
            serving = storage_->is_stopping ? serving : now;
            kept += piece;
            std::erase(said, '\0');
            if (now - heard > silence_max) {
                said = fmt::format("it was silent for {} s (upstream_silence_seconds_max)", silence_max.count());
            } else if (now - serving > (call.kind == RemoteCall::Kind::push ? push_grace : 0s)) {
                said = "the server stopped waiting for it, because it is stopping";
            } else {
                return true;
            }
            return false;
        };
        const int code = Child({.arguments = {"/proc/self/exe", std::string(remote_call_argument)},
                                .environment = {"HOME=" + path().string(), "XDG_CONFIG_HOME=" + path().string()},
                                .isolate_git = true,
                                .silence = 100ms})
                             .communicate(
                                 codec::encode(call), [&](std::string_view piece) { return goes_on(piece, answer); },
                                 [&](std::string_view piece) { return goes_on(piece, said); });
        if (code == 0) {
            return codec::decode<RemoteResult>(answer);
        }
        return {.push_result = fs::exists(path() / sending_mark) ? UpstreamReport::PushResult::unknown
                                                                 : UpstreamReport::PushResult::not_sent,
                .problem = Problem::unreachable,
                .said = said.empty() ? fmt::format("the connection's process ended with status {}", code) : said};
    }

    std::span<const UpstreamAccess> access_;
    const Storage* storage_;
    ScratchDirectory directory_;
    std::shared_ptr<const void> kept_;
};

}  // namespace

std::optional<Error> problem_in(const RemoteResult& result) {
    const auto problem = [&](ErrorKind kind, std::string_view what, std::string hint) {
        return Error{kind, fmt::format("the upstream {}: {}", what, result.said), std::move(hint)};
    };
    switch (result.problem) {
        case Problem::none:
            return std::nullopt;
        case Problem::unreachable:
            return problem(ErrorKind::busy, "cannot be reached", "try again when it is back, or check its address");
        case Problem::host_key:
            return problem(ErrorKind::invalid, "is not trusted",
                           "the operator compares that key with the one that the host publishes, and adds it to "
                           "keys/known_hosts in the data directory: ssh-keyscan -p PORT HOST");
        case Problem::certificate:
            return problem(ErrorKind::invalid, "is not trusted",
                           "the operator names its authority as ca-file under [[upstream]] in the server's config");
        case Problem::denied:
            return problem(ErrorKind::forbidden, "does not let the server in",
                           "the operator checks the address, and gives the server a key (keys/upstream in the data "
                           "directory) or a token (under [[upstream]] in its config) that may write there");
        case Problem::refused:
            return problem(ErrorKind::forbidden, "refused the push",
                           "if it objects to your change, mend that; if the branch is protected, an admin there lets "
                           "the server's key or token push to it; then push again");
        case Problem::host_fault:
            return problem(ErrorKind::uncertain, "has a fault of its own",
                           "do not redo it: it stays queued, and the server tries again. Push the same commit again "
                           "for the verdict");
        case Problem::not_ours:
            break;
    }
    return problem(ErrorKind::conflict, "is left as it is", "rename that ref there, and this one follows");
}

RemoteResult UpstreamClient::list(const std::string& url) const {
    return CallDirectory(access_, *storage_, nullptr).make({RemoteCall::Kind::list, url});
}

ForgeAccess UpstreamClient::web_access_to(const std::string& url) const {
    const UpstreamAccess access = access_to(url);
    return {url,
            access.api_url,
            access.token,
            access.ca_file,
            storage_->limits.upstream_silence_seconds_max,
            [storage = storage_] { return storage->is_stopping.load(); }};
}

Result<RemoteResult> UpstreamClient::fetch(const RepositoryPtr& repository, const RemoteCall& call) const {
    if (auto obstacle = repository->write_obstacle()) {
        return std::unexpected(std::move(*obstacle));
    }
    // The directory flushes, so what `call` names to the host is on disk.
    const CallDirectory directory(access_, *storage_, &repository->store());
    RemoteResult result = directory.make(call);
    if (auto problem = problem_in(result)) {
        return std::unexpected(std::move(*problem));
    }
    for (const fs::path& pack : list_packs(directory.path() / "objects/pack")) {
        Quarantine quarantine(repository, {});
        if (auto sound = quarantine.index(file_of(pack, ".pack"), Strictness::history, [](std::string_view) {});
            !sound) {
            return fail(sound.error().kind, "what the upstream sent cannot be taken: " + sound.error().message,
                        sound.error().hint.empty() ? "git fsck in a clone of it says more" : sound.error().hint);
        }
        if (auto installed = quarantine.install_spooled({}, true); !installed) {
            return pass_on(installed);
        }
        crash_point("upstream-fetched");
    }
    for (const NamedId& ref : result.refs) {
        const auto type = call.kind == RemoteCall::Kind::fetch_all || ref.name == call.trunk_ref
                              ? repository->store().type_of(ref.id)
                              : ObjectType::commit;
        if (!type || (ref.name.starts_with("refs/heads/") && type != ObjectType::commit)) {
            return fail(ErrorKind::busy, "the upstream did not send " + printable(ref.name), "try again");
        }
    }
    return result;
}

RemoteResult UpstreamClient::push(Repository& repository, RemoteCall call, std::span<const NewObject> objects) const {
    const CallDirectory directory(access_, *storage_, &repository.store());
    PackBuilder pack;
    pack.add_all(objects);
    if (!pack.empty()) {
        pack.write(directory.path() / "objects/pack");
    }
    // The ref must never be there without its objects.
    if (auto sent = send_large_files(*this, repository, call, directory.path()); !sent) {
        const bool is_refusal = sent.error().kind != ErrorKind::busy;
        return {.push_result = is_refusal ? UpstreamReport::PushResult::refused : UpstreamReport::PushResult::not_sent,
                .problem = is_refusal ? Problem::refused : Problem::unreachable,
                .said = sent.error().message};
    }
    return directory.make(std::move(call));
}

}  // namespace ft
