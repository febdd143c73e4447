// Writes a note. Every object's members are in the order of their names, as the canonical form asks.

#include <nlohmann/json.hpp>

#include "notes/git/tree.hpp"
#include "notes/json_writer.hpp"
#include "notes/note.hpp"
#include "notes/text/encoding.hpp"

namespace ft {
namespace {

void put_id_or_null(JsonWriter& out, std::string_view name, const Oid& id) {
    id ? out.member(name).text(id.hex()) : out.member(name).null();
}

void put_id_if_any(JsonWriter& out, std::string_view name, const Oid& id) {
    if (id) {
        out.member(name).text(id.hex());
    }
}

void put_text_if_any(JsonWriter& out, std::string_view name, std::string_view text) {
    if (!text.empty()) {
        out.member(name).text(text);
    }
}

void put_path(JsonWriter& out, const std::string& bytes) {
    out.member("path").text(bytes);
    const auto is_ascii = [](char byte) { return static_cast<unsigned char>(byte) < 0x80; };
    if (!std::ranges::all_of(bytes, is_ascii) && to_utf8(bytes) != bytes) {
        out.member("pathBase64").text(to_base64(bytes));
    }
}

template <typename Item>
void put_list(JsonWriter& out, std::string_view name, const std::vector<Item>& items);

template <typename Item>
void put_list_if_any(JsonWriter& out, std::string_view name, const std::vector<Item>& items) {
    if (!items.empty()) {
        put_list(out, name, items);
    }
}

void put_members(JsonWriter& out, const NotedRead& noted) {
    const Read& read = noted.read;
    put_id_or_null(out, "blob", noted.is_directory ? Oid{} : noted.found);
    if (const auto* part = read.as<LinesRead>()) {
        out.member("firstLine").number(part->lines.first);
        out.member("lastLine").number(part->lines.last);
    }
    const std::string path = read.path().is_root() ? "." : read.path().str();
    put_path(out, read.is<ListingRead>() ? path + '/' : path);
    if (const auto* symbol = read.as<SymbolRead>()) {
        out.member("symbol").text(symbol->name);
    }
    if (noted.is_directory) {
        out.member("tree").text(noted.found.hex());
    }
}

void put_members(JsonWriter& out, const NotedWrite& write) {
    put_id_or_null(out, "blob", write.entry.id);
    put_text_if_any(out, "mode", write.entry.exists() ? mode_text(write.entry.mode) : "");
    put_path(out, write.path.str());
}

void put_members(JsonWriter& out, const NotedMerge& merge) {
    out.member("base").text(merge.base.hex());
    out.member("how").text(merge_method_names.at(static_cast<std::size_t>(merge.how)));
    if (!merge.moved_from.is_root()) {
        out.member("movedFrom").object([&] { put_path(out, merge.moved_from.str()); });
    }
    put_path(out, merge.path.str());
    out.member("result").text(merge.result.hex());
    out.member("theirs").text(merge.theirs.hex());
    out.member("trunk").text(merge.trunk.hex());
}

/// A note is public and for ever, so it leaves out the lines, which the commit has anyway.
void put_members(JsonWriter& out, const Concern& concern) {
    out.member("check").text(concern.check);
    if (!concern.path.is_root()) {
        put_path(out, concern.path.str());
    }
    out.member("reason").text(concern.reason);
}

void put_members(JsonWriter& out, const Shown& shown) {
    put_id_or_null(out, "base", shown.base);
    if (!shown.digest.empty()) {
        out.member("bytes").number(shown.bytes);
    }
    put_list(out, "concerns", shown.concerns);
    put_list_if_any(out, "merged", shown.merged);
    put_text_if_any(out, "sha256", shown.digest);
}

void put_members(JsonWriter& out, const Decision& decision) {
    const auto& model = decision.model;
    out.member("action").text(decision.action);
    out.member("by").text(decision.by);
    if (model) {
        out.member("confidenceThousandths").number(model->confidence_thousandths);
    }
    out.member("head").text(decision.head.hex());
    if (model) {
        out.member("inputTokens").number(model->input_tokens);
    }
    out.member("layer").text(decision.layer);
    if (model) {
        out.member("model").text(model->name);
        out.member("outputTokens").number(model->output_tokens);
    }
    put_text_if_any(out, "reason", decision.reason);
    if (decision.is_own) {
        out.member("self").boolean(true);
    }
    if (decision.shown) {
        out.member("shown").object([&] { put_members(out, *decision.shown); });
    }
}

void put_members(JsonWriter& out, const Evidence& evidence) {
    out.member("ms").number(evidence.ms);
    out.member("name").text(evidence.name);
    out.member("ok").boolean(evidence.ok);
    put_text_if_any(out, "run", evidence.run);
    put_id_if_any(out, "tree", evidence.tree);
}

void put_members(JsonWriter& out, const NotedRival& rival) {
    put_text_if_any(out, "agentId", rival.agent_id);
    put_id_if_any(out, "head", rival.head);
    put_text_if_any(out, "intent", rival.intent);
    put_text_if_any(out, "proposal", rival.proposal);
    put_text_if_any(out, "reason", rival.reason);
}

void put_members(JsonWriter& out, const NotedIntent& intent) {
    put_text_if_any(out, "createdBy", intent.created_by);
    put_text_if_any(out, "id", intent.id);
    put_text_if_any(out, "request", intent.request);
    put_text_if_any(out, "source", intent.source);
    out.member("title").text(intent.title);
    put_text_if_any(out, "why", intent.why);
}

/// A search has no path, so it stands beside the read set, whose readers expect one. Returns the searches.
std::vector<std::string> put_read_set(JsonWriter& out, const std::vector<NotedRead>& reads) {
    std::vector<std::string> searches;
    out.member("readSet").array([&] {
        for (const NotedRead& noted : reads) {
            if (const auto* search = noted.read.as<SearchRead>()) {
                searches.push_back(search->text);
            } else {
                out.item().object([&] { put_members(out, noted); });
            }
        }
    });
    return searches;
}

void put_members(JsonWriter& out, const NotedProposal& proposal) {
    put_text_if_any(out, "agentId", proposal.agent_id);
    put_text_if_any(out, "agentKind", proposal.agent_kind);
    put_id_if_any(out, "backportOf", proposal.backport_of);
    out.member("base").text(proposal.base.hex());
    put_list(out, "decisions", proposal.decisions);
    out.member("evidence").object([&] { put_list(out, "checks", proposal.checks); });
    put_list_if_any(out, "folded", proposal.folded);
    put_text_if_any(out, "id", proposal.id);
    out.member("intent").object([&] { put_members(out, proposal.intent); });
    put_text_if_any(out, "lane", proposal.lane);
    put_text_if_any(out, "learnedFrom", proposal.learned_from);
    put_list_if_any(out, "merged", proposal.merged);
    put_text_if_any(out, "model", proposal.model);
    out.member("original").text(proposal.original.hex());
    put_text_if_any(out, "originalObject", to_base64(proposal.original_object));
    out.member("priority").number(proposal.priority);
    const std::vector<std::string> searches = put_read_set(out, proposal.read_set);
    put_text_if_any(out, "reads", proposal.reads);
    put_list_if_any(out, "remarks", proposal.remarks);
    put_id_if_any(out, "reverts", proposal.reverts);
    put_list_if_any(out, "rivals", proposal.rivals);
    put_list_if_any(out, "searches", searches);
    put_text_if_any(out, "sponsor", proposal.sponsor);
    put_text_if_any(out, "worker", proposal.worker);
    put_list(out, "writeSet", proposal.write_set);
}

template <typename Item>
void put_list(JsonWriter& out, std::string_view name, const std::vector<Item>& items) {
    out.member(name).array([&] {
        for (const Item& item : items) {
            if constexpr (std::is_same_v<Item, Oid>) {
                out.item().text(item.hex());
            } else if constexpr (std::is_same_v<Item, std::string>) {
                out.item().text(item);
            } else {
                out.item().object([&] { put_members(out, item); });
            }
        }
    });
}

}  // namespace

std::string encode_note(const Note& note) {
    JsonWriter out;
    out.object([&] {
        put_text_if_any(out, "branch", note.branch);
        if (note.branch_id > 0) {
            out.member("branchId").number(note.branch_id);
        }
        out.member("colonyId").text(note.repository);
        out.member("landingId").text(note.landing_id);
        put_list(out, "proposals", note.proposals);
        out.member("schema").text(note_schema);
    });
    return out.take() + '\n';
}

std::string encode_decision(const Decision& decision) {
    JsonWriter out;
    out.object([&] { put_members(out, decision); });
    return nlohmann::json::parse(out.take()).dump();
}

}  // namespace ft
