#include <fmt/core.h>

#include "gitd/client/commands/commands.hpp"
#include "gitd/client/init/recipe_trial.hpp"
#include "gitd/client/init/starter_policy.hpp"
#include "gitd/client/remote.hpp"
#include "gitd/command_line/failure.hpp"

namespace ft::client {
namespace {

fs::path copy_of_failed_policy(const Clone& clone) {
    return clone.git_directory() / "fasttrunk-failed-policy";
}

/// A policy that an earlier run wrote, with its check off, and that nobody has edited or committed, may be replaced.
void require_no_policy(const Clone& clone) {
    const fs::path file = clone.worktree() / policy_path;
    if (fs::exists(fs::symlink_status(file)) &&
        (!fs::is_regular_file(file) || read_file(file) != read_file(copy_of_failed_policy(clone)) ||
         !clone.git({"ls-files", "--", std::string(policy_path)}).empty())) {
        give_up(ErrorKind::conflict, fmt::format("{} is already there", policy_path),
                "edit it, or move it away to start again");
    }
}

Result<RecipeTrial> try_on_trunk(const Clone& clone, const Arguments& arguments, Recipe& recipe) {
    try {
        const Remote remote = require_remote(clone, arguments);
        const Oid trunk = fetch_trunk(clone, remote);
        if (!trunk || clone.try_git({"cat-file", "-e", trunk.hex() + ':' + recipe.marker}).exit_code != 0) {
            return fail(ErrorKind::conflict, "trunk does not have this project yet", "push it first");
        }
        return try_recipe(Server(clone, arguments), recipe);
    } catch (const Failure& failure) {
        return std::unexpected(failure.error());
    }
}

/// `--land` must propose the policy and nothing else.
void require_head_on_trunk(const Clone& clone, const Arguments& arguments) {
    const Oid trunk = fetch_trunk(clone, require_remote(clone, arguments));
    if (clone.try_git({"merge-base", "--is-ancestor", "HEAD", trunk.hex()}).exit_code != 0) {
        give_up(ErrorKind::conflict, "this branch has commits that are not on trunk",
                "land them and run git ft sync, or leave out --land");
    }
}

void land_policy(const Clone& clone, const Arguments& arguments) {
    const std::string path(policy_path);
    const std::string remote = require_remote_name(clone, arguments);
    clone.git({"add", "--force", "--", path});
    Words commit{"commit", "--quiet", "--no-verify", "--message", "Add the FastTrunk policy", "--", path};
    if (clone.try_git({"var", "GIT_COMMITTER_IDENT"}).exit_code != 0) {
        commit.insert(commit.begin(), {"-c", "user.name=FastTrunk", "-c", "user.email=init@fasttrunk.invalid"});
    }
    clone.git(commit);
    if (const Finished proposed = run({{own_program(), "propose", "--remote", remote}}); proposed.exit_code != 0) {
        give_up(ErrorKind::conflict, "the policy is committed, and has not landed: " + complaint_of(proposed),
                "do as that says, then run git ft propose");
    }
    // If uncommitted work is in the way, the user's next sync will say so.
    std::ignore = run({{own_program(), "sync", "--keep-branches", "--remote", remote}});
}

void show_failure(const RecipeTrial& trial) {
    say("The check is commented out, since on the server it " + trial.result.summary +
        (trial.result.log.empty() ? "" : ":"));
    say_lines(trial.result.log, "  ");
    for (const std::string& lack : trial.lacks) {
        say("The server lacks something: " + lack + '.');
    }
    say(trial.lacks.empty() ? "Mend that, on trunk or under [checks] in the server's config, and run git ft init "
                              "again. Or give another command with --test."
                            : "Its config is config.toml in its data directory, and it takes up a change by itself. "
                              "Then run git ft init again.");
}

void show_outcome(const Recipe& recipe, const std::optional<RecipeTrial>& trial, bool has_landed) {
    say(fmt::format("Wrote {}{}, with the danger checks on and {} protected.", policy_path,
                    recipe.name.empty() ? "" : " for " + recipe.name,
                    counted(recipe.protect.size() + recipe.protect_keys.size(), "path")));
    if (trial && !trial->result.passed()) {
        show_failure(*trial);
        return;
    }
    say(recipe.check.run.empty() ? "No tests were found, so its check is commented out."
                                 : "Its check runs: " + recipe.check.run);
    if (trial) {
        say(fmt::format("On the server it {} in {} s, so each change will be tested {} it lands.",
                        trial->result.summary, std::chrono::ceil<std::chrono::seconds>(trial->result.time).count(),
                        recipe.check.when == Check::When::before ? "before" : "after"));
    }
    if (trial && !trial->result.summary.contains(" test")) {
        say("It writes no JUnit or TAP report, so a test that stops running goes unnoticed. Add reports to the check "
            "if it can.");
    }
    if (trial && recipe.generator && !trial->generator_works) {
        say("Its [[generate]] failed on the server, and is commented out.");
    }
    say(has_landed ? "It has landed."
                   : "Read it, then have an admin land it: git add .fasttrunk && git commit -m 'Add the policy' && git "
                     "ft propose");
}

Json outcome_to_json(const Recipe& recipe, const std::optional<RecipeTrial>& trial, bool has_landed) {
    return Json::object({{"file", policy_path},
                         {"test", recipe.check.run.empty() ? "sh test.sh" : recipe.check.run},
                         {"setup", null_if_empty(recipe.check.setup)},
                         {"protect", recipe.protect},
                         {"protectKeys", recipe.protect_keys},
                         {"trial", trial ? Json::object({{"status", trial->result.status},
                                                         {"summary", trial->result.summary},
                                                         {"log", trial->result.log},
                                                         {"lacks", trial->lacks}})
                                         : Json()},
                         {"landed", has_landed}});
}

std::optional<RecipeTrial> trial_for(const Clone& clone, const Arguments& arguments, Recipe& recipe) {
    if (recipe.check.run.empty() || arguments.has("--no-trial")) {
        return std::nullopt;
    }
    auto trial = try_on_trunk(clone, arguments, recipe);
    if (!trial && arguments.has("--land")) {
        give_up(trial.error().kind, "the check cannot be tried: " + trial.error().message, trial.error().hint);
    }
    if (!trial) {
        warn(fmt::format("the check has not been tried, and may turn trunk red: {}; {}", trial.error().message,
                         trial.error().hint));
        return std::nullopt;
    }
    if (!arguments.has("--after")) {
        recipe.check.when = Check::When::before;
    }
    return std::move(*trial);
}

int init(const Arguments& arguments) {
    const Clone clone;
    if (clone.worktree().empty()) {
        give_up(ErrorKind::invalid, "a bare repository has no worktree to write the policy in", "run this in a clone");
    }
    Recipe recipe = find_recipe(ProjectFiles(clone), arguments.value("--test"));
    require_no_policy(clone);
    if (arguments.has("--land")) {
        require_head_on_trunk(clone, arguments);
    }
    const std::optional<RecipeTrial> trial = trial_for(clone, arguments, recipe);
    const bool works = !trial || trial->result.passed();
    const fs::path file = clone.worktree() / policy_path;
    fs::create_directories(file.parent_path());
    const std::string policy = starter_policy(recipe, works, !trial || trial->generator_works);
    replace_file(file, policy);
    works ? void(fs::remove(copy_of_failed_policy(clone))) : replace_file(copy_of_failed_policy(clone), policy);
    const bool lands = works && arguments.has("--land");
    if (lands) {
        land_policy(clone, arguments);
    }
    arguments.json() ? say_json(outcome_to_json(recipe, trial, lands)) : show_outcome(recipe, trial, lands);
    return works || !arguments.has("--land") ? exit_done : exit_refused;
}

}  // namespace

Subcommand init_command() {
    return {"init",
            "Write a starter policy for this repository, and try its check on the server",
            {{"--test", "COMMAND", "What runs the tests; by default it goes by the files at the root"},
             {"--land", "", "If the check passes, commit the policy and land it"},
             {"--after", "", "Test trunk after landings, and not each change before it lands"},
             {"--no-trial", "", "Do not try the check"},
             remote_parameter(),
             trunk_parameter()},
            R"(  git ft init --land
  git ft init --test 'sh scripts/ci.sh'

It writes .fasttrunk/policy.toml, and does not replace one that is there. The trial takes an admin.
A check that fails its trial is written as a comment, and --land then exits with 1.)",
            init};
}

}  // namespace ft::client
