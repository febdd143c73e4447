// Trunk's commits and files, and why each line is there.

#include <fmt/core.h>

#include "gitd/api/call.hpp"
#include "gitd/host/browse.hpp"
#include "hooks/review/brief.hpp"
#include "lanes/checks/commit_results.hpp"
#include "lanes/ledger/past_landings.hpp"
#include "lanes/ledger/short_ids.hpp"
#include "lanes/merge/line_diff.hpp"
#include "notes/adoption_note.hpp"
#include "notes/git/tree_diff.hpp"
#include "notes/notes_tree.hpp"
#include "notes/text/encoding.hpp"
#include "notes/verify.hpp"

namespace ft {
namespace {

constexpr std::size_t listed_paths_max = 200;
constexpr std::size_t listed_children_max = 48;
constexpr std::size_t landing_diff_bytes_max = mebibyte;
// The first commit of an import may add every file.
constexpr std::uint64_t diffed_paths_max = 2'000;

/// None for a commit on the merged side of history.
std::optional<std::uint64_t> place_on_trunk(const Oid& commit, const Ledger& ledger) {
    return ledger.is_on_line(commit) ? ledger.height_of(commit) : std::nullopt;
}

Json commit_json(std::uint64_t height, const Ledger& ledger, History& history) {
    const LastChange last_change = history.change_at(height);
    const auto noted = lineage_of(last_change.commit, ledger.head, history.trees());
    Json object{{"commit", to_json(last_change.commit)},
                {"subject", last_change.subject},
                {"user", last_change.user},
                {"time", to_json(last_change.time)},
                {"proposal", noted ? Json(noted->id) : Json()},
                {"intent", text_or_null(noted ? noted->intent.id : "")},
                {"certified", was_certified(last_change.commit, ledger, history.trees().objects())},
                {"revertedBy", to_json(reverter_of(ledger, last_change.commit))}};
    Json& paths = object["paths"] = Json::array();
    for (std::size_t at = 0; noted && at < std::min(noted->write_set.size(), listed_paths_max); ++at) {
        paths.push_back(noted->write_set[at].path.str());
    }
    return object;
}

ApiAnswer list_landings(const Call& call, Repository& repository) {
    const Ledger ledger = call.ledger();
    History history(ledger, repository.store(), 0);
    const auto item = [&](std::uint64_t height) { return commit_json(height, ledger, history); };
    return answer(call.page_downwards(ledger.head.height, item));
}

void put_lineage(Json& object, const Oid& commit, const SigningKeys& keys, const Ledger& ledger, Trees& trees) {
    const Objects& objects = trees.objects();
    const Oid blob = ledger.head.notes ? find_note(trees, read_commit(objects, ledger.head.notes).tree, commit) : Oid{};
    const Checked checked = blob ? verify_commit(trees, commit, {&blob, 1}, {keys.published(), {}, true})
                                 : Checked{commit, Verdict::missing, "it did not land through this server"};
    const auto answerable = checked.note ? answerable_for(*checked.note) : std::nullopt;
    const bool is_adopted = !blob && read_adoption(objects, ledger.head.adoption_notes, commit, keys.published());
    object["adopted"] = is_adopted;
    object["body"] = body_of(read_commit(objects, commit).message);
    object["verdict"] = name_of(checked.verdict);
    object["reason"] = text_or_null(checked.reason);
    object["answerable"] = answerable ? Json(*answerable) : Json();
    object["note"] = checked.note ? parse_json(objects.read(blob, ObjectType::blob)->data) : Json();
}

Oid commit_in_path(const Call& call, const Repository& repository) {
    if (const auto whole = Oid::from_hex(call.parts[1])) {
        return *whole;
    }
    std::set<Oid> found;
    find_by_short_id(repository.ledger(), call.parts[1], found);
    find_by_short_id(call.ledger(), call.parts[1], found);
    if (found.size() > 1) {
        invalid("the ids of several commits start like that", "give more digits");
    }
    return found.empty() ? Oid{} : *found.begin();
}

ApiAnswer show_landing(const Call& call, Repository& repository) {
    const Objects& objects = repository.store();
    const Oid id = commit_in_path(call, repository);
    const Ledger ledger = call.ledger_with(id);
    const std::uint64_t height =
        or_not_found(place_on_trunk(id, ledger), "that is not a commit of trunk, or of a protected branch",
                     "give an id that git log --first-parent shows on trunk");
    History history(ledger, objects, 0);
    Json object = commit_json(height, ledger, history);
    put_lineage(object, id, call.catalog.keys(), ledger, history.trees());
    object["branch"] = repository.context().name_of(ledger.head.branch);
    Step step{id, height > 1 ? read_commit(objects, ledger.commit_at(height - 1)).tree : Oid{},
              read_commit(objects, id).tree};
    auto changes = diff_trees_within(history.trees(), step.tree_before, step.tree_after, {diffed_paths_max});
    step.changes = changes.value_or(std::vector<Change>{});
    const Brief brief = write_brief({&step, 1}, objects, landing_diff_bytes_max);
    const std::string omitted = changes ? brief.omission : fmt::format("it changes over {} paths", diffed_paths_max);
    object["diff"] = brief.text;
    object["omitted"] = text_or_null(omitted);
    return answer(object);
}

std::string_view kind_of_entry(const Entry& entry) {
    return entry.is_tree()               ? "directory"
           : entry.is_file()             ? "file"
           : entry.mode == Mode::symlink ? "symlink"
                                         : "submodule";
}

/// Up to `size` of a directory's entries from the one at `first`, each with its own first few if they are `nested`.
Json listing_json(Trees& trees, const Oid& id, std::size_t first, std::size_t size, bool nested) {
    const Tree& tree = trees.at(id);
    const std::size_t begin = std::min(first, tree.size());
    const std::size_t end = std::min(tree.size(), begin + size);
    Json listing{{"items", Json::array()},
                 {"count", tree.size()},
                 {"next", end < tree.size() ? Json(std::to_string(end)) : Json()}};
    for (std::size_t at = begin; at < end; ++at) {
        const TreeItem item = tree.at(at);
        Json& entry = listing["items"].emplace_back(Json{{"name", item.name}, {"kind", kind_of_entry(item.entry)}});
        if (nested && item.entry.is_tree()) {
            entry.update(listing_json(trees, item.entry.id, 0, listed_children_max, false));
        }
    }
    return listing;
}

Json content_json(const Objects& objects, const Entry& entry, std::uint64_t first_line) {
    constexpr std::size_t text_bytes_max = 256 * kibibyte;
    constexpr std::uint32_t last_line = std::numeric_limits<std::uint32_t>::max();
    const ObjectPtr content = content_of(objects, entry);
    const auto first = static_cast<std::uint32_t>(std::clamp<std::uint64_t>(first_line, 1, last_line));
    const Excerpt excerpt = or_fail(excerpt_of(content->data, {first, last_line}, text_bytes_max));
    const bool is_text = entry.is_blob() && excerpt.form == Excerpt::Form::text;
    return {{"bytes", content->data.size()},
            {"text", is_text ? Json(excerpt.content) : Json()},
            {"firstLine", first},
            {"next", excerpt.lines.last < excerpt.line_count ? Json(std::to_string(excerpt.lines.last + 1)) : Json()}};
}

std::pair<Path, Entry> entry_in_query(const Call& call, const Head& head, Trees& trees) {
    const Path path = typed_path(call.query("path").empty() ? "." : call.query("path"));
    const Entry entry = path.is_root() ? Entry{Mode::tree, head.tree} : trees.find(head.tree, path);
    if (!entry.exists()) {
        throw CallFailed{{ErrorKind::not_found, fmt::format("trunk has no {}", clip(path.str(), 200)),
                          "it may have been moved or deleted; look in its directory"}};
    }
    return {path, entry};
}

ApiAnswer show_path(const Call& call, Repository& repository) {
    const Head head = call.ledger().head;
    Trees trees(repository.store());
    const auto [path, entry] = entry_in_query(call, head, trees);
    Json object{{"path", path.str()}, {"kind", kind_of_entry(entry)}, {"commit", to_json(head.tip)}};
    object.update(entry.is_tree() ? listing_json(trees, entry.id, call.cursor().value_or(0), call.page_size(), true)
                                  : content_json(trees.objects(), entry, call.cursor().value_or(1)));
    return answer(object);
}

ApiAnswer explain_line(const Call& call, Repository& repository) {
    Ledger ledger = call.ledger();
    const Objects& objects = repository.store();
    // A reader names the commit that it was shown, since lines move.
    if (const std::string commit = call.query("commit"); !commit.empty()) {
        const auto height = place_on_trunk(Oid::from_hex(commit).value_or(Oid{}), ledger);
        if (!height) {
            invalid("commit is not on trunk", "give a full id, or leave it out for the tip");
        }
        ledger.head.height = *height;
        ledger.head.tree = read_commit(objects, ledger.commit_at(ledger.head.height)).tree;
    }
    Trees trees(objects);
    const auto [path, entry] = entry_in_query(call, ledger.head, trees);
    const std::size_t line = parse_number<std::size_t>(call.query("line")).value_or(0);
    if (line == 0 || !entry.is_blob()) {
        invalid("this needs the path of a file, and a line from 1", "ask as in ?path=src/main.c&line=12");
    }
    return answer(to_json(or_fail(origin_of_line(ledger, objects, path, line))));
}

}  // namespace

std::vector<Route> history_routes() {
    return {
        {"GET", "repos/*/landings", permit::in_repository(Role::viewer), Need::read, list_landings},
        {"GET", "repos/*/landings/*", permit::in_repository(Role::viewer), Need::read, show_landing},
        {"GET", "repos/*/files", permit::in_repository(Role::viewer), Need::read, show_path},
        {"GET", "repos/*/why", permit::in_repository(Role::viewer), Need::read, explain_line},
    };
}

}  // namespace ft
