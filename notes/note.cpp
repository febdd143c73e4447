#include "notes/note.hpp"

#include <nlohmann/json.hpp>

#include "notes/git/tree.hpp"
#include "notes/text/encoding.hpp"

namespace ft {
namespace {

using nlohmann::json;

const json& member(const json& object, const char* name) {
    static const json missing;
    const auto found = object.find(name);
    return found == object.end() ? missing : *found;
}

std::string text_of(const json& object, const char* name) {
    const json& value = member(object, name);
    return value.is_null() ? std::string{} : value.get<std::string>();
}

Oid id_of(const json& value) {
    const auto id = value.is_null() ? Oid{} : Oid::from_hex(value.get_ref<const std::string&>());
    if (!id) {
        throw std::invalid_argument("an object id is malformed");
    }
    return *id;
}

std::string path_of(const json& object) {
    const std::string exact = text_of(object, "pathBase64");
    return exact.empty() ? text_of(object, "path") : from_base64(exact).value();
}

NotedRead decode_read(const json& object) {
    NotedRead noted;
    std::string written = path_of(object);
    const bool is_listing = written.ends_with('/');
    written.resize(written.size() - (is_listing ? 1 : 0));
    const Path path(written == "." ? "" : written);
    if (is_listing) {
        noted.read = ListingRead{path};
    } else if (object.contains("symbol")) {
        noted.read = SymbolRead{path, text_of(object, "symbol")};
    } else if (object.contains("firstLine")) {
        noted.read =
            LinesRead{path, {object.at("firstLine").get<std::uint32_t>(), object.at("lastLine").get<std::uint32_t>()}};
    } else {
        noted.read = ContentRead{path};
    }
    noted.is_directory = object.contains("tree");
    noted.found = id_of(member(object, noted.is_directory ? "tree" : "blob"));
    return noted;
}

Mode mode_named(std::string_view text) {
    for (const Mode mode : {Mode::file, Mode::executable, Mode::symlink, Mode::submodule}) {
        if (text == mode_text(mode)) {
            return mode;
        }
    }
    throw std::invalid_argument("a written path has a mode that git does not know");
}

NotedWrite decode_write(const json& object) {
    const Oid blob = id_of(member(object, "blob"));
    const std::string mode = text_of(object, "mode");
    const Mode unstated = blob ? Mode::file : Mode::absent;
    return {Path(path_of(object)), {mode.empty() ? unstated : mode_named(mode), blob}};
}

NotedMerge decode_merge(const json& object) {
    const auto* how = std::ranges::find(merge_method_names, text_of(object, "how"));
    return {Path(path_of(object)),
            id_of(member(object, "base")),
            id_of(member(object, "trunk")),
            id_of(member(object, "theirs")),
            id_of(member(object, "result")),
            how == merge_method_names.end() ? MergeMethod::lines
                                            : static_cast<MergeMethod>(how - merge_method_names.begin()),
            object.contains("movedFrom") ? Path(path_of(object.at("movedFrom"))) : Path{}};
}

Evidence decode_evidence(const json& object) {
    return {text_of(object, "name"), object.value("ok", false), object.value("ms", std::uint64_t{0}),
            text_of(object, "run"), id_of(member(object, "tree"))};
}

template <typename Decode>
auto decode_list(const json& object, const char* name, Decode decode) {
    std::vector<decltype(decode(object))> items;
    for (const json& item : member(object, name)) {
        items.push_back(decode(item));
    }
    return items;
}

Concern decode_concern(const json& object) {
    return {.check = text_of(object, "check"), .path = Path(path_of(object)), .reason = text_of(object, "reason")};
}

/// Other writers of this format put what they like beside the four fields that it fixes.
Decision decode_decision(const json& object) {
    Decision decision{text_of(object, "layer"), text_of(object, "action"), text_of(object, "by"),
                      id_of(member(object, "head"))};
    decision.reason = member(object, "reason").is_string() ? text_of(object, "reason") : "";
    if (const json& shown = member(object, "shown"); shown.contains("concerns")) {
        decision.shown = {id_of(member(shown, "base")), decode_list(shown, "concerns", decode_concern),
                          decode_list(shown, "merged", id_of), text_of(shown, "sha256"),
                          shown.value("bytes", std::uint64_t{0})};
    }
    decision.is_own = member(object, "self") == true;
    if (object.contains("confidenceThousandths")) {
        decision.model = {text_of(object, "model"), object.value("inputTokens", std::uint64_t{0}),
                          object.value("outputTokens", std::uint64_t{0}), object.value("confidenceThousandths", 0U)};
    }
    return decision;
}

NotedProposal decode_proposal(const json& object) {
    const json& intent = member(object, "intent");
    NotedProposal proposal{
        .id = text_of(object, "id"),
        .agent_id = text_of(object, "agentId"),
        .agent_kind = text_of(object, "agentKind"),
        .model = text_of(object, "model"),
        .lane = text_of(object, "lane"),
        .priority = object.value("priority", priority_default),
        .intent = {text_of(intent, "id"), text_of(intent, "title"), text_of(intent, "why"),
                   text_of(intent, "createdBy"), text_of(intent, "source")},
        .base = id_of(member(object, "base")),
        .original = id_of(member(object, "original")),
        .original_object = from_base64(text_of(object, "originalObject")).value(),
        .folded = decode_list(object, "folded", id_of),
        .reads = text_of(object, "reads"),
        .read_set = decode_list(object, "readSet", decode_read),
        .write_set = decode_list(object, "writeSet", decode_write),
        .merged = decode_list(object, "merged", decode_merge),
        .decisions = decode_list(object, "decisions", decode_decision),
        .checks = decode_list(member(object, "evidence"), "checks", decode_evidence),
        .remarks = decode_list(object, "remarks", [](const json& text) { return text.get<std::string>(); }),
        .reverts = id_of(member(object, "reverts")),
        .learned_from = text_of(object, "learnedFrom"),
        .backport_of = id_of(member(object, "backportOf")),
        .sponsor = text_of(object, "sponsor"),
        .worker = text_of(object, "worker"),
    };
    for (const json& text : member(object, "searches")) {
        proposal.read_set.push_back({.read = SearchRead{text.get<std::string>()}});
    }
    return proposal;
}

}  // namespace

Result<Note> parse_note(std::string_view bytes) {
    try {
        const json object = json::parse(bytes);
        if (text_of(object, "schema") != note_schema) {
            return fail(ErrorKind::unsupported, "the note's schema is not " + std::string(note_schema));
        }
        return Note{text_of(object, "colonyId"), text_of(object, "landingId"),
                    decode_list(object, "proposals", decode_proposal), text_of(object, "branch"),
                    object.value("branchId", std::uint64_t{0})};
    } catch (const std::exception& error) {
        return fail(ErrorKind::invalid, std::string("the note is malformed: ") + error.what());
    }
}

std::optional<std::string> answerable_for(const NotedProposal& proposal) {
    for (const Decision& decision : proposal.decisions) {
        if (decision.layer == layer::human && decision.approves()) {
            return decision.by;
        }
    }
    const std::string& person = proposal.intent.source == "human" ? proposal.intent.created_by : proposal.sponsor;
    return person.empty() ? std::nullopt : std::optional(person);
}

}  // namespace ft
