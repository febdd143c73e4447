#include "gitd/client/check_notes.hpp"

#include <set>

#include <fmt/core.h>

#include "gitd/client/clone_objects.hpp"
#include "gitd/client/known_branches.hpp"
#include "gitd/client/terminal.hpp"
#include "notes/notes_tree.hpp"

namespace ft::client {
namespace {

Oid notes_tree(const Clone& clone, const Objects& objects) {
    const Oid tip = clone.find_commit(std::string(check_notes_ref));
    return tip ? read_commit(objects, tip).tree : Oid{};
}

std::optional<CheckNote> open(CheckAudit& audit, const Objects& objects, const Oid& commit, const Oid& blob,
                              const TrustedKeys& keys) {
    auto note = open_check_note(objects.read(blob, ObjectType::blob)->data, commit, keys);
    if (!note) {
        audit.problems.push_back({commit,
                                  note.error().kind == ErrorKind::forbidden ? Verdict::bad_signature : Verdict::altered,
                                  note.error().message});
        return std::nullopt;
    }
    ++audit.intact;
    return std::move(*note);
}

}  // namespace

CheckAudit audit_checks_of(const Clone& clone, const Oid& commit, const TrustedKeys& keys) {
    const CloneObjects objects(clone);
    Trees trees(objects);
    CheckAudit audit;
    if (const Oid blob = find_note(trees, notes_tree(clone, objects), commit)) {
        audit.shown = open(audit, objects, commit, blob, keys);
    }
    return audit;
}

CheckAudit audit_all_checks(const Clone& clone, const Remote& remote, const TrustedKeys& keys) {
    const CloneObjects objects(clone);
    const Oid tree = notes_tree(clone, objects);
    std::set<Oid> certified;
    for (const std::string& branch : protected_branches(clone, remote)) {
        certified.insert(clone.find_commit(remote.on("certified-" + branch).tracking_ref()));
    }
    const Oid of_trunk = clone.find_commit(remote.on("certified").tracking_ref());
    certified.insert(of_trunk);
    certified.erase(Oid{});
    if (tree) {
        fetch_left_out(clone, {std::string(check_notes_ref), "--max-count=1"});
    }
    CheckAudit audit;
    for (const auto& [commit, blob] : list_notes(objects, tree)) {
        auto note = open(audit, objects, commit, blob, keys);
        if (certified.erase(commit) > 0 && note && !note->certified) {
            audit.problems.push_back(
                {commit, Verdict::altered, "it is at certified, and its signed results do not certify it"});
        }
        if (commit == of_trunk) {
            audit.shown = std::move(note);
        }
    }
    for (const Oid& commit : certified) {
        audit.problems.push_back(
            {commit, Verdict::unchecked, "it is certified, and this clone has no results for it: fetch the notes"});
    }
    return audit;
}

Verdict CheckAudit::verdict() const {
    return problems.empty() ? Verdict::intact : std::ranges::max(problems, {}, &Checked::verdict).verdict;
}

void CheckAudit::say_all() const {
    for (const Checked& problem : problems) {
        say(fmt::format("{}: {}: {}", name_of(problem.verdict), problem.commit.abbreviated(), problem.reason));
    }
    if (shown) {
        std::string results;
        for (const CheckNote::Result& result : shown->results) {
            results +=
                fmt::format("{}{} {} in run {}", results.empty() ? "" : ", ", result.check, result.status, result.run);
        }
        say(fmt::format(
            "checks: {} is {}{}: {}", shown->commit.abbreviated(),
            shown->certified ? "certified"
            : shown->green   ? "green, but not certified"
                             : "red",
            shown->accepted_by.empty() ? "" : fmt::format(", with fewer tests, as {} agreed", shown->accepted_by),
            results.empty() ? "no check applies" : results));
    }
}

Json problem_to_json(const Checked& problem) {
    return Json::object(
        {{"commit", problem.commit}, {"verdict", name_of(problem.verdict)}, {"reason", problem.reason}});
}

Json CheckAudit::json() const {
    return Json::object({{"intact", intact},
                         {"commit", shown ? Json(shown->commit) : Json()},
                         {"health", shown ? Json(shown->green ? "green" : "red") : Json()},
                         {"certified", shown && shown->certified},
                         {"problems", json_array(problems, problem_to_json)}});
}

}  // namespace ft::client
