#include "gitd/cli/repository_from_clone.hpp"

#include <thread>

#include <fmt/core.h>

#include "ft/text.hpp"
#include "gitd/cli/answers.hpp"
#include "gitd/os/process.hpp"

namespace ft::cli {
namespace {

constexpr const char* server_remote = "fasttrunk";
// A script may have started the server a moment ago.
constexpr std::chrono::seconds server_start_patience{5};

Finished git_in(const fs::path& clone, std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"git", "-C", clone});
    return run({std::move(arguments)});
}

std::string branch_to_import(const fs::path& clone) {
    const Finished branch = git_in(clone, {"symbolic-ref", "--quiet", "--short", "HEAD"});
    if (branch.exit_code != 0 || git_in(clone, {"rev-parse", "--verify", "HEAD"}).exit_code != 0) {
        give_up(ErrorKind::invalid, clone.string() + " is not a clone that is on a branch with commits",
                "switch it to the branch that is to be trunk");
    }
    if (git_in(clone, {"rev-parse", "--is-shallow-repository"}).output.starts_with("true")) {
        give_up(ErrorKind::invalid, clone.string() + " lacks its older history", "run git fetch --unshallow there");
    }
    if (git_in(clone, {"remote", "get-url", server_remote}).exit_code == 0) {
        give_up(ErrorKind::conflict, fmt::format("{} has a remote named {} already", clone.string(), server_remote),
                fmt::format("rename it, or remove it with git remote remove {}", server_remote));
    }
    return std::string(trim(branch.output));
}

LocalServer running_server(const fs::path& data) {
    const auto deadline = std::chrono::steady_clock::now() + server_start_patience;
    while (!fs::exists(data / "endpoints.json") && std::chrono::steady_clock::now() < deadline) {
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
    auto found = server_or_directory(data);
    if (!std::holds_alternative<LocalServer>(found)) {
        give_up(ErrorKind::not_found, "no server is running in " + data.string(), "start one with gitd serve");
    }
    return std::get<LocalServer>(std::move(found));
}

}  // namespace

int create_from_clone(const Arguments& arguments, const std::string& name) {
    const fs::path clone = arguments.value("--from").value();
    const std::string branch = branch_to_import(clone);
    const std::string trunk = arguments.value("--trunk").value_or(branch);
    const LocalServer server = running_server(data_directory(arguments));
    const AdminClient client(server);
    const Json made =
        client.call("POST", {"repos"}, {{"name", name}, {"trunk", trunk}, {"public", arguments.has("--public")}});
    const Json token = client.call(
        "POST", {"tokens"}, {{"role", "admin"}, {"repos", Json::array({name})}, {"label", "repo create --from"}});
    std::string url = fmt::format("{}/{}.git", server.url, name);
    url.insert(url.find("://") + 3, fmt::format("owner:{}@", text_of(token.at("token"))));
    std::ignore = git_in(clone, {"remote", "add", server_remote, url});
    if (const Finished pushed = git_in(clone, {"push", "--quiet", server_remote, "HEAD:refs/heads/" + trunk});
        pushed.exit_code != 0) {
        std::ignore = git_in(clone, {"remote", "remove", server_remote});
        client.call("DELETE", {"tokens", text_of(token.at("id"))});
        client.call("DELETE", {"repos", name});
        give_up(ErrorKind::invalid, fmt::format("{} could not be pushed: {}", branch, trim(pushed.errors)),
                "nothing was made; correct that, and run this again");
    }
    const Finished set_up =
        run({{"env", own_program().parent_path() / "git-ft", "setup", "--remote", server_remote}, clone});
    if (set_up.exit_code != 0) {
        tell(fmt::format("warning: {}\nwarning: run git ft setup --remote {} in the clone", trim(set_up.errors),
                         server_remote));
    }
    return show_line(
        arguments, made,
        fmt::format("Imported /{}.git, with {} as trunk. The clone has it as the remote {}, with an admin's token.",
                    name, trunk, server_remote));
}

}  // namespace ft::cli
