#include "notes/check_note.hpp"

#include <nlohmann/json.hpp>

#include "notes/encoding.hpp"
#include "notes/git/hash.hpp"
#include "notes/signature.hpp"

namespace ft {
namespace {

using nlohmann::json;

constexpr std::string_view schema = "firetrident.checks/v1";

/// `unsigned_note` has every field but the signature.
std::string signature_message(const json& unsigned_note) {
    return "firetrident-checks-signature v1\n" + to_hex(sha256(unsigned_note.dump(2) + '\n')) + '\n';
}

json encode(const CheckNote::Result& result) {
    json object{{"name", to_utf8(result.check)}, {"run", result.run}, {"status", result.status},
                {"tree", result.tree.hex()},     {"ms", result.ms},   {"logSha256", result.log_digest}};
    if (const auto& tests = result.tests) {
        object["tests"] = {{"ran", tests->ran}, {"failed", tests->failed}, {"skipped", tests->skipped}};
    }
    return object;
}

CheckNote::Result decode_result(const json& object) {
    CheckNote::Result result{object.at("name"), object.at("run"), object.at("status"),
                             Oid::from_hex(object.at("tree").get<std::string>()).value(), object.at("ms")};
    result.log_digest = object.at("logSha256");
    if (const auto tests = object.find("tests"); tests != object.end()) {
        result.tests = {tests->at("ran"), tests->at("failed"), tests->at("skipped")};
    }
    return result;
}

bool is_signed(json object, std::int64_t unix_seconds, std::span<const PublishedKey> keys) {
    const std::string line = object.at("signature");
    object.erase("signature");
    const std::vector<std::string_view> words = split(line, ' ');
    const auto signature = words.size() == 3 ? from_base64(words[2], Base64::url_unpadded) : std::nullopt;
    return signature && std::ranges::any_of(keys, [&](const PublishedKey& published) {
               return key_id(published.key) == words[1] && published.valid_at(unix_seconds) &&
                      signature_holds(published.key, signature_message(object), *signature);
           });
}

}  // namespace

CheckNote::Result noted(const Run& run) {
    const RunResult& result = run.result;
    return {run.check.name, to_string(run.id), std::string(name_of(result.status)), run.tree, result.ms,
            result.tests,   result.log_digest};
}

std::string seal_check_note(const CheckNote& note, const Signer& signer) {
    json object{{"schema", schema},
                {"colonyId", note.repository},
                {"commit", note.commit.hex()},
                {"time", to_iso8601(note.unix_seconds)},
                {"health", note.green ? "green" : "red"},
                {"certified", note.certified},
                {"checks", json::array()}};
    std::ranges::transform(note.results, std::back_inserter(object["checks"]), encode);
    if (!note.accepted_by.empty()) {
        object["acceptedBy"] = note.accepted_by;
    }
    const Signature signature = signer.sign(signature_message(object));
    object["signature"] =
        "ed25519 " + key_id(signer.public_key()) + ' ' + to_base64(bytes_of(signature), Base64::url_unpadded);
    return object.dump(2) + '\n';
}

Result<CheckNote> open_check_note(std::string_view bytes, const Oid& commit,
                                  const std::optional<std::vector<PublishedKey>>& keys) {
    // Writing JSON out recurses, and a sound note is three deep.
    const json::parser_callback_t within_depth = [](int depth, json::parse_event_t /*event*/, json& /*value*/) {
        return depth <= 8 ? true : throw std::invalid_argument("it is nested too deep");
    };
    try {
        const json object = json::parse(bytes, within_depth);
        if (object.at("schema") != schema || object.at("commit") != commit.hex() || object.dump(2) + '\n' != bytes) {
            return fail(ErrorKind::invalid, "its checks' note has been altered, or is of another commit");
        }
        CheckNote note{object.at("colonyId"),
                       commit,
                       from_iso8601(object.at("time").get<std::string>()).value(),
                       object.at("health") == "green",
                       object.at("certified"),
                       object.value("acceptedBy", "")};
        std::ranges::transform(object.at("checks"), std::back_inserter(note.results), decode_result);
        if (keys && !is_signed(object, note.unix_seconds, *keys)) {
            return fail(ErrorKind::forbidden, "its checks' note is not signed, as it stands, by a trusted key");
        }
        return note;
    } catch (const std::exception& error) {
        return fail(ErrorKind::invalid, std::string("its checks' note is malformed: ") + error.what());
    }
}

}  // namespace ft
