#include <fmt/core.h>

#include "gitd/client/clone_objects.hpp"
#include "gitd/client/commands/commands.hpp"
#include "gitd/client/remote.hpp"
#include "gitd/client/sync/plan.hpp"
#include "gitd/client/sync/target.hpp"
#include "gitd/client/terminal.hpp"
#include "gitd/command_line/failure.hpp"
#include "hooks/screen/trunk_policy.hpp"
#include "lanes/review/clearance.hpp"
#include "notes/git/tree_diff.hpp"

namespace ft::client {
namespace {

Oid require_commit(const Clone& clone, const std::string& revision) {
    const Oid id = clone.find_commit(revision);
    if (!id) {
        give_up(ErrorKind::not_found, fmt::format("\"{}\" is not a commit", revision),
                "commit your work first, or name a commit that git log shows");
    }
    return id;
}

/// What would become trunk commits. As on the server, a branch with a merge lands as one.
std::vector<Step> steps_of(const Clone& clone, Trees& trees, const Oid& head, const Oid& trunk, bool squash) {
    const Objects& objects = trees.objects();
    const SyncPlan plan = plan_sync(clone, objects, head, trunk);
    const auto step = [&](const Oid& from, const Oid& to) {
        const Oid before = from ? read_commit(objects, from).tree : Oid{};
        const Oid after = read_commit(objects, to).tree;
        return Step{to, before, after, diff_trees(trees, before, after)};
    };
    const bool has_merge =
        std::ranges::any_of(plan.unlanded, [](const Unlanded& one) { return one.commit.parents.size() > 1; });
    if (has_merge || (squash && !plan.unlanded.empty())) {
        Step whole = step(has_merge ? clone.ids({"merge-base", head.hex(), trunk.hex()}).at(0) : plan.base, head);
        std::ranges::transform(plan.unlanded, std::back_inserter(whole.folded), &Unlanded::id);
        whole.is_squash = squash;
        return {whole};
    }
    std::vector<Step> steps;
    steps.reserve(plan.unlanded.size());
    for (const Unlanded& one : plan.unlanded) {
        steps.push_back(step(one.commit.first_parent(), one.id));
    }
    return steps;
}

/// The server knows whose intent each landing served. A clone goes by authors.
std::vector<PastLanding> others_commits(const Clone& clone, const Objects& objects, const Commit& own, const Oid& trunk,
                                        const Path& path) {
    const auto since = std::chrono::seconds(own.committer.seconds()) - PastLanding::recent_for;
    std::vector<PastLanding> landings;
    for (const Oid& id : clone.ids({"--literal-pathspecs", "rev-list", "--first-parent", "--max-count=4",
                                    fmt::format("--max-age={}", std::max<std::int64_t>(since.count(), 0)), trunk.hex(),
                                    "--", path.str()})) {
        const Commit commit = read_commit(objects, id);
        if (commit.author.name() != own.author.name() && !commit.parents.empty()) {
            landings.push_back({id,
                                {.user = std::string(commit.author.name())},
                                {},
                                Time(std::chrono::seconds(commit.committer.seconds()))});
        }
    }
    return landings;
}

Result<PolicySettings> policy_to_use(const Arguments& arguments, Trees& trees, const Oid& trunk) {
    const auto file = arguments.value("--policy");
    if (!file) {
        return read_policy(trees, trees.at(read_commit(trees.objects(), trunk).tree).find(policy_directory));
    }
    const auto text = fs::is_regular_file(*file) ? read_file(*file) : std::nullopt;
    auto settings = text ? parse_policy(*text, *file) : fail(ErrorKind::not_found, "there is no file " + *file);
    if (!settings) {
        give_up(settings.error().kind, settings.error().message, "correct that, or leave --policy out to use trunk's");
    }
    return settings;
}

/// Parses the worktree's policy file, so that a mistake shows before it is committed.
Refusable<void> check_edited_policy(const Clone& clone) {
    const fs::path file = clone.worktree() / policy_path;
    const auto text = !clone.worktree().empty() && fs::is_regular_file(file) ? read_file(file) : std::nullopt;
    const auto settings = parse_policy(text.value_or(""));
    return settings ? Refusable<void>{} : refuse(Code::rule, settings.error().message, "correct it in your worktree");
}

int report_refusal(const Refusal& refusal, bool as_json) {
    if (as_json) {
        const auto to_json = [](const PathProblem& problem) {
            return Json::object({{"path", problem.path.str()}, {"reason", problem.reason}, {"hunks", problem.quote}});
        };
        say_json(Json::object({{"verdict", "returned"},
                               {"code", name_of(refusal.code)},
                               {"message", refusal.message},
                               {"hint", refusal.hint},
                               {"paths", json_array(refusal.paths, to_json)}}));
        return exit_refused;
    }
    if (refusal.paths.empty()) {
        say("rule: " + refusal.message);
    }
    for (const PathProblem& problem : refusal.paths) {
        say(fmt::format("rule: {} {}", problem.path.str(), problem.reason));
        say_lines(problem.quote, "  ");
    }
    say("hint: " + refusal.hint);
    return exit_refused;
}

int report(const Screening& screening, std::size_t commits, const std::string& trunk_name, bool as_json) {
    const bool for_person = still_awaited(screening.concerns, {}, true) == Review::Awaits::person;
    const bool is_clear = still_awaited(screening.concerns, {}, false) == Review::Awaits::nobody;
    if (as_json) {
        const auto to_json = [](const Concern& concern) {
            return Json::object({{"check", concern.check},
                                 {"asks", name_of(concern.asked)},
                                 {"path", null_if_empty(concern.path.str())},
                                 {"message", concern.sentence()},
                                 {"lines", concern.quote}});
        };
        say_json(Json::object({{"verdict", is_clear     ? "clear"
                                           : for_person ? "person"
                                                        : "model"},
                               {"commits", commits},
                               {"provedBy", null_if_empty(screening.proved_by)},
                               {"concerns", json_array(screening.concerns, to_json)}}));
        return is_clear ? exit_done : exit_refused;
    }
    for (const Concern& concern : screening.concerns) {
        say(fmt::format("{} ({}): {}", concern.check, name_of(concern.asked), concern.sentence()));
        say_lines(concern.quote, "  ");
    }
    std::ranges::for_each(screening.remarks, warn);
    const std::string proved = screening.proved_by.empty() ? "" : ", proved by the rule " + screening.proved_by;
    say(commits == 0 ? fmt::format("Nothing to screen: there is no commit beyond {}.", trunk_name)
                     : fmt::format("{} beyond {} would {}.", counted(commits, "commit"), trunk_name,
                                   is_clear     ? "pass screening" + proved
                                   : for_person ? "be held for a person"
                                                : "go to a model, or to a person if the server has none"));
    return is_clear ? exit_done : exit_refused;
}

int check(const Arguments& arguments) {
    const Clone clone;
    if (const auto sound = check_edited_policy(clone); !sound) {
        return report_refusal(sound.error(), arguments.json());
    }
    const Oid head = require_commit(clone, arguments.value("REV").value_or("HEAD"));
    const auto base = arguments.value("--base");
    const Remote remote = with_target(clone, arguments, guess_remote(clone, arguments));
    const LocalTrunk trunk =
        base ? LocalTrunk{*base, *base, require_commit(clone, *base)} : find_local_trunk(clone, remote);
    const CloneObjects objects(clone);
    Trees trees(objects);
    const Oid ruling = policy_commit(clone, remote, trunk.tip);
    const TrunkPolicy policy(policy_to_use(arguments, trees, ruling),
                             CodeOwners::read(objects, CodeOwners::find(trees, read_commit(objects, ruling).tree)));
    const std::vector<Step> steps = steps_of(clone, trees, head, trunk.tip, arguments.has("--squash"));
    const Commit own = read_commit(objects, head);
    const Pusher agent{.role = Role::agent};
    LineDiffs diffs;
    const auto screening = policy.examine(
        {.steps = steps,
         .pusher = &agent,
         .objects = &objects,
         .diffs = &diffs,
         .others_landings = [&](const Path& path) { return others_commits(clone, objects, own, trunk.tip, path); }});
    return screening ? report(*screening, steps.size(), trunk.name, arguments.json())
                     : report_refusal(screening.error(), arguments.json());
}

}  // namespace

Subcommand check_command() {
    return {"check",
            "Screen your commits as the server would, without pushing",
            {{"REV", "", "The last commit to screen; default HEAD"},
             {"--base", "REV", "Take this commit for trunk"},
             {"--policy", "FILE", "Screen by this policy file, not by trunk's"},
             {"--squash", "", "Screen them as one commit"},
             branch_parameter(),
             remote_parameter(),
             trunk_parameter()},
            R"(  git ft check
  git ft check --policy .fasttrunk/policy.toml --base HEAD~20    try an edited policy on the last 20 commits

It works offline, with the policy on your copy of trunk, and as if an agent pushed. It also reads the policy file in
your worktree for mistakes. The exit code is 1 if the commits would be returned or would wait for a review.)",
            check};
}

}  // namespace ft::client
