#include "gitd/client/push_url.hpp"

#include <cstdlib>

#include <fmt/core.h>

#include "gitd/command_line/failure.hpp"
#include "hooks/agent/shell/tokens.hpp"

namespace ft::client {
namespace {

constexpr const char* alias_name = "alias.remote-fasttrunk";

/// Git falls back on this alias if `git-remote-fasttrunk` is not on its `PATH`, as when an editor pushes.
std::string helper_alias() {
    const fs::path directory = own_program().parent_path();
    return fmt::format(R"(!PATH="$PATH":{} git-ft remote-helper --)", agent::shell::quote(directory.string()));
}

/// Where git would push to without the helper, before `insteadOf` is applied.
Words direct_urls(const Clone& clone, const std::string& remote) {
    if (Words own = clone.config_values("remote." + remote + ".ftpushurl"); !own.empty()) {
        return own;
    }
    Words urls = clone.config_values("remote." + remote + ".url");
    constexpr std::string_view section = "url.";
    for (std::string& url : urls) {
        const Setting* longest = nullptr;
        for (const Setting& setting : clone.settings()) {
            if (setting.name.starts_with(section) && setting.name.ends_with(".pushinsteadof") &&
                url.starts_with(setting.value) &&
                (longest == nullptr || setting.value.size() > longest->value.size())) {
                longest = &setting;
            }
        }
        if (longest != nullptr) {
            url.replace(0, longest->value.size(),
                        longest->name.substr(section.size(), longest->name.rfind('.') - section.size()));
        }
    }
    return urls;
}

bool is_helper_url(const std::string& url) {
    return url.starts_with(helper_url_prefix);
}

}  // namespace

void install_helper_url(const Clone& clone, const std::string& remote) {
    const std::string section = "remote." + remote;
    clone.git({"config", "--local", "--replace-all", alias_name, helper_alias()});
    // What a rebase did can be told only from the reflog.
    if (clone.config("core.logallrefupdates").value_or("false") == "false") {
        clone.git({"config", "--local", "--replace-all", "core.logAllRefUpdates", "true"});
    }
    const Words urls = clone.config_values(section + ".pushurl");
    if (std::ranges::none_of(urls, is_helper_url)) {
        std::ignore = clone.try_git({"config", "--local", "--unset-all", section + ".ftPushUrl"});
    } else if (urls.size() > 1 && !clone.config(section + ".ftpushurl")) {
        clone.git({"config", "--local", section + ".ftPushUrl", clone.config_values(section + ".url").at(0)});
    }
    for (const std::string& url : urls) {
        if (!is_helper_url(url)) {
            clone.git({"config", "--local", "--replace-all", "--fixed-value", section + ".ftPushUrl", url, url});
        }
    }
    clone.git({"config", "--local", "--replace-all", section + ".pushurl", std::string(helper_url_prefix) + remote});
}

void keep_helper_url(const Clone& clone) {
    const std::string remote = clone.config("ft.remote").value_or("");
    if (!clone.config("remote." + remote + ".url") ||
        (std::ranges::any_of(clone.config_values("remote." + remote + ".pushurl"), is_helper_url) &&
         clone.config(alias_name))) {
        return;
    }
    try {
        install_helper_url(clone, remote);
    } catch (const Failure&) {
        return;
    }
}

Command direct_command(const Clone& clone, const std::string& remote, Words arguments) {
    Command command = clone.command(std::move(arguments));
    // In the environment, where other users cannot see a token.
    const char* inherited = std::getenv("GIT_CONFIG_COUNT");
    std::size_t count = parse_number<std::size_t>(inherited != nullptr ? inherited : "").value_or(0);
    const auto set = [&](std::string_view name, const Words& values) {
        for (const std::string& value : values) {
            command.environment.push_back(fmt::format("GIT_CONFIG_KEY_{}=remote.{}.{}", count, direct_remote, name));
            command.environment.push_back(fmt::format("GIT_CONFIG_VALUE_{}={}", count++, value));
        }
    };
    const Words urls = direct_urls(clone, remote);
    if (urls.empty()) {
        give_up(ErrorKind::not_found, "there is no remote named " + remote, "push to a remote by its name");
    }
    set("url", urls);
    set("pushurl", urls);
    for (const std::string name : {"proxy", "proxyauthmethod", "receivepack", "uploadpack"}) {
        set(name, clone.config_values("remote." + remote + '.' + name));
    }
    command.environment.push_back(fmt::format("GIT_CONFIG_COUNT={}", count));
    return command;
}

void keep_lfs_url(const Clone& clone, const std::string& remote) {
    const std::string section = "remote." + remote;
    const Words urls = direct_urls(clone, remote);
    const auto present = clone.config(section + ".lfspushurl");
    const bool is_users =
        clone.config(section + ".lfsurl") || (present && present != clone.config(section + ".ftlfspushurl"));
    if (urls.empty() || is_users || !clone.config("filter.lfs.clean")) {
        return;
    }
    std::string url(trim(clone.git({"ls-remote", "--get-url", "--", urls.front()})));
    if (url.starts_with("http://") || url.starts_with("https://")) {
        url.erase(url.find_last_not_of('/') + 1);
        url += url.ends_with(".git") ? "/info/lfs" : ".git/info/lfs";
    }
    if (url != present) {
        clone.git({"config", "--local", "--replace-all", section + ".ftLfsPushUrl", url});
        clone.git({"config", "--local", "--replace-all", section + ".lfsPushUrl", url});
    }
}

}  // namespace ft::client
