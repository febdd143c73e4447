#include "gitd/client/change_origin.hpp"

#include <array>

#include <fmt/core.h>

#include "gitd/client/terminal.hpp"
#include "notes/message.hpp"
#include "notes/text/encoding.hpp"

namespace ft::client {
namespace {

// A captured read set can hold thousands. JSON has them all.
constexpr std::size_t reads_shown_max = 12;

std::string_view name_of(ChangeOrigin::State state) {
    constexpr std::array<std::string_view, 6> names{"landed",   "imported",    "adopted",
                                                    "unlanded", "uncommitted", "unverified"};
    return names.at(static_cast<std::size_t>(state));
}

std::string place_of(const Path& path, const std::vector<LineRange>& lines) {
    std::string place = path.is_root() ? "." : path.str();
    char separator = ':';
    for (const auto& [first, last] : lines) {
        place += std::exchange(separator, ',');
        place += first == last ? std::to_string(first) : fmt::format("{}-{}", first, last);
    }
    return place;
}

std::string read_text(const NotedRead& noted) {
    const Read& read = noted.read;
    const std::string path = read.path().is_root() ? "." : read.path().str();
    if (const auto* search = read.as<SearchRead>()) {
        return fmt::format("a search for \"{}\"", search->text);
    }
    if (read.is<ListingRead>()) {
        return fmt::format("the names in {}/", path);
    }
    const auto* part = read.as<LinesRead>();
    const std::string lines = part != nullptr ? fmt::format(" lines {}-{}", part->lines.first, part->lines.last) : "";
    const auto* symbol = read.as<SymbolRead>();
    return (symbol != nullptr ? symbol->name + " in " : "") + path + lines +
           (noted.found ? " at " + noted.found.abbreviated() : ", which was absent");
}

Json read_to_json(const NotedRead& noted) {
    const Read& read = noted.read;
    if (const auto* search = read.as<SearchRead>()) {
        return Json::object({{"kind", "search"}, {"text", search->text}});
    }
    const std::string path = read.path().is_root() ? "." : read.path().str();
    if (const auto* symbol = read.as<SymbolRead>()) {
        return Json::object({{"kind", "symbol"}, {"path", path}, {"found", noted.found}, {"symbol", symbol->name}});
    }
    if (const auto* part = read.as<LinesRead>()) {
        return Json::object({{"kind", "lines"},
                             {"path", path},
                             {"found", noted.found},
                             {"first", part->lines.first},
                             {"last", part->lines.last}});
    }
    return Json::object(
        {{"kind", read.is<ListingRead>() ? "listing" : "content"}, {"path", path}, {"found", noted.found}});
}

void say_field(std::string_view label, std::string_view text) {
    say(fmt::format("  {:<12}{}", label, text));
}

void say_reads(const NotedProposal& proposal) {
    const std::size_t count = proposal.read_set.size();
    if (count == 0) {
        say_field("read", "nothing was declared");
    }
    for (std::size_t at = 0; at < std::min(count, reads_shown_max); ++at) {
        say_field(at == 0 ? "read" : "", read_text(proposal.read_set[at]));
    }
    if (count > reads_shown_max) {
        say_field("", fmt::format("and {} more, which --json lists", count - reads_shown_max));
    }
}

void say_proposal(const NotedProposal& proposal) {
    const NotedIntent& intent = proposal.intent;
    say_field("who", fmt::format("{}{} ({}{})", proposal.agent_id,
                                 proposal.worker.empty() ? "" : "'s worker " + proposal.worker, proposal.agent_kind,
                                 proposal.model.empty() ? "" : ", model " + proposal.model));
    say_field("intent", fmt::format("{}{} (from {})", intent.id.empty() ? "" : intent.id + ": ", intent.title,
                                    intent.created_by));
    say_field("why", intent.why.empty() ? "no reason was given" : intent.why);
    if (proposal.backport_of) {
        say_field("backport", "of " + proposal.backport_of.abbreviated());
    }
    say_reads(proposal);
    for (const Decision& made : proposal.decisions) {
        if (made.action != "land") {
            say_field(made.action, fmt::format("{}{}{}{}", made.by, made.is_own ? " (their own change)" : "",
                                               made.reason.empty() ? "" : ": ", made.reason));
        }
    }
    std::ranges::for_each(proposal.remarks, [](const std::string& remark) { say_field("remark", remark); });
}

void say_lineage(const ChangeOrigin& origin) {
    if (origin.state == ChangeOrigin::State::landed) {
        const Note& note = origin.checked.note.value();
        say_field("landed", fmt::format("{}, as landing {}{}", to_iso8601(origin.commit->committer.seconds()),
                                        note.landing_id, note.branch.empty() ? "" : ", on " + note.branch));
        for (const NotedProposal& proposal : note.proposals) {
            say_proposal(proposal);
        }
        say_field("answerable", answerable_for(note).value_or("nobody"));
    } else if (origin.state == ChangeOrigin::State::imported) {
        say_field("imported", "it is older than the first landing, so it has no lineage");
    } else if (origin.state == ChangeOrigin::State::adopted) {
        say_field("adopted", "it did not land here: the server took it from the upstream");
    } else if (origin.state == ChangeOrigin::State::unlanded) {
        say_field("unlanded", "it is not on this clone's copy of trunk; git ft sync brings that up to date");
    } else {
        say_field("lineage", fmt::format("{}: {}", name_of(origin.checked.verdict), origin.checked.reason));
    }
}

Json proposal_to_json(const NotedProposal& proposal) {
    const NotedIntent& intent = proposal.intent;
    return Json::object(
        {{"id", proposal.id},
         {"agentId", proposal.agent_id},
         {"agentKind", proposal.agent_kind},
         {"worker", null_if_empty(proposal.worker)},
         {"sponsor", null_if_empty(proposal.sponsor)},
         {"model", null_if_empty(proposal.model)},
         {"intent", Json::object({{"id", null_if_empty(intent.id)},
                                  {"title", intent.title},
                                  {"why", null_if_empty(intent.why)},
                                  {"createdBy", intent.created_by},
                                  {"source", intent.source}})},
         {"backportOf", proposal.backport_of},
         {"reads", proposal.reads},
         {"readSet", json_array(proposal.read_set, read_to_json)},
         {"decisions",
          json_array(proposal.decisions, [](const Decision& made) { return json_or_null(encode_decision(made)); })},
         {"remarks", proposal.remarks}});
}

}  // namespace

void say_origin(const Path& path, const ChangeOrigin& origin) {
    if (!origin.commit) {
        say(place_of(path, origin.lines) + "  not committed yet");
        return;
    }
    say(place_of(path, origin.lines) + "  " + describe(origin.id, *origin.commit));
    say_field("author",
              fmt::format("{}, {}", origin.commit->author.name(), to_iso8601(origin.commit->author.seconds())));
    if (origin.local_original) {
        say_field("copy of", origin.local_original.abbreviated() + " in your branch");
    }
    say_lineage(origin);
    if (origin.history_ends) {
        say_field("shallow", "this clone's history ends here, so the change may be older: git fetch --unshallow");
    }
}

Json origin_to_json(const ChangeOrigin& origin) {
    const auto range_to_json = [](LineRange range) { return Json{{"first", range.first}, {"last", range.last}}; };
    const std::optional<Commit>& commit = origin.commit;
    const std::optional<Note>& note = origin.checked.note;
    const bool has_verdict =
        origin.state == ChangeOrigin::State::landed || origin.state == ChangeOrigin::State::unverified;
    return Json::object(
        {{"state", name_of(origin.state)},
         {"lines", json_array(origin.lines, range_to_json)},
         {"commit", origin.id},
         {"localOriginal", origin.local_original},
         {"subject", commit ? Json(subject_of(commit->message)) : Json()},
         {"author", commit ? Json(commit->author.name()) : Json()},
         {"authored", commit ? Json(to_iso8601(commit->author.seconds())) : Json()},
         {"verdict", has_verdict ? Json(name_of(origin.checked.verdict)) : Json()},
         {"reason", has_verdict ? null_if_empty(origin.checked.reason) : Json()},
         {"landing", note ? Json(note->landing_id) : Json()},
         {"branch", note ? null_if_empty(note->branch) : Json()},
         {"proposals", json_array(note ? note->proposals : std::vector<NotedProposal>{}, proposal_to_json)},
         {"answerable", note ? Json(answerable_for(*note)) : Json()},
         {"historyEnds", origin.history_ends}});
}

}  // namespace ft::client
