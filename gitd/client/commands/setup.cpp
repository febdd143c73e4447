#include <algorithm>

#include <fmt/core.h>

#include "gitd/client/capture/codex.hpp"
#include "gitd/client/capture/install.hpp"
#include "gitd/client/clone_objects.hpp"
#include "gitd/client/commands/commands.hpp"
#include "gitd/client/push_url.hpp"
#include "gitd/client/terminal.hpp"
#include "gitd/client/trust.hpp"
#include "gitd/command_line/failure.hpp"
#include "notes/signature.hpp"
#include "notes/text/encoding.hpp"

namespace ft::client {
namespace {

constexpr const char* notes_display = "refs/notes/firetrident*";

/// How one key differs from what was pinned before.
struct KeyChange {
    PublishedKey key;
    std::string_view change;  ///< `added`, `unchanged`, `retired`, `changed` or `removed`.
};

std::string_view change_between(const PublishedKey& before, const PublishedKey& after) {
    if (before.since == after.since && before.until == after.until) {
        return "unchanged";
    }
    return before.since == after.since && !before.until ? "retired" : "changed";
}

std::vector<KeyChange> compare_keys(std::span<const PublishedKey> before, std::span<const PublishedKey> after) {
    std::vector<KeyChange> changes;
    for (const PublishedKey& key : after) {
        const auto earlier = std::ranges::find(before, key.key, &PublishedKey::key);
        changes.push_back({key, earlier == before.end() ? "added" : change_between(*earlier, key)});
    }
    for (const PublishedKey& key : before) {
        if (std::ranges::find(after, key.key, &PublishedKey::key) == after.end()) {
            changes.push_back({key, "removed"});
        }
    }
    return changes;
}

Keys keys_to_pin(const Clone& clone, const Remote& remote, const Arguments& arguments, const Result<Keys>& pinned) {
    const auto source = arguments.value("--keys");
    auto keys = source ? load_keys(clone, *source) : published_keys(clone, remote);
    if (keys) {
        return std::move(*keys);
    }
    if (pinned && keys.error().kind == ErrorKind::unsupported) {
        warn(keys.error().message + "; the pinned keys stay until you pass --keys");
        return *pinned;
    }
    throw Failure(std::move(keys.error()));
}

void add_setting(const Clone& clone, const std::string& name, const std::string& value) {
    const Words values = clone.config_values(name);
    if (std::ranges::find(values, value) == values.end()) {
        clone.git({"config", "--local", "--add", name, value});
    }
}

void configure(const Clone& clone, const Remote& remote) {
    add_setting(clone, "remote." + remote.name + ".fetch", std::string(notes_refspec));
    add_setting(clone, "notes.displayref", notes_display);
    clone.git({"config", "--local", "--replace-all", "ft.remote", remote.name});
    clone.git({"config", "--local", "--replace-all", "ft.trunk", remote.trunk});
    install_helper_url(Clone(), remote.name);
    keep_lfs_url(Clone(), remote.name);
}

std::optional<std::string> time_text(std::optional<std::int64_t> seconds) {
    return seconds ? std::optional(to_iso8601(*seconds)) : std::nullopt;
}

Json key_to_json(const KeyChange& item) {
    return Json::object({{"id", key_id(item.key.key)},
                         {"change", item.change},
                         {"since", time_text(item.key.since)},
                         {"until", time_text(item.key.until)}});
}

void show(const Remote& remote, const Keys& keys, std::span<const KeyChange> changes, const AllowedSigners& signers) {
    say(fmt::format("Trunk is {}. git fetch brings its notes, and git log shows them.", remote.tracking_name()));
    say(fmt::format("git push {} goes through git ft, which checks a proposal and adds its captured reads.",
                    remote.name));
    say(fmt::format("Pinned {} from {}", counted(keys.list.size(), "signing key"), keys.source));
    for (const auto& [key, change] : changes) {
        say(fmt::format("  {} {}{}{}", key_id(key.key), change,
                        key.since ? ", valid from " + to_iso8601(*key.since) : "",
                        key.until ? ", valid until " + to_iso8601(*key.until) : ""));
    }
    say("git verify-commit uses " + signers.file.string());
    if (!signers.users_own.empty()) {
        say(fmt::format("  It includes a copy of {}: run git ft setup again after you edit that.",
                        signers.users_own.string()));
    }
}

std::vector<HookInstall> plan_hooks(const Clone& clone, const Arguments& arguments) {
    if (arguments.has("--scope") && !arguments.has("--agent")) {
        give_up(ErrorKind::invalid, "--scope says where an agent's hook goes, and no agent is named",
                "add --agent claude, codex or cursor");
    }
    std::vector<HookInstall> hooks;
    for (const std::string& tool : arguments.all("--agent")) {
        hooks.push_back(plan_hook(clone, tool, arguments.value("--scope").value_or("worktree")));
        // Codex reads a worktree's own hooks only if the whole repository is trusted.
        if (tool == "codex" && !arguments.has("--scope") && fs::is_directory(codex_home())) {
            hooks.push_back(plan_hook(clone, tool, "user"));
        }
    }
    return hooks;
}

Json hook_to_json(const HookInstall& hook) {
    return Json::object(
        {{"agent", hook.tool->name}, {"file", hook.file.string()}, {"changed", hook.new_text.has_value()}});
}

void show_hook(const HookInstall& hook) {
    say(hook.new_text
            ? fmt::format("Put the hook that captures reads in {}. {}", hook.file.string(), hook.tool->next_step)
            : "The hook that captures reads is already in " + hook.file.string());
}

void show_hook_advice(const Clone& clone, const std::vector<HookInstall>& hooks) {
    const auto is_codexs = [](const HookInstall& hook) { return hook.tool->name == "codex"; };
    if (std::ranges::any_of(hooks, is_codexs)) {
        say_lines(
            fs::is_directory(codex_home())
                ? "Codex cannot commit or propose in its own sandbox, unless you start it as:\n  " +
                      codex_start_command(clone)
                : "Codex has not run here yet, and skips a hook that it does not trust. Sign in to it, then run this "
                  "again.");
    }
    if (std::ranges::any_of(hooks, [](const HookInstall& hook) { return !hook.hidden.empty(); }) &&
        !reaches_new_worktrees(clone)) {
        say("Another program has git's hooks here, so run git ft setup --hooks-only in each new worktree.");
    }
}

int install_known_hooks(const Clone& clone, const Arguments& arguments) {
    if (!clone.config("ft.agent")) {
        give_up(ErrorKind::not_found, "no agent has been set up in this clone", "run git ft setup --agent NAME");
    }
    std::vector<HookInstall> hooks;
    for (const std::string& tool : clone.config_values("ft.agent")) {
        install_hook(clone, hooks.emplace_back(plan_hook(clone, tool, "worktree")));
    }
    arguments.json() ? say_json(Json::object({{"hooks", json_array(hooks, hook_to_json)}}))
                     : void(std::ranges::for_each(hooks, show_hook));
    return exit_done;
}

int setup(const Arguments& arguments) {
    const Clone clone;
    if (arguments.has("--hooks-only")) {
        return install_known_hooks(clone, arguments);
    }
    const std::vector<HookInstall> hooks = plan_hooks(clone, arguments);
    const Remote remote = require_remote(clone, arguments, Ask::always);
    const Result<Keys> pinned = pinned_keys(clone);
    const Keys keys = keys_to_pin(clone, remote, arguments, pinned);
    fetch_trunk(clone, remote);
    fetch_left_out_notes(clone);

    configure(clone, remote);
    pin_keys(clone, keys.list);
    const AllowedSigners signers = allow_signers(clone, keys.list);
    for (const HookInstall& hook : hooks) {
        install_hook(clone, hook);
    }

    const auto changes = compare_keys(pinned ? pinned->list : std::vector<PublishedKey>{}, keys.list);
    if (arguments.json()) {
        say_json(Json::object({{"remote", remote.name},
                               {"trunk", remote.trunk},
                               {"keySource", keys.source},
                               {"keys", json_array(changes, key_to_json)},
                               {"hooks", json_array(hooks, hook_to_json)},
                               {"allowedSigners", signers.file.string()},
                               {"ownAllowedSigners", null_if_empty(signers.users_own.string())}}));
    } else {
        show(remote, keys, changes, signers);
        std::ranges::for_each(hooks, show_hook);
        show_hook_advice(clone, hooks);
    }
    if (changes.back().change == "removed") {
        warn(
            "a key that was pinned is no longer listed, though a server keeps listing its retired keys. "
            "Landings signed with it will fail git ft verify: ask the server's owner why");
    }
    return exit_done;
}

}  // namespace

Subcommand setup_command() {
    return {"setup",
            "Make plain pushes safe, fetch lineage notes, and pin the server's keys",
            {{"--agent", "NAME", "Capture what claude, codex or cursor reads", Parameter::Count::repeated},
             {"--scope", "SCOPE", "Whose settings get the hook: worktree (default), user or project"},
             {"--hooks-only", "", "Only give this worktree the hooks that the clone's others have"},
             keys_parameter(),
             remote_parameter(),
             trunk_parameter()},
            R"(  git ft setup                     once in a clone, and again after a key rotation or a new node
  git ft setup --agent claude      and record what that agent reads, for git ft propose
  git ft setup --remote ft         when the server is not origin
  git ft setup --keys keys.json    with an SSH remote, or keys that you got another way)",
            setup};
}

}  // namespace ft::client
