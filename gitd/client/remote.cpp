#include "gitd/client/remote.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "gitd/client/push_url.hpp"
#include "gitd/command_line/failure.hpp"

namespace ft::client {
namespace {

constexpr std::string_view branches = "refs/heads/";

std::optional<std::string> after(std::string_view prefix, const std::optional<std::string>& text) {
    return text && text->starts_with(prefix) ? std::optional(text->substr(prefix.size())) : std::nullopt;
}

Words remote_names(const Clone& clone) {
    Words names;
    for (const Setting& setting : clone.settings()) {
        if (const auto rest = after("remote.", setting.name); rest && rest->ends_with(".url")) {
            names.push_back(rest->substr(0, rest->rfind('.')));
        }
    }
    names.erase(std::unique(names.begin(), names.end()), names.end());
    return names;
}

std::string choose_remote(const Clone& clone, const Arguments& arguments) {
    const Words names = remote_names(clone);
    const auto exists = [&](const std::string& name) { return std::ranges::find(names, name) != names.end(); };
    if (const auto typed = arguments.value("--remote")) {
        if (!exists(*typed)) {
            give_up(ErrorKind::not_found, "there is no remote named " + *typed, "git remote lists them");
        }
        return *typed;
    }
    for (const std::string& name : {clone.config("ft.remote").value_or(""), std::string("origin")}) {
        if (exists(name)) {
            return name;
        }
    }
    return names.size() == 1 ? names.front() : "";
}

std::optional<std::string> recorded_trunk(const Clone& clone, const std::string& remote) {
    if (auto name = clone.config("ft.trunk"); name && clone.config("ft.remote").value_or(remote) == remote) {
        return name;
    }
    const std::string tracking = "refs/remotes/" + remote + '/';
    return after(tracking, clone.follow_ref(tracking + "HEAD"));
}

std::optional<std::string> advertised_trunk(const Clone& clone, const std::string& remote) {
    const Finished listed = clone.try_git({"ls-remote", "--symref", "--", remote, "HEAD"});
    return after("ref: refs/heads/", std::string(cut(listed.output, '\t').first));
}

/// A clone that was made while the repository was empty, or a bare one, has no record of trunk's name.
std::string likely_trunk(const Clone& clone, const std::string& remote) {
    const std::string current = after(branches, clone.follow_ref("HEAD")).value_or("main");
    std::string upstream = after(branches, clone.config("branch." + current + ".merge")).value_or(current);
    for (const std::string& place : {"refs/remotes/" + remote + '/', std::string(branches)}) {
        for (const std::string& name : Words{"main", "master", upstream}) {
            if (!clone.worktree().empty() && clone.find_commit(place + name)) {
                return name;
            }
        }
    }
    return upstream;
}

}  // namespace

Parameter remote_parameter() {
    return {"--remote", "NAME", "The server's remote (default: as at setup, else origin)"};
}

Parameter trunk_parameter() {
    return {"--trunk", "BRANCH", "Trunk's name (default: the remote's HEAD)"};
}

std::optional<std::string> typed_branch(const Clone& clone, const Arguments& arguments, const std::string& option) {
    auto typed = arguments.value(option);
    if (typed && clone.try_git({"check-ref-format", std::string(branches) + *typed}).exit_code != 0) {
        give_up(ErrorKind::invalid, fmt::format("\"{}\" cannot be the name of a branch", *typed));
    }
    return typed;
}

Remote guess_remote(const Clone& clone, const Arguments& arguments) {
    const std::string name = choose_remote(clone, arguments);
    auto trunk = typed_branch(clone, arguments, "--trunk");
    trunk = trunk ? trunk : recorded_trunk(clone, name);
    return {name, trunk ? *trunk : likely_trunk(clone, name)};
}

std::string require_remote_name(const Clone& clone, const Arguments& arguments) {
    std::string name = choose_remote(clone, arguments);
    if (name.empty()) {
        give_up(ErrorKind::not_found, "this repository has no remote named origin",
                "name the server's remote with --remote NAME, or add it: git remote add origin URL");
    }
    keep_helper_url(clone);
    return name;
}

Remote require_remote(const Clone& clone, const Arguments& arguments, Ask ask) {
    const std::string name = require_remote_name(clone, arguments);
    if (const auto typed = typed_branch(clone, arguments, "--trunk")) {
        return {name, *typed};
    }
    auto trunk = recorded_trunk(clone, name);
    if (!trunk || ask == Ask::always) {
        const auto advertised = advertised_trunk(clone, name);
        trunk = advertised ? advertised : trunk;
    }
    return {name, trunk ? *trunk : likely_trunk(clone, name)};
}

Oid fetch_trunk(const Clone& clone, const Remote& remote) {
    Words command{"fetch", "--quiet", "--", remote.name, std::string(notes_refspec)};
    for (const std::string& branch : std::set{remote.trunk, remote.target()}) {
        command.push_back(fmt::format("+{}{}:{}", branches, branch, remote.on(branch).tracking_ref()));
    }
    const Finished fetched = clone.try_git(command);
    if (fetched.exit_code == 0) {
        return clone.find_commit(remote.tracking_ref());
    }
    const Finished listed = clone.try_git({"ls-remote", "--heads", "--", remote.name});
    if (listed.exit_code == 0 && listed.output.empty()) {
        return {};
    }
    give_up(ErrorKind::internal, fmt::format("cannot fetch from {}: {}", remote.name, complaint_of(fetched)),
            listed.exit_code != 0   ? "check that the server is running and that your token or key is valid"
            : remote.branch.empty() ? fmt::format("if trunk is not {}, name it with --trunk", remote.trunk)
                                    : "git ft branches lists the branches that take proposals");
}

LocalTrunk find_local_trunk(const Clone& clone, const Remote& remote) {
    if (const Oid tip = remote.name.empty() ? Oid{} : clone.find_commit(remote.tracking_ref())) {
        return {remote.tracking_ref(), remote.tracking_name(), tip};
    }
    const std::string branch = std::string(branches) + remote.target();
    if (const Oid tip = clone.find_commit(branch)) {
        return {branch, remote.target(), tip};
    }
    return {"HEAD", "HEAD", clone.find_commit("HEAD")};
}

Oid policy_commit(const Clone& clone, const Remote& remote, const Oid& tip) {
    const Oid trunk = remote.branch.empty() ? tip : clone.find_commit(remote.on(remote.trunk).tracking_ref());
    return trunk ? trunk : tip;
}

}  // namespace ft::client
