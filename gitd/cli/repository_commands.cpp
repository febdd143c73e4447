#include <iostream>

#include <fmt/core.h>
#include <unistd.h>

#include "ft/text.hpp"
#include "gitd/cli/answers.hpp"
#include "gitd/cli/commands.hpp"
#include "gitd/cli/repository_from_clone.hpp"

namespace ft::cli {
namespace {

Json upstream_given(const Arguments& arguments, const std::optional<std::string>& url) {
    Json upstream = url ? Json{{"url", *url}} : Json::object();
    for (const auto& [option, field] : {std::pair{"--interval", "intervalSeconds"}, {"--poll", "pollSeconds"}}) {
        const auto typed = arguments.value(option);
        const auto seconds = typed ? parse_number<std::uint64_t>(*typed) : std::nullopt;
        if (typed && !seconds) {
            give_up(ErrorKind::invalid, fmt::format("{}: give a whole number of seconds", option), "or leave it out");
        }
        upstream.update(seconds ? Json{{field, *seconds}} : Json::object());
    }
    if (arguments.has("--pull-requests")) {
        upstream["pullRequests"] = true;
    }
    return upstream;
}

/// `body` says where its history comes from, if from anywhere.
int make_repository(const Arguments& arguments, const std::string& name, Json body) {
    const bool has_source = !body.empty();
    body.update({{"name", name}, {"public", arguments.has("--public")}});
    if (const auto trunk = arguments.value("--trunk")) {
        body["trunk"] = *trunk;
    }
    const Json made = AdminClient(arguments).call("POST", {"repos"}, body);
    for (const Json& ref : made.value("skipped", Json::array())) {
        tell(fmt::format("warning: {} was left out, because that name is reserved here", text_of(ref)));
    }
    const std::string trunk = text_of(made.at("trunk"));
    return show_line(
        arguments, made,
        body.contains("upstream") ? fmt::format("Made /{}.git. Changes to {} land through its upstream.", name, trunk)
        : has_source              ? fmt::format("Imported /{}.git, with {} as trunk.", name, trunk)
                     : fmt::format("Made /{}.git. An admin's first push to {} imports its history.", name, trunk));
}

int create_repository(const Arguments& arguments) {
    const Json upstream = upstream_given(arguments, arguments.value("--upstream"));
    if (!upstream.empty() && !upstream.contains("url")) {
        give_up(ErrorKind::invalid, "--interval, --poll and --pull-requests need --upstream",
                "add --upstream URL, or leave them out");
    }
    if (arguments.has("--from")) {
        if (!upstream.empty()) {
            give_up(ErrorKind::invalid, "--from does not go with --upstream", "leave one of them out");
        }
        return create_from_clone(arguments, *arguments.value("NAME"));
    }
    return make_repository(arguments, *arguments.value("NAME"),
                           upstream.empty() ? upstream : Json{{"upstream", upstream}});
}

int import_repository(const Arguments& arguments) {
    const std::string url = *arguments.value("URL");
    std::string name = url.substr(0, url.find_last_not_of('/') + 1);
    name.erase(0, name.find_last_of("/:") + 1);
    name.resize(name.size() - (name.ends_with(".git") ? 4 : 0));
    return make_repository(arguments, arguments.value("--name").value_or(name), {{"import", {{"url", url}}}});
}

int set_upstream(const Arguments& arguments) {
    const AdminClient::Address address{"repos", *arguments.value("NAME"), "upstream"};
    Json given = upstream_given(arguments, arguments.value("--url"));
    if (arguments.has("--no-pull-requests") && !given.emplace("pullRequests", false).second) {
        give_up(ErrorKind::invalid, "--pull-requests and --no-pull-requests contradict each other",
                "leave out one of the two");
    }
    if (given.empty() != arguments.has("--detach")) {
        give_up(ErrorKind::invalid, "give --url, --interval, --poll or --pull-requests; or --detach alone",
                "gitd repo status shows the upstream");
    }
    const AdminClient client(arguments);
    const Json now = given.empty() ? client.call("DELETE", address, {{"leaveLfs", arguments.has("--leave-lfs")}})
                                   : client.call("PATCH", address, given);
    return show_line(arguments, now,
                     given.empty() ? "Changes land here alone from now on."
                                   : "Changes land through " + text_of(now.at("upstream").at("url")));
}

int list_repositories(const Arguments& arguments) {
    return show_list(arguments, AdminClient(arguments).list({"repos"}),
                     {{"NAME", "name"}, {"TRUNK", "trunk"}, {"PUBLIC", "public"}, {"CREATED", "created"}});
}

int show_status(const Arguments& arguments, const Json& status) {
    if (arguments.json()) {
        return show_json(status);
    }
    auto rows = rows_of(
        status, {{"trunk", "trunk", "(empty)"}, {"landings", "landings"}, {"queued", "queued"}, {"held", "held"}});
    if (const Json& upstream = status.at("upstream"); upstream.is_object()) {
        std::ranges::copy(rows_of(upstream, {{"upstream", "url"},
                                             {"interval", "intervalSeconds"},
                                             {"seen", "seen", "not yet"},
                                             {"pushed", "pushed", "never"},
                                             {"unsettled", "unsettled", "nothing"}}),
                          std::back_inserter(rows));
        if (const Json& pull = upstream.at("pullRequest"); pull.is_object()) {
            rows.push_back({"pull request", text_of(pull.at("url"))});
        }
        for (const Json& intent : upstream.at("awaitedIntents")) {
            rows.push_back({"waits for", "intent " + text_of(intent)});
        }
        Json problems = upstream.at("clashes");
        for (const char* kind : {"problem", "followProblem", "mirrorProblem", "pullProblem", "checksProblem"}) {
            problems.push_back(upstream.at(kind));
        }
        for (const Json& problem : problems) {
            if (problem.is_object()) {
                std::ranges::copy(rows_of(problem, {{"problem", "message"}, {"hint", "hint"}}),
                                  std::back_inserter(rows));
            }
        }
    }
    if (const Json& halted = status.at("halted"); halted.is_object()) {
        rows.push_back({"halted", text_of(halted.at("reason"))});
        rows.push_back(
            {"hint", halted.at("tip").is_null()
                         ? "put it back"
                         : fmt::format("move it back, or run: gitd repo accept-trunk {} {}{}", *arguments.value("NAME"),
                                       text_of(halted.at("tip")),
                                       arguments.has("--branch") ? " --branch " + *arguments.value("--branch") : "")});
    }
    say_table(rows);
    return exit_done;
}

std::map<std::string, std::string> branch_query(const Arguments& arguments) {
    const auto branch = arguments.value("--branch");
    return branch ? std::map<std::string, std::string>{{"branch", *branch}} : std::map<std::string, std::string>{};
}

int look_up_status(const Arguments& arguments) {
    return show_status(arguments, AdminClient(arguments).call("GET", {"repos", *arguments.value("NAME"), "status"},
                                                              nullptr, branch_query(arguments)));
}

void confirm_deletion(const std::string& name) {
    std::string typed;
    if (::isatty(STDIN_FILENO) != 0) {
        tell(fmt::format("This deletes {} and all of its history, for good. Type its name to go on:", name));
        std::getline(std::cin, typed);
    }
    if (trim(typed) != name) {
        give_up(ErrorKind::invalid, fmt::format("{} was not deleted, because that was not confirmed", name),
                "add --yes to delete it and all of its history");
    }
}

int delete_repository(const Arguments& arguments) {
    const std::string name = *arguments.value("NAME");
    if (!arguments.has("--yes")) {
        confirm_deletion(name);
    }
    return show_line(arguments, AdminClient(arguments).call("DELETE", {"repos", name}),
                     fmt::format("Deleted {}.", name));
}

int accept_trunk(const Arguments& arguments) {
    return show_status(arguments,
                       AdminClient(arguments).call("POST", {"repos", *arguments.value("NAME"), "trunk", "accept"},
                                                   {{"tip", *arguments.value("TIP")}}, branch_query(arguments)));
}

int maintain(const Arguments& arguments) {
    const Json done = AdminClient(arguments).call("POST", {"repos", *arguments.value("NAME"), "maintain"});
    return show_line(arguments, done, fmt::format("Repacked. Packs now: {}.", text_of(done.at("packs"))));
}

int list_keys(const Arguments& arguments) {
    return show_list(arguments, AdminClient(arguments).list({"keys"}),
                     {{"ID", "id"}, {"SINCE", "since"}, {"UNTIL", "until", "in use"}, {"PUBLIC KEY", "publicKey"}});
}

int rotate_key(const Arguments& arguments) {
    const Json key = AdminClient(arguments).call("POST", {"keys", "rotate"});
    return show_line(
        arguments, key,
        fmt::format("The key {} signs from now on. Earlier landings still verify.", text_of(key.at("id"))));
}

}  // namespace

Subcommand repo_commands() {
    const Parameter name{"NAME", "", "The repository", Parameter::Count::required};
    const Parameter open{"--public", "", "Let anyone read it"};
    const Parameter interval{"--interval", "SECONDS", "The least time between pushes to the upstream; default 0"};
    const Parameter poll{"--poll", "SECONDS", "How often to look for others' commits there; default 30"};
    const Parameter pulls{"--pull-requests", "", "Land on fasttrunk/TRUNK there, and reach its trunk by pull requests"};
    const Parameter branch{"--branch", "BRANCH", "A protected branch, in place of trunk"};
    std::vector<Subcommand> actions{
        {"create",
         "Make an empty repository, one from a clone, or one in front of an upstream",
         {name,
          {"--trunk", "BRANCH", "Trunk's name; default main, or the upstream's default branch"},
          open,
          {"--from", "DIR", "Import this clone's current branch, and set the clone up for the server"},
          {"--upstream", "URL", "Import this, and land changes by pushing to it"},
          interval,
          poll,
          pulls},
         "  gitd repo create web --from ~/src/web\n  gitd repo create site --trunk master --public\n  gitd repo create "
         "web "
         "--upstream git@github.com:TEAM/web.git --interval 10",
         create_repository},
        {"import",
         "Copy a repository from another host, once",
         {{"URL", "", "Where it is", Parameter::Count::required},
          {"--name", "NAME", "Its name here; default the end of the URL"},
          {"--trunk", "BRANCH", "Trunk; default its default branch"},
          open},
         "  gitd repo import https://github.com/TEAM/web.git",
         import_repository},
        {"upstream",
         "Set, change or give up a repository's upstream",
         {name,
          {"--url", "URL", "Its trunk must have all of this one's"},
          interval,
          poll,
          pulls,
          {"--no-pull-requests", "", "Push to its trunk again"},
          {"--detach", "", "Make this server the source of truth"},
          {"--leave-lfs", "", "With --detach: do without the LFS objects that only the upstream has"}},
         "  gitd repo upstream web --interval 10\n  gitd repo upstream web --detach",
         set_upstream},
        {"list", "List the repositories", {}, "  gitd repo list", list_repositories},
        {"status",
         "Show trunk, the queue, and whether landings have stopped",
         {name, branch},
         "  gitd repo status web",
         look_up_status},
        {"delete",
         "Delete a repository for good",
         {name, {"--yes", "", "Do not ask first"}},
         "  gitd repo delete web --yes",
         delete_repository},
        {"accept-trunk",
         "Go on landing from a trunk that was moved on disk, or rewritten on the upstream",
         {name, {"TIP", "", "The full id of the commit that is there", Parameter::Count::required}, branch},
         "  gitd repo status web    prints this command, with the tip",
         accept_trunk},
        {"maintain", "Repack now, and free what has expired", {name}, "  gitd repo maintain web", maintain},
    };
    return {.name = "repo", .summary = "Create, inspect and delete repositories", .actions = std::move(actions)};
}

Subcommand key_commands() {
    std::vector<Subcommand> actions{
        {"list", "List the signing keys, oldest first", {}, "  gitd key list", list_keys},
        {"rotate", "Retire the signing key, and make a new one", {}, "  gitd key rotate", rotate_key},
    };
    return {.name = "key", .summary = "List and rotate the keys that sign landings", .actions = std::move(actions)};
}

}  // namespace ft::cli
