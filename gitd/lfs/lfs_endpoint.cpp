#include "gitd/lfs/lfs_endpoint.hpp"

#include <fstream>

#include <fmt/format.h>

#include "gitd/forms/forms.hpp"
#include "gitd/forms/json_forms.hpp"
#include "gitd/host/large_files.hpp"
#include "gitd/http/bodies.hpp"
#include "gitd/http/url.hpp"
#include "gitd/lfs/batch.hpp"
#include "gitd/os/crash_point.hpp"
#include "hooks/http_client/percent.hpp"

namespace ft {
namespace {

constexpr const char* lfs_json_type = "application/vnd.git-lfs+json";
constexpr std::uint64_t batch_bytes_max = 2 * mebibyte;
constexpr std::size_t block_bytes = 256 * kibibyte;

/// Runs `work`, and answers for it if it fails.
void answer_failure(Repository& repository, HttpReply& reply, const std::function<Result<void>()>& work) {
    Result<void> done =
        fail(ErrorKind::internal, "the server failed", "the operator will find the cause in the server's log");
    repository.attempt("a transfer of Git LFS failed", [&] { done = work(); });
    if (!done) {
        LfsEndpoint::refuse(reply, done.error());
    }
}

/// An object on its way in. It goes to the disk as it comes, and into the store once its hash is right.
class Upload final : public Input {
public:
    /// With `peers`, a node that does not lead passes the object on as `forwarded`.
    Upload(RepositoryPtr repository, const LfsPointer& pointer, ForwardedRequest forwarded,
           std::shared_ptr<HttpReply> reply, Pool& pool, Peers* peers)
        : repository_(std::move(repository)),
          forwarded_(std::move(forwarded)),
          reply_(std::move(reply)),
          pool_(&pool),
          peers_(peers),
          pointer_(pointer) {}

    bool feed(std::string_view bytes) override {
        bool goes_on = false;
        answer_failure(*repository_, *reply_, [&]() -> Result<void> {
            const auto obstacle = repository_->write_obstacle();
            auto written = obstacle ? std::unexpected(*obstacle) : object().write(bytes);
            goes_on = written.has_value();
            return written;
        });
        return goes_on;
    }

    void end() override {
        answer_failure(*repository_, *reply_, [this] {
            auto finished = object().finish();
            if (finished) {
                peers_ != nullptr && repository_->term() == 0 ? forward() : store();
            }
            return finished;
        });
    }

private:
    IncomingLfsObject& object() {
        if (!object_) {
            object_ = std::make_shared<IncomingLfsObject>(repository_->scratch(), pointer_.oid,
                                                          repository_->limits().lfs_object_bytes_max);
        }
        return *object_;
    }

    void store() {
        pool_->post_for(user_of(forwarded_.caller), [repository = repository_, object = object_, reply = reply_] {
            answer_failure(*repository, *reply, [&] {
                auto added = repository->lfs().add(object->oid(), object->path());
                if (added) {
                    crash_point("lfs-stored");
                    reply->send({200, lfs_json_type, {}}, "{}");
                }
                return added;
            });
        });
    }

    void forward() {
        peers_->pass({.request = forwarded_,
                      .file = fs::file_size(object_->path()) > 0 ? object_->path() : fs::path{},
                      .keeps_file = object_,
                      .output = reply_,
                      .reply = reply_,
                      .failed = [reply = reply_](const Error& error) { LfsEndpoint::refuse(*reply, error); }});
    }

    RepositoryPtr repository_;
    ForwardedRequest forwarded_;
    std::shared_ptr<HttpReply> reply_;
    Pool* pool_;
    Peers* peers_;
    LfsPointer pointer_;
    std::shared_ptr<IncomingLfsObject> object_;
};

/// An object that only the upstream has is passed on as it arrives, since git-lfs does not wait long for a first byte.
void send_object(Repository& repository, const LfsPointer& pointer, HttpReply& reply) {
    bool has_begun = false;
    const auto send = [&](std::string_view piece) {
        has_begun = true;
        reply.write(std::string(piece));
        return reply.wait_for_room() && !repository.is_server_stopping();
    };
    reply.start({200, "application/octet-stream", {}});
    Result<void> sent;
    if (repository.lfs().has(pointer)) {
        std::ifstream file(repository.lfs().path_of(pointer.oid), std::ios::binary);
        for (std::string block(block_bytes, '\0'); sent && !file.eof();) {
            file.read(block.data(), std::ssize(block));
            if ((file.fail() && !file.eof()) || !send({block.data(), static_cast<std::size_t>(file.gcount())})) {
                sent = fail(ErrorKind::internal, "the server could not read the object",
                            "ask the operator to run gitd check");
            }
        }
    } else {
        sent = repository.upstream_files().fetch(repository, pointer, send);
    }
    // A reply that is left unfinished breaks the connection, so nobody takes a part for the whole.
    if (sent) {
        reply.finish({});
    } else if (!has_begun) {
        LfsEndpoint::refuse(reply, sent.error());
    }
}

}  // namespace

void LfsEndpoint::refuse(HttpReply& reply, const Error& error) {
    const unsigned status = status_of(error.kind);
    reply.send({status, lfs_json_type,
                status == 401   ? "LFS-Authenticate: Basic realm=\"FastTrunk\"\r\n"
                : status == 503 ? "Retry-After: 1\r\n"
                                : ""},
               one_line({{"message", error.message + (error.hint.empty() ? "" : "; ") + error.hint}}));
}

std::string LfsEndpoint::address_for(const HttpRequest& request) const {
    const bool is_secure = has_tls_ || request.header("x-forwarded-proto") == "https";
    return public_url_.empty() ? fmt::format("{}://{}", is_secure ? "https" : "http", request.header("host"))
                               : public_url_;
}

Result<std::unique_ptr<Input>> LfsEndpoint::route(const HttpRequest& request, const std::optional<Caller>& caller,
                                                  const std::shared_ptr<HttpReply>& reply) const {
    const GitPath path(request.path);
    const std::string object = name_below("info/lfs/objects/", path.rest);
    if (object == "batch" && request.method == "POST") {
        BatchRequest batch{path.name, caller, std::string(request.header("authorization")),
                           fmt::format("{}/{}.git/info/lfs/objects", address_for(request), percent_encoded(path.name))};
        const auto done = [catalog = catalog_, pool = pool_, batch, reply](std::string body) mutable {
            batch.body = std::move(body);
            pool->post_for(user_of(batch.caller), [catalog, batch, reply] {
                auto answer = answer_batch(*catalog, batch);
                answer ? reply->send({200, lfs_json_type, {}}, std::move(*answer)) : refuse(*reply, answer.error());
            });
        };
        return whole_body(batch_bytes_max, done, [reply](const Error& error) { refuse(*reply, error); });
    }
    const auto size = parse_number<std::uint64_t>(parse_query(request.query)["size"]);
    if (!is_lfs_oid(object) || !size || (request.method != "GET" && request.method != "PUT")) {
        return fail(ErrorKind::not_found, "this server has Git LFS's batch API, and no locks",
                    "a stale write is returned when it is proposed");
    }
    const LfsPointer pointer{object, *size};
    auto repository = catalog_->open(path.name, caller, request.method == "PUT" ? Role::agent : Role::viewer);
    if (!repository) {
        return pass_on(repository);
    }
    if (request.method == "GET") {
        pool_->post_for(user_of(caller),
                        [repository = *repository, pointer, reply] { send_object(*repository, pointer, *reply); });
        return nullptr;
    }
    if (const std::uint64_t most = catalog_->limits().lfs_object_bytes_max; pointer.size > most) {
        return std::unexpected(lfs_object_too_large(most));
    }
    return std::make_unique<Upload>(std::move(*repository), pointer,
                                    ForwardedRequest{{request.method, request.path, request.query}, caller}, reply,
                                    *pool_, peers_);
}

}  // namespace ft
