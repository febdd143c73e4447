#include "gitd/mcp/tools.hpp"

#include <fmt/core.h>

#include "gitd/api/call.hpp"
#include "gitd/host/browse.hpp"
#include "gitd/host/intent_commands.hpp"
#include "gitd/mcp/defaults.hpp"
#include "gitd/mcp/landed_notice.hpp"
#include "gitd/mcp/review_tool.hpp"
#include "gitd/mcp/submit.hpp"
#include "gitd/mcp/tool_call.hpp"
#include "gitd/mcp/tool_list.hpp"
#include "hooks/receive/options.hpp"
#include "lanes/merge/line_diff.hpp"
#include "lanes/validate/read_syntax.hpp"
#include "lanes/validate/symbol_reads.hpp"
#include "notes/git/hash.hpp"
#include "notes/text/encoding.hpp"

namespace ft {
namespace {

constexpr std::size_t path_bytes_max = 4096;
constexpr std::size_t message_bytes_max = 64 * kibibyte;
constexpr std::size_t edits_max = 1000;
constexpr std::uint32_t line_max = 1'000'000'000;

std::string intent_in(const std::string& typed) {
    if (parse_intent_id(typed) == IntentId::none) {
        invalid("\"intent\" is not an intent's id", "give the id that declare or take answered with");
    }
    return typed;
}

Json reads_json(const McpReadSet& read_set) {
    Json reads = Json::array();
    for (const auto& [key, observed] : read_set.all()) {
        for (const Read& read : observed.reads()) {
            Json& object = reads.emplace_back();
            if (const auto* search = read.as<SearchRead>()) {
                object["search"] = search->text;
            } else {
                object["path"] = read.path().is_root() ? "." : read.path().str();
            }
            if (const auto* part = read.as<LinesRead>()) {
                object["firstLine"] = part->lines.first;
                object["lastLine"] = part->lines.last;
            }
            if (const auto* symbol = read.as<SymbolRead>()) {
                object["symbol"] = symbol->name;
            }
        }
    }
    return reads;
}

void status(const ToolCall& call) {
    const Body body = call.body({"intent", "proposal", "state", "cursor"});
    const auto intent = body.text("intent");
    const auto proposal = body.text("proposal");
    const auto state = body.text("state");
    if ((intent && proposal) || (state && (intent || proposal)) || (body.text("cursor") && !state)) {
        invalid("status shows one thing at a time", "give one of intent, proposal and state; cursor goes with state");
    }
    if (intent || proposal || state) {
        ApiRequest request = intent     ? call.request("GET", {"intents", intent_in(*intent)})
                             : proposal ? call.request("GET", {"proposals", *proposal})
                                        : call.request("GET", {"intents"});
        request.query = {{"state", state.value_or("")}, {"cursor", body.text("cursor").value_or("")}};
        call.api.serve(request, call.responder);
        return;
    }
    Json result = Json::parse(or_fail(call.api.call(call.request("GET", {"status"}))).body);
    result["repo"] = call.repository->settings().name;
    if (call.may_propose()) {
        Json& holding = result["holding"] = Json::array();
        for (const IntentView& view : intents_held_by(*call.repository, call.caller->pusher)) {
            holding.push_back(to_json(view));
        }
        result["reads"] = reads_json(call.read_set());
        const Json inbox = Json::parse(or_fail(call.api.call(call.request("GET", {"inbox"}))).body);
        result["inbox"] = inbox["items"];
        if (!inbox["lastNotice"].is_null()) {
            // If this fails, they are shown once more.
            std::ignore =
                call.api.call(call.request("POST", {"inbox", "read"}, one_line({{"upTo", inbox["lastNotice"]}})));
        }
    }
    call.reply(result);
}

void declare(const ToolCall& call) {
    Json intent = Json::parse(call.arguments);
    intent["branch"] = call.branch;
    call.api.serve(call.request("POST", {"intents"}, one_line(intent)), call.responder);
}

void take(const ToolCall& call) {
    const Body body = call.body({"wait", "intent"});
    const auto intent = body.text("intent");
    Json rest = Json::parse(call.arguments);
    rest.erase("intent");
    if (intent && body.seconds("wait", std::chrono::hours(1)) > std::chrono::seconds(0)) {
        invalid("a take of one intent cannot wait", "give either wait or intent");
    }
    const auto respond = [respond = call.responder.respond](Result<ApiAnswer> given) {
        respond(given && given->status == 204 ? Result<ApiAnswer>(ApiAnswer{200, R"({"id": null})", {}})
                                              : std::move(given));
    };
    call.api.serve(intent ? call.request("POST", {"intents", intent_in(*intent), "take"})
                          : call.request("POST", {"intents", "take"}, one_line(rest)),
                   {respond, call.responder.on_hang_up});
}

void give_up_intent(const ToolCall& call, const std::string& verb) {
    const Body body = call.body({"intent", "reason"});
    const std::vector<IntentView> held = intents_held_by(*call.repository, call.caller->pusher);
    const std::string only = held.size() == 1 ? to_string(held.front().intent.id) : "";
    if (!body.text("intent") && only.empty()) {
        invalid(fmt::format("you hold {} intents", held.size()), "name one with \"intent\"");
    }
    const std::string intent = intent_in(body.text("intent").value_or(only));
    Json rest;
    rest["reason"] = body.text("reason").value_or("");
    ApiAnswer given = or_fail(call.api.call(call.request("POST", {"intents", intent, verb}, one_line(rest))));
    if (intent == only && call.repository->ledger_of(held.front().intent.spec.branch)) {
        McpReadSet read_set(*call.repository, call.caller->pusher, held.front().intent.spec.branch);
        read_set.forget();
        // Reads that stay behind can only send later work back, and the intent has been given up either way.
        std::ignore = read_set.save();
    }
    call.responder.respond(std::move(given));
}

std::string_view type_of(const Entry& entry) {
    return !entry.exists()                 ? "missing"
           : entry.is_tree()               ? "directory"
           : entry.mode == Mode::symlink   ? "symlink"
           : entry.mode == Mode::submodule ? "submodule"
                                           : "file";
}

void show_matches(Json& result, const Matches& matches) {
    Json& lines = result["matches"] = Json::array();
    for (const Matches::Line& match : matches.lines) {
        Json& line = lines.emplace_back();
        line["path"] = match.path.str();
        line["line"] = match.number;
        line["text"] = match.text;
    }
    result["truncated"] = matches.truncated;
}

void show_whether_more(Json& result, std::size_t end, std::size_t size) {
    result["truncated"] = end < size;
    if (end < size) {
        result["nextOffset"] = end;
    }
}

void show_names(Json& result, const Tree& tree, std::size_t offset) {
    const std::vector<std::string> names = or_fail(names_at(tree, offset));
    result["entries"] = names;
    show_whether_more(result, offset + names.size(), tree.size());
}

FileSize show_file(Json& result, ObservedRead& observed, const Objects& objects, LineRange wanted,
                   std::optional<std::uint64_t> offset) {
    const ObjectPtr blob = content_of(objects, observed.entry);
    const Excerpt excerpt = or_fail(offset ? excerpt_at(blob->data, *offset) : excerpt_of(blob->data, wanted));
    const std::size_t end = excerpt.offset + excerpt.content.size();
    result["blob"] = observed.entry.id.hex();
    result["bytes"] = blob->data.size();
    result["executable"] = observed.entry.mode == Mode::executable;
    result["offset"] = excerpt.offset;
    show_whether_more(result, end, !excerpt.is_by_bytes && excerpt.lines.last == wanted.last ? end : blob->data.size());
    if (excerpt.form == Excerpt::Form::bytes) {
        result["base64"] = to_base64(excerpt.content);
    } else {
        result["content"] = excerpt.content;
        result["lines"] = excerpt.line_count;
    }
    if (excerpt.line_count > 0) {
        result["firstLine"] = excerpt.lines.first;
        result["lastLine"] = excerpt.lines.last;
        observed.lines = {excerpt.lines};
    }
    if (!excerpt.content.empty()) {
        observed.bytes = {{static_cast<std::uint32_t>(excerpt.offset + 1), static_cast<std::uint32_t>(end)}};
    }
    return {excerpt.line_count, blob->data.size()};
}

/// Shows the lines from the first to the last definition of `symbol`. None if the file cannot be parsed.
std::optional<FileSize> show_symbol(Json& result, ObservedRead& observed, Repository& repository,
                                    const std::string& symbol) {
    const SyntaxTreePtr tree = repository.context().syntax->tree_of(observed.path, observed.entry, repository.store());
    if (!tree || tree->root().has_error()) {
        return std::nullopt;
    }
    const auto spans = find_symbol(*tree, symbol);
    if (!spans) {
        invalid(observed.path.str() + ' ' + spans.error().message, spans.error().hint);
    }
    const auto line_at = [&](std::uint32_t offset) {
        return static_cast<std::uint32_t>(line_number_at(tree->text(), offset));
    };
    result["symbol"] = symbol;
    return show_file(result, observed, repository.store(),
                     {line_at(spans->front().begin), line_at(spans->back().end - 1)}, {});
}

std::string symbol_in(const Body& body) {
    const auto symbol = body.text("symbol");
    if (symbol && (body.text("search") || body.count("firstLine", line_max) || body.count("lastLine", line_max) ||
                   body.count("offset", UINT32_MAX, 0))) {
        invalid("\"symbol\" does not go with lines, an offset or a search", "give it with the path alone");
    }
    if (symbol && (symbol->empty() || symbol->size() > symbol_bytes_max)) {
        invalid(fmt::format("\"symbol\" is a name of 1 to {} bytes", symbol_bytes_max), "correct it, and call again");
    }
    return symbol.value_or("");
}

void need_trunk(const ToolCall& call) {
    if (!call.repository->head().tip) {
        throw CallFailed{{ErrorKind::conflict, "trunk is empty", "ask an admin to push the first commit"}};
    }
}

void read(const ToolCall& call) {
    const Body body = call.body({"path", "firstLine", "lastLine", "offset", "search", "symbol", "forget"});
    const Path path = typed_path(body.text("path").value_or("."));
    const std::string search =
        body.text("search") ? or_fail(parse_read("search", *body.text("search"))).as<SearchRead>()->text : "";
    const LineRange wanted{static_cast<std::uint32_t>(body.count("firstLine", line_max).value_or(1)),
                           static_cast<std::uint32_t>(body.count("lastLine", line_max).value_or(line_max))};
    if (wanted.first > wanted.last || search.contains('\n') || search.size() > path_bytes_max) {
        invalid(search.empty() ? "lastLine is before firstLine" : "a search is for one line of at most 4096 bytes",
                "correct it, and call again");
    }
    const auto offset = body.count("offset", UINT32_MAX, 0);
    if (offset && (body.count("firstLine", line_max) || body.count("lastLine", line_max) || !search.empty())) {
        invalid("\"offset\" does not go with lines or a search", "give it with the path alone");
    }
    const std::string symbol = symbol_in(body);
    need_trunk(call);
    std::optional<McpReadSet> read_set;
    if (call.may_propose()) {
        read_set.emplace(*call.repository, call.caller->pusher, call.branch);
    }
    Json result;
    if (body.flag("forget").value_or(false)) {
        if (read_set) {
            read_set->forget(body.text("path") ? std::optional(path) : std::nullopt, search);
        }
        result["reads"] = read_set ? reads_json(*read_set) : Json::array();
    } else {
        const Head head = read_set ? read_set->head() : call.ledger().head;
        Trees trees(call.repository->store());
        const Entry entry = trees.find(head.tree, path);
        ObservedRead observed =
            search.empty() ? ObservedRead{path, {}, head.tip, entry} : ObservedRead{{}, search, head.tip};
        FileSize size;
        result["trunk"] = head.tip.hex();
        result["path"] = path.is_root() ? "." : path.str();
        result["type"] = type_of(entry);
        const auto defined = symbol.empty() ? std::nullopt : show_symbol(result, observed, *call.repository, symbol);
        if (!search.empty()) {
            show_matches(result, search_tree(trees, head.tree, path, search));
        } else if (entry.is_tree()) {
            show_names(result, trees.at(entry.id), offset.value_or(0));
        } else if (entry.is_blob() && !defined) {
            size = show_file(result, observed, trees.objects(), wanted, offset);
        }
        or_fail(!read_set ? Result<void>{}
                : defined ? read_set->record_symbol(std::move(observed), symbol, *defined)
                          : read_set->record(std::move(observed), size));
    }
    or_fail(read_set ? read_set->save() : Result<void>{});
    call.reply(result);
}

DraftEdit edit_in(const Body& file) {
    DraftEdit edit{.path = typed_path(file.required_text("path")), .executable = file.flag("executable")};
    const auto content = file.text("content");
    const auto base64 = file.text("base64");
    const bool replaces = file.text("old") || file.text("new");
    const bool deletes = file.flag("delete").value_or(false);
    if (std::ranges::count(std::array{content.has_value(), base64.has_value(), replaces, deletes}, true) != 1 ||
        edit.path.is_root() || file.required_text("path").ends_with('/')) {
        invalid(fmt::format("the item for \"{}\" does not say what becomes of one file", file.required_text("path")),
                "give a file's path and exactly one of: content, base64, old with new, delete");
    }
    edit.kind = deletes ? DraftEdit::Kind::remove : replaces ? DraftEdit::Kind::replace : DraftEdit::Kind::write;
    edit.old_text = replaces ? file.required_text("old") : "";
    auto text = base64 ? from_base64(*base64) : replaces ? file.required_text("new") : content.value_or("");
    if (!text || (replaces && edit.old_text.empty())) {
        invalid(fmt::format("for {}, {}", edit.path.str(), text ? "\"old\" is empty" : "\"base64\" is not base64"),
                "correct the field, and call again");
    }
    edit.text = std::move(*text);
    return edit;
}

Options options_in(const Body& body, const ToolCall& call) {
    std::vector<std::string> given;
    for (const char* name : {"intent", "why", "model"}) {
        if (const std::string value = body.text(name).value_or(""); !value.empty()) {
            given.push_back(fmt::format("{}={}", name, value));
        }
    }
    if (const auto reviewer = body.text("review")) {
        given.push_back(reviewer->empty() ? "review" : "review=" + *reviewer);
    }
    if (!body.text("intent")) {
        if (const auto held = intents_held_by(*call.repository, call.caller->pusher); held.size() == 1) {
            given.push_back("intent=" + to_string(held.front().intent.id));
        }
    }
    const auto options = parse_options(given, call.caller->pusher.role);
    if (!options) {
        invalid(options.error().message, "shorten it, and call again");
    }
    return *options;
}

/// The writer's advice is in git's commands.
ApiAnswer outcome_answer(Outcome outcome, const std::string& trunk) {
    if (!outcome.refusal) {
        return {200, one_line(to_json(outcome, trunk)), {}};
    }
    Refusal& refusal = *outcome.refusal;
    if (refusal.next == Next::redo) {
        refusal.hint =
            "read again what is named in paths, and repeat any listing or search that found it. Redo your "
            "change on what is there now, then propose again";
        refusal.hint += refusal.turn_seconds == 0 ? "" : ". It is your turn: for turnSeconds, others wait";
    } else if (refusal.code == Code::empty) {
        refusal.hint = "give contents that differ from what you read";
    }
    Json result = to_json(outcome, trunk);
    Json& error = result["error"];
    for (const char* key : {"code", "message", "hint"}) {
        error[key] = result[key];
    }
    error["retryable"] = refusal.next == Next::retry;
    return {409, one_line(result), {}};
}

/// The same for a repeat that names another intent or reason, since that is still the same work.
std::string digest_of(std::string_view arguments) {
    Json given = Json::parse(arguments);
    return sha256(one_line(given["message"]) + one_line(given["files"]));
}

void propose(const ToolCall& call) {
    const Body body = call.body({"message", "files", "intent", "why", "model", "review"});
    const std::string message = body.required_text("message");
    McpProposal proposal{call.caller->pusher, digest_of(call.arguments), {}, message};
    if (trim(proposal.message).empty() || proposal.message.size() > message_bytes_max ||
        proposal.message.contains('\0')) {
        invalid("\"message\" must be text of at most 64 KiB", "say in a line what the change does");
    }
    const auto files = body.objects("files", {"path", "content", "base64", "old", "new", "delete", "executable"});
    if (!files || files->empty() || files->size() > edits_max) {
        invalid(fmt::format("\"files\" must have from 1 to {} items", edits_max), "give one for each changed file");
    }
    std::ranges::transform(*files, std::back_inserter(proposal.edits), edit_in);
    proposal.options = options_in(body, call);
    proposal.branch = call.branch;
    need_trunk(call);
    or_fail(submit(call.repository, proposal,
                   [respond = call.responder.respond, trunk = call.repository->settings().trunk](
                       const Outcome& outcome) { respond(outcome_answer(outcome, trunk)); }));
}

void why(const ToolCall& call) {
    const Body body = call.body({"path", "line"});
    const Path path = typed_path(body.required_text("path"));
    const auto line = body.count("line", line_max);
    const Ledger ledger = call.ledger();
    const Objects& objects = call.repository->store();
    const std::vector<RecentLanding> landings = line
                                                    ? std::vector{or_fail(origin_of_line(ledger, objects, path, *line))}
                                                    : recent_landings({&path, 1}, ledger, objects);
    if (landings.empty()) {
        throw CallFailed{{ErrorKind::not_found, fmt::format("trunk has no {}", path.str()),
                          "check the path by reading its directory"}};
    }
    Json result;
    for (const RecentLanding& landing : landings) {
        result["landings"].push_back(to_json(landing));
    }
    call.reply(result);
}

struct Tool {
    std::string_view name;
    Role role;
    void (*run)(const ToolCall&);
};

constexpr auto tools = std::to_array<Tool>({
    {"status", Role::viewer, status},
    {"declare", Role::agent, declare},
    {"take", Role::agent, take},
    {"read", Role::viewer, read},
    {"propose", Role::agent, propose},
    {"release", Role::agent, [](const ToolCall& call) { give_up_intent(call, "release"); }},
    {"escalate", Role::agent, [](const ToolCall& call) { give_up_intent(call, "escalate"); }},
    {"why", Role::viewer, why},
    {"review", Role::agent, review_tool},
});

}  // namespace

Json tools_for(const std::optional<Caller>& caller) {
    static const Json described = Json::parse(mcp_tool_list());
    static const Json repo =
        Json::parse(R"({"type": "string", "description": "The repository; needed only if you can reach several."})");
    Json list = Json::array();
    for (const Json& tool : described) {
        const Role needed = std::ranges::find(tools, tool["name"].get<std::string>(), &Tool::name)->role;
        if (needed <= (caller ? caller->pusher.role : Role::viewer)) {
            // Without this, Codex asks a person before each call that is not read only.
            list.emplace_back(tool)["annotations"]["openWorldHint"] = false;
            Json& schema = list.back()["inputSchema"];
            schema["type"] = "object";
            schema["additionalProperties"] = false;
            schema["properties"]["repo"] = repo;
        }
    }
    return list;
}

bool is_tool(const std::string& name) {
    return std::ranges::find(tools, name, &Tool::name) != tools.end();
}

void call_tool(Catalog& catalog, const Api& api, const ToolRequest& call, Json arguments, const Responder& responder) {
    answer_failures(call.name, responder, [&] {
        const auto is_text = [&](const char* key) { return arguments[key].is_null() || arguments[key].is_string(); };
        if (!arguments.is_object() || !is_text("repo") || !is_text("branch")) {
            invalid(R"(the arguments must be an object, and "repo" and "branch" strings)",
                    "correct them, and call again");
        }
        const std::string name = arguments["repo"].is_string()     ? arguments["repo"].get<std::string>()
                                 : call.default_repository.empty() ? only_repository(catalog, call.caller)
                                                                   : call.default_repository;
        const Json typed = arguments["branch"];
        arguments.erase("repo");
        arguments.erase("branch");
        const Tool& tool = *std::ranges::find(tools, call.name, &Tool::name);
        // Opening it renews the caller's leases, whatever becomes of the call.
        const RepositoryPtr repository = or_fail(catalog.open(name, call.caller, tool.role));
        const bool is_on_files = call.name == "read" || call.name == "propose" || call.name == "why";
        const std::string meant = typed.is_string() ? repository->branch_named(typed)
                                  : is_on_files     ? branch_of_held_intent(*repository, call.caller)
                                                    : "";
        const std::string branch = or_fail(repository->ledger_of(meant)).head.branch;
        ToolCall tool_call{api, call.caller, repository, one_line(arguments), branch, responder};
        // A proposal's answer may be lost and its call repeated, which must not land it past a notice in that answer.
        if (tool_call.may_propose() && call.name != "propose") {
            tool_call.responder = with_landed_notice(responder, repository, call.caller->pusher, branch);
        }
        tool.run(tool_call);
    });
}

}  // namespace ft
