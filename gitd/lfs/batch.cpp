#include "gitd/lfs/batch.hpp"

#include <fmt/format.h>

#include "gitd/forms/json_forms.hpp"
#include "gitd/host/large_files.hpp"
#include "notes/json.hpp"

namespace ft {
namespace {

// git-lfs asks for 100 at a time, unless it is told otherwise.
constexpr std::size_t batch_objects_max = 10'000;

Result<std::vector<LfsPointer>> objects_in(const Json& asked) {
    const Json transfers = asked.value("transfers", Json());
    if ((transfers.is_array() && !transfers.empty() && std::ranges::count(transfers, Json("basic")) == 0) ||
        asked.value("hash_algo", Json("sha256")) != "sha256") {
        return fail(ErrorKind::conflict, "the only transfer is basic, and the only hash is sha256",
                    "leave git-lfs at its defaults");
    }
    const Json objects = asked.value("objects", Json());
    if (!objects.is_array() || objects.size() > batch_objects_max) {
        return fail(objects.is_array() ? ErrorKind::too_large : ErrorKind::invalid,
                    fmt::format("\"objects\" must be a list of at most {}", batch_objects_max),
                    "lower lfs.transfer.batchSize");
    }
    std::vector<LfsPointer> pointers;
    for (const Json& object : objects) {
        if (!object.is_object() || !object.value("oid", Json()).is_string() ||
            !object.value("size", Json()).is_number_unsigned()) {
            return fail(ErrorKind::invalid, R"(each object needs an "oid", and a "size" from 0)", "use git-lfs");
        }
        pointers.push_back({object["oid"], object["size"]});
    }
    return pointers;
}

Json error_of(int code, const Error& error) {
    return {{"code", code}, {"message", error.message + "; " + error.hint}};
}

class Batch {
public:
    Batch(Repository& repository, const BatchRequest& request) : repository_(&repository), request_(&request) {}

    [[nodiscard]] Json for_upload(const LfsPointer& pointer) const {
        const std::uint64_t most = repository_->limits().lfs_object_bytes_max;
        if (repository_->lfs().has(pointer)) {
            return Json::object();
        }
        if (pointer.size > most) {
            return {{"error", error_of(422, lfs_object_too_large(most))}};
        }
        if (fs::space(repository_->scratch()).available < pointer.size + repository_->limits().disk_free_bytes_min) {
            return {
                {"error", error_of(507, {ErrorKind::busy, "the server's disk is too full for it (disk_free_bytes_min)",
                                         "push again once the operator has made room"})}};
        }
        return action("upload", pointer);
    }

    /// Asks the upstream about those of `pointers` that are not here.
    void look_for(const std::vector<LfsPointer>& pointers) {
        std::vector<LfsPointer> absent;
        std::ranges::copy_if(pointers, std::back_inserter(absent), [&](const LfsPointer& one) {
            return is_lfs_oid(one.oid) && !repository_->lfs().has(one);
        });
        auto missing = absent.empty() ? absent : repository_->upstream_files().missing(*repository_, absent);
        problem_ = missing ? std::nullopt : std::optional(missing.error());
        missing_ = missing.value_or(absent);
        std::ranges::sort(missing_);
    }

    [[nodiscard]] Json for_download(const LfsPointer& pointer) const {
        if (!std::ranges::binary_search(missing_, pointer)) {
            return action("download", pointer);
        }
        return {{"error", problem_ ? error_of(503, *problem_)
                                   : error_of(404, {ErrorKind::not_found, "the server has no such object",
                                                    "whoever has the file runs git lfs push --all origin"})}};
    }

private:
    [[nodiscard]] Json action(const char* name, const LfsPointer& pointer) const {
        Json transfer{{"href", fmt::format("{}/{}?size={}", request_->objects_url, pointer.oid, pointer.size)}};
        if (!request_->authorization.empty()) {
            transfer["header"]["Authorization"] = request_->authorization;
        }
        return {{"authenticated", true}, {"actions", {{name, transfer}}}};
    }

    Repository* repository_;
    const BatchRequest* request_;
    std::vector<LfsPointer> missing_;
    std::optional<Error> problem_;
};

}  // namespace

Result<std::string> answer_batch(const Catalog& catalog, const BatchRequest& request) {
    const Json asked = Json::parse(json_nests_deeper_than(request.body) ? "" : request.body, nullptr, false);
    const Json operation = asked.is_object() ? asked.value("operation", Json()) : Json();
    if (operation != "upload" && operation != "download") {
        return fail(ErrorKind::invalid, R"(the body must be JSON with an "operation" of upload or download)",
                    "use git-lfs");
    }
    const bool uploads = operation == "upload";
    auto repository = catalog.open(request.repository, request.caller, uploads ? Role::agent : Role::viewer);
    auto pointers = repository ? objects_in(asked) : pass_on(repository);
    if (!pointers) {
        return pass_on(pointers);
    }
    Batch batch(**repository, request);
    if (!uploads) {
        batch.look_for(*pointers);
    }
    Json objects = Json::array();
    for (const LfsPointer& pointer : *pointers) {
        Json& object = objects.emplace_back(Json{{"oid", pointer.oid}, {"size", pointer.size}});
        object.update(!is_lfs_oid(pointer.oid)
                          ? Json{{"error", error_of(422, {ErrorKind::invalid, "that is not a SHA-256 in lower case",
                                                          "run git lfs fsck"})}}
                      : uploads ? batch.for_upload(pointer)
                                : batch.for_download(pointer));
    }
    return one_line({{"transfer", "basic"}, {"hash_algo", "sha256"}, {"objects", objects}});
}

}  // namespace ft
