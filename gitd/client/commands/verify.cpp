#include <fmt/core.h>

#include "gitd/client/audit.hpp"
#include "gitd/client/check_notes.hpp"
#include "gitd/client/clone_objects.hpp"
#include "gitd/client/commands/commands.hpp"
#include "gitd/client/known_branches.hpp"
#include "gitd/client/lineage.hpp"
#include "gitd/client/terminal.hpp"
#include "gitd/client/trust.hpp"
#include "gitd/command_line/failure.hpp"

namespace ft::client {
namespace {

// One rewritten commit takes all that follow with it, so a list can be as long as the history. JSON has them all.
constexpr std::size_t problems_shown_max = 20;

/// The keys to check with, or why there are none. Keys that were asked for or pinned must be readable.
Result<Keys> choose_keys(const Clone& clone, const Remote& remote, const Arguments& arguments) {
    const auto source = arguments.value("--keys");
    auto keys = source ? load_keys(clone, *source) : pinned_keys(clone);
    if (keys) {
        return keys;
    }
    if (source || keys.error().kind != ErrorKind::not_found) {
        throw Failure(std::move(keys.error()));
    }
    return published_keys(clone, remote);
}

std::optional<std::vector<PublishedKey>> list_of(const Result<Keys>& keys) {
    return keys ? std::optional(keys->list) : std::nullopt;
}

Json source_of(const Result<Keys>& keys) {
    return keys ? Json(keys->source) : Json();
}

void say_keys_and_hints(const Result<Keys>& keys, const Words& hints) {
    say(keys ? "keys: " + keys->source
             : fmt::format("signatures went unchecked: no keys are pinned, and {}", keys.error().message));
    std::ranges::for_each(hints, [](const std::string& hint) { say("hint: " + hint); });
}

int exit_code_of(Verdict verdict) {
    return verdict == Verdict::intact ? exit_done : is_failure(verdict) ? exit_refused : exit_unable;
}

Oid commit_named(const Clone& clone, const std::string& revision) {
    const Oid commit = clone.find_commit(revision);
    if (!commit) {
        give_up(ErrorKind::not_found, revision + " names no commit in this clone", "check the name, or fetch first");
    }
    return commit;
}

void say_checked(const Objects& objects, const Checked& checked) {
    const bool readable =
        checked.verdict != Verdict::unchecked && objects.type_of(checked.commit) == ObjectType::commit;
    say(fmt::format("{}: {}", name_of(checked.verdict),
                    readable ? describe(checked.commit, read_commit(objects, checked.commit)) : checked.commit.hex()));
    if (!checked.reason.empty()) {
        say("  " + checked.reason);
    }
}

Words hints_for(Verdict verdict) {
    if (verdict == Verdict::unchecked) {
        return {"git ft setup fetches the notes, and keeps them coming with every git fetch"};
    }
    if (verdict == Verdict::bad_signature) {
        return {
            "if the server has rotated its key or got a new node since you pinned it, git ft setup pins the new one"};
    }
    return {};
}

int verify_one(const Clone& clone, const Result<Keys>& keys, const Arguments& arguments) {
    const Oid commit = commit_named(clone, arguments.value("REV").value_or("HEAD"));
    const CloneObjects objects(clone);
    const Lineage lineage(clone, objects, list_of(keys));
    Checked checked = lineage.verify(commit);
    const bool is_adopted = lineage.is_adopted(commit);
    if (is_adopted) {
        checked = {commit, Verdict::intact, "it did not land here: the server adopted it from the upstream"};
    }
    Words hints = hints_for(checked.verdict);
    if (checked.verdict == Verdict::missing && !claim_of(read_commit(objects, commit))) {
        hints.emplace_back("imported commits have none, and your own land as copies: git ft sync moves you onto those");
    }
    const CheckAudit checks = audit_checks_of(clone, commit, list_of(keys));
    const auto answerable = checked.note ? answerable_for(*checked.note) : std::nullopt;
    if (arguments.json()) {
        say_json(Json::object({{"verdict", name_of(checked.verdict)},
                               {"commit", commit},
                               {"reason", null_if_empty(checked.reason)},
                               {"landing", checked.note ? Json(checked.note->landing_id) : Json()},
                               {"adopted", is_adopted},
                               {"answerable", answerable},
                               {"checks", checks.json()},
                               {"signaturesChecked", keys.has_value()},
                               {"keySource", source_of(keys)},
                               {"hints", hints}}));
    } else {
        say_checked(objects, checked);
        say("answerable: " + (checked.note ? answerable.value_or("nobody") : "unknown"));
        checks.say_all();
        say_keys_and_hints(keys, hints);
    }
    return exit_code_of(std::max(checked.verdict, checks.verdict()));
}

/// Git notes in the reflog when a fetch had to force a tracking ref, which never happens to an honest trunk.
bool was_rewound(const Clone& clone, const LocalTrunk& trunk) {
    return clone.try_git({"reflog", "show", "-1", "--format=%gs", trunk.ref, "--"}).output.contains("forced-update");
}

Tips tips_to_check(const Clone& clone, const Remote& remote, const LocalTrunk& trunk, const Arguments& arguments) {
    Tips tips{trunk.tip, {}, {}, was_rewound(clone, trunk)};
    for (const std::string& branch : protected_branches(clone, remote)) {
        tips.branches[branch] = clone.find_commit(remote.on(branch).tracking_ref());
    }
    if (const auto revision = arguments.value("REV")) {
        tips.named = commit_named(clone, *revision);
    } else {
        tips.local = {clone.find_commit("HEAD"), clone.find_commit("refs/heads/" + remote.trunk)};
    }
    return tips;
}

Words hints_for(const Clone& clone, const Audit& audit) {
    Words hints;
    if (audit.history.notes_ahead > 0) {
        hints.push_back(
            fmt::format("fetch first: the notes tell of {} newer than this copy of trunk. If git fetch "
                        "does not bring them, the server's trunk was rewound",
                        counted(audit.history.notes_ahead, "landing")));
    }
    if (audit.history.cut_at) {
        hints.push_back(fmt::format("the history ends at {}: {}", audit.history.cut_at.abbreviated(),
                                    clone.is_shallow() ? "this clone is shallow, and git fetch --unshallow completes it"
                                                       : "this clone is damaged, as git fsck will show"));
    }
    if (!audit.problems.empty() && audit.problems.front().commit != audit.history.cut_at) {
        const Words more = hints_for(audit.verdict());
        hints.insert(hints.end(), more.begin(), more.end());
    }
    return hints;
}

std::string summary_of(const Audit& audit, const std::string& name) {
    const auto failures = std::ranges::count_if(audit.problems, is_failure, &Checked::verdict);
    if (failures > 0) {
        return fmt::format("failed: lineage does not hold for {}; it does for {}",
                           counted(static_cast<std::size_t>(failures), "commit"), audit.intact);
    }
    if (audit.verdict() != Verdict::intact) {
        return fmt::format("could not check all of {}; lineage holds for {}", name, counted(audit.intact, "landing"));
    }
    return fmt::format("intact: {} on {}, after {}", counted(audit.intact, "landing"),
                       audit.history.on_branches.empty() ? name : name + " and protected branches",
                       counted(audit.history.imported, "imported commit"));
}

void say_audit(const Clone& clone, const Audit& audit, const std::string& name) {
    const CloneObjects objects(clone, CloneObjects::Absent::leave);
    // Failures crowd out what could not be checked, and never the other way round.
    const bool failed = is_failure(audit.verdict());
    std::size_t shown = 0;
    for (const Checked& problem : audit.problems) {
        if (shown < problems_shown_max && is_failure(problem.verdict) == failed) {
            say_checked(objects, problem);
            ++shown;
        }
    }
    if (shown < audit.problems.size()) {
        say(fmt::format("... and {} more, which --json lists", audit.problems.size() - shown));
    }
    say(summary_of(audit, name));
    for (const auto& [branch, count] : audit.history.on_branches) {
        say(fmt::format("of those, on {}: {}", branch, counted(count, "landing")));
    }
    if (audit.history.elsewhere > 0) {
        say("on branches that this clone lacks or that are no longer protected, so not checked: " +
            counted(audit.history.elsewhere, "landing"));
    }
    if (audit.history.adopted > 0) {
        say("adopted from the upstream: " + counted(audit.history.adopted, "commit"));
    }
    if (audit.history.dropped > 0) {
        say("removed by a rewrite of the upstream, which an admin accepted: " +
            counted(audit.history.dropped, "landing"));
    }
    for (const auto& [person, count] : audit.answerable) {
        say(fmt::format("answerable: {} for {}", person.value_or("nobody"), counted(count, "landing")));
    }
    if (audit.history.unlanded > 0) {
        say(fmt::format("not on trunk, so not checked: {}", counted(audit.history.unlanded, "local commit")));
    }
}

int verify_all(const Clone& clone, const Remote& remote, const Result<Keys>& keys, const Arguments& arguments) {
    const LocalTrunk trunk = find_local_trunk(clone, remote);
    if (!trunk.tip) {
        give_up(ErrorKind::not_found, "this clone has no commits to check", "fetch first");
    }
    const Audit audit = audit_history(clone, tips_to_check(clone, remote, trunk, arguments), {.keys = list_of(keys)},
                                      arguments.has("--progress"));
    const Words hints = hints_for(clone, audit);
    const CheckAudit checks = audit_all_checks(clone, remote, list_of(keys));
    if (arguments.json()) {
        const auto share_to_json = [](const auto& share) {
            return Json::object({{"person", share.first}, {"landings", share.second}});
        };
        say_json(Json::object({{"verdict", name_of(audit.verdict())},
                               {"trunk", trunk.tip},
                               {"ref", trunk.ref},
                               {"intact", audit.intact},
                               {"imported", audit.history.imported},
                               {"adopted", audit.history.adopted},
                               {"dropped", audit.history.dropped},
                               {"branches", audit.history.on_branches},
                               {"elsewhere", audit.history.elsewhere},
                               {"unlanded", audit.history.unlanded},
                               {"problems", json_array(audit.problems, problem_to_json)},
                               {"answerable", json_array(audit.answerable, share_to_json)},
                               {"checks", checks.json()},
                               {"signaturesChecked", keys.has_value()},
                               {"keySource", source_of(keys)},
                               {"hints", hints}}));
    } else {
        say_audit(clone, audit, trunk.name);
        checks.say_all();
        say_keys_and_hints(keys, hints);
    }
    return exit_code_of(std::max(audit.verdict(), checks.verdict()));
}

int verify(const Arguments& arguments) {
    const Clone clone;
    const Remote remote = guess_remote(clone, arguments);
    const Result<Keys> keys = choose_keys(clone, remote, arguments);
    return arguments.has("--all") ? verify_all(clone, remote, keys, arguments) : verify_one(clone, keys, arguments);
}

}  // namespace

Subcommand verify_command() {
    return {"verify",
            "Check the lineage of one commit, or of trunk and the protected branches",
            {{"REV", "", "The commit (default: HEAD); with --all, a history that should be trunk's"},
             {"--all", "", "Check every landing and its write set, and that none is lost"},
             {"--progress", "", "Show progress even when standard error is not a terminal"},
             keys_parameter(),
             remote_parameter(),
             trunk_parameter()},
            R"(  git ft verify origin/main
  git ft verify --all
  git ft verify --all --keys keys.json --json

The exit code is 0 if all holds, 1 if not, and 2 if it could not check.)",
            verify};
}

}  // namespace ft::client
