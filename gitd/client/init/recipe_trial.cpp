#include "gitd/client/init/recipe_trial.hpp"

#include <fmt/core.h>

#include "ft/text.hpp"
#include "gitd/os/confinement.hpp"

namespace ft::client {
namespace {

constexpr std::uint64_t trial_seconds_max = 3'600;
constexpr std::uint64_t probe_seconds_max = 10;
// A machine that runs agents beside its checks is this many times slower.
constexpr std::uint64_t timeout_margin = 4;

bool may_anyone_enter(const fs::path& directory) {
    std::error_code unreadable;
    return !directory.has_relative_path() ||
           ((fs::status(directory, unreadable).permissions() & fs::perms::others_exec) != fs::perms::none &&
            may_anyone_enter(directory.parent_path()));
}

std::string advice_for_program(const std::string& program) {
    const fs::path here(trim(run({{"sh", "-c", R"(command -v -- "$1")", "sh", program}}).output));
    const fs::path sysroot(
        program == "cargo" || program == "rustc" ? trim(run({{"env", "rustc", "--print", "sysroot"}}).output) : "");
    const fs::path home = sysroot.empty() ? real_path(here).parent_path().parent_path() : sysroot;
    const bool is_mountable = home.has_relative_path() && home != "/usr" && may_anyone_enter(home);
    return fmt::format(
        R"({0} is not in its sandbox. Install it under /usr, or where the user nobody can read it. For the latter, add )"
        R"("{1}" to mounts and {1}/bin to path, under [checks] in its config)",
        program, is_mountable ? home.string() : "/opt/tools");
}

/// Adds the programs that `log` says were not found, by the probe's word or by a shell's.
void add_missing_programs(std::string_view log, Words& lacks) {
    for (std::string_view line : split(log, '\n')) {
        for (const std::string_view ending : {": not found", ": command not found"}) {
            if (line.ends_with(ending)) {
                line.remove_suffix(ending.size());
                const std::string advice = advice_for_program(std::string(line.substr(line.rfind(' ') + 1)));
                lacks.insert(lacks.end(), std::ranges::count(lacks, advice) == 0 ? 1 : 0, advice);
            }
        }
    }
}

Words lacks_behind(const TrialResult& result) {
    Words lacks;
    if (result.status == "error") {
        lacks.push_back("a check " + result.summary);
    }
    if (result.in_setup && !result.has_setup_network) {
        lacks.emplace_back("its set-ups have no network. Put setup-network = true under [checks] in its config");
    } else {
        add_missing_programs(result.log, lacks);
    }
    if (result.log.contains("ensurepip is not")) {
        lacks.emplace_back("its Python cannot make environments. Install python3-venv");
    }
    if (result.summary.contains("_max")) {
        lacks.emplace_back("a limit is too low. Raise it under [limits] in its config");
    }
    return lacks;
}

Result<TrialResult> try_one(const Server& server, Check check) {
    tell("Trying on the server: " + check.run);
    check.timeout_seconds = trial_seconds_max;
    return run_trial(server, check);
}

/// A set-up may need more of the tree than its manifests, as for a script that runs at each install.
Result<TrialResult> try_with_more_files(const Server& server, Check& check) {
    auto first = try_one(server, check);
    if (!first || !first->in_setup || !first->has_setup_network || check.setup_files == Words{"*"}) {
        return first;
    }
    tell("Its set-up failed, so it gets the whole tree.");
    const Words narrow = std::exchange(check.setup_files, {"*"});
    auto second = try_one(server, check);
    if (second && second->in_setup) {
        check.setup_files = narrow;
    }
    return second;
}

}  // namespace

Result<RecipeTrial> try_recipe(const Server& server, Recipe& recipe) {
    Check probe{.run = "true", .timeout_seconds = probe_seconds_max};
    for (const std::string& program : recipe.programs) {
        probe.run += fmt::format("; command -v {0} >/dev/null || echo {0}: not found", program);
    }
    auto probed = run_trial(server, probe);
    if (!probed) {
        return pass_on(probed);
    }
    if (!recipe.check.setup.empty() && probed->passed() && !probed->has_setup_network) {
        tell(
            "The server's set-ups have no network, so this fails if it has to fetch packages. gitd serve "
            "--setup-network allows that.");
    }
    std::optional<RecipeTrial> first;
    std::vector<Check> checks = recipe.other_checks;
    checks.insert(checks.begin(), recipe.check);
    for (Check& check : checks) {
        auto result = probed->passed() ? try_with_more_files(server, check) : probed;
        if (!result) {
            return pass_on(result);
        }
        if (result->passed()) {
            const auto seconds =
                static_cast<std::uint64_t>(std::chrono::ceil<std::chrono::seconds>(result->time).count());
            check.timeout_seconds = std::max(check.timeout_seconds, timeout_margin * seconds);
            // An agent's worktree needs no set-up that the tests can do without, and that has just failed.
            recipe.work = first && first->result.in_setup && check.setup.empty() ? WorkSetup{} : recipe.work;
            recipe.check = check;
            const auto generated = recipe.generator ? run_trial(server, recipe.generator->command) : result;
            return RecipeTrial{*result, {}, generated && generated->passed()};
        }
        first = first.value_or(RecipeTrial{*result, lacks_behind(*result)});
        add_missing_programs(probed->log, first->lacks);
        // No other command would get further.
        if (!probed->passed() || !probed->log.empty() || (result->in_setup && !checks.back().setup.empty())) {
            break;
        }
    }
    return std::move(first).value();
}

}  // namespace ft::client
