#include <fmt/core.h>

#include "gitd/client/api/trial.hpp"
#include "gitd/client/clone_objects.hpp"
#include "gitd/client/doctor/diagnosis.hpp"
#include "gitd/client/trust.hpp"
#include "gitd/command_line/failure.hpp"
#include "hooks/screen/policy_file.hpp"

namespace ft::client {
namespace {

Diagnosis problem_from(const Error& error) {
    return {Diagnosis::State::problem, error.message, error.hint};
}

void add_status(const Json& status, Diagnoses& found) {
    using enum Diagnosis::State;
    if (json_has(status, "paused")) {
        found.push_back({note, "landings are paused", "an admin resumes them with git ft resume"});
    }
    if (json_has(status, "halted")) {
        found.push_back(
            {problem, "landings have stopped: " + json_text(status, "halted", "reason"), "tell the server's owner"});
    }
    if (json_has(status, "checkProblem")) {
        found.push_back({problem, json_text(status, "checkProblem"), "git ft checks shows the runs"});
    } else if (json_text(status, "health") == "red") {
        found.push_back({problem, "trunk is red", "git ft checks shows the failure"});
    }
}

void add_sandbox(const Server& server, const PolicySettings& policy, Diagnoses& found) {
    using enum Diagnosis::State;
    auto trial = run_trial(server, {.run = "true", .timeout_seconds = 5});
    if (!trial || !trial->passed()) {
        found.push_back({policy.checks.empty() ? note : problem,
                         "a check " + (trial ? trial->summary : "cannot be run: " + trial.error().message),
                         trial ? "" : trial.error().hint});
        return;
    }
    found.push_back({ok, "the sandbox of checks works"});
    const auto has_setup = [](const Check& check) { return !check.setup.empty(); };
    if (!trial->has_setup_network && std::ranges::any_of(policy.checks, has_setup)) {
        found.push_back({note, "a check has a set-up, and set-ups have no network",
                         "if it installs packages, put setup-network = true under [checks] in the server's config"});
    }
}

/// Returns the policy, or an empty one.
PolicySettings add_policy(const Clone& clone, const Oid& trunk, Diagnoses& found) {
    using enum Diagnosis::State;
    const CloneObjects objects(clone);
    Trees trees(objects);
    auto policy = read_policy(trees, trees.at(read_commit(objects, trunk).tree).find(policy_directory));
    if (!policy) {
        found.push_back(
            {problem, "trunk's policy cannot be read: " + policy.error().message, "an admin has to land a correction"});
        return {};
    }
    found.push_back(policy->checks.empty()
                        ? Diagnosis{note, "trunk's policy has no check, so nothing is tested", "git ft init writes one"}
                        : Diagnosis{ok, "trunk's policy has " + counted(policy->checks.size(), "check")});
    return std::move(*policy);
}

void add_keys(const Clone& clone, const Remote& remote, Diagnoses& found) {
    const auto pinned = pinned_keys(clone);
    const auto published = published_keys(clone, remote);
    const auto is_pinned = [&](const PublishedKey& key) {
        return std::ranges::count(pinned->list, key.key, &PublishedKey::key) > 0;
    };
    if (pinned && published && !std::ranges::all_of(published->list, is_pinned)) {
        found.push_back({Diagnosis::State::problem, "the server has a signing key that this clone has not pinned",
                         "if its owner has added one, run git ft setup"});
    }
}

void add_api(const Server& server, const PolicySettings& policy, Diagnoses& found) {
    const Json me = server.call("GET", "/api/v1/me");
    const std::string role = json_text(me, "role");
    found.push_back({role == "viewer" ? Diagnosis::State::note : Diagnosis::State::ok,
                     fmt::format("the server knows you as {}, with the role {}", json_text(me, "user"), role),
                     role == "viewer" ? "to propose, get an agent's or a member's token" : ""});
    if (json_member(me, "configRefused") == true) {
        found.push_back({Diagnosis::State::problem,
                         "the server has refused its changed config file, and keeps its earlier settings",
                         R"(its log has the cause, after "is not taken up")"});
    }
    add_status(server.call("GET", server.in_repository("/status")), found);
    if (role == "admin" || role == "owner") {
        add_sandbox(server, policy, found);
    }
}

}  // namespace

Diagnoses diagnose_server(const Clone& clone, const Arguments& arguments) {
    Diagnoses found;
    try {
        const Remote remote = require_remote(clone, arguments);
        const Oid trunk = fetch_trunk(clone, remote);
        if (!trunk) {
            return {{Diagnosis::State::problem, "trunk is empty", "have an admin push the project's history"}};
        }
        found.push_back(
            {Diagnosis::State::ok, fmt::format("{} answers, with trunk at {}", remote.name, trunk.abbreviated())});
        add_keys(clone, remote, found);
        const PolicySettings policy = add_policy(clone, trunk, found);
        add_api(Server(clone, arguments), policy, found);
    } catch (const Failure& failure) {
        found.push_back(problem_from(failure.error()));
        // Over SSH alone, git works and the commands that call the API do not.
        found.back().state =
            failure.error().kind == ErrorKind::unsupported ? Diagnosis::State::note : found.back().state;
    }
    return found;
}

}  // namespace ft::client
