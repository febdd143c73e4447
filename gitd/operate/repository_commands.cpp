#include <iostream>

#include <fmt/core.h>
#include <unistd.h>

#include "ft/text.hpp"
#include "gitd/operate/answers.hpp"
#include "gitd/operate/commands.hpp"

namespace ft::operate {
namespace {

int create_repository(const Arguments& arguments) {
    const std::string name = *arguments.value("NAME");
    const std::string trunk = arguments.value("--trunk").value_or("main");
    const Json made =
        Link(data_directory(arguments))
            .call("POST", {"repos"}, {{"name", name}, {"trunk", trunk}, {"public", arguments.has("--public")}});
    return show_line(arguments, made,
                     fmt::format("Made /{}.git. An admin's first push to {} imports its history.", name, trunk));
}

int list_repositories(const Arguments& arguments) {
    return show_list(arguments, Link(data_directory(arguments)).list({"repos"}),
                     {{"NAME", "name"}, {"TRUNK", "trunk"}, {"PUBLIC", "public"}, {"CREATED", "created"}});
}

int show_status(const Arguments& arguments, const Json& status) {
    if (arguments.json()) {
        return show_json(status);
    }
    auto rows = rows_of(
        status, {{"trunk", "trunk", "(empty)"}, {"landings", "landings"}, {"queued", "queued"}, {"held", "held"}});
    if (const Json& halted = status.at("halted"); halted.is_object()) {
        rows.push_back({"halted", text_of(halted.at("reason"))});
        rows.push_back({"hint", fmt::format("move it back, or run: gitd repo accept-trunk {} {}",
                                            *arguments.value("NAME"), text_of(halted.at("tip")))});
    }
    say_table(rows);
    return exit_done;
}

int look_up_status(const Arguments& arguments) {
    return show_status(arguments,
                       Link(data_directory(arguments)).call("GET", {"repos", *arguments.value("NAME"), "status"}));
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
    return show_line(arguments, Link(data_directory(arguments)).call("DELETE", {"repos", name}),
                     fmt::format("Deleted {}.", name));
}

int accept_trunk(const Arguments& arguments) {
    return show_status(arguments, Link(data_directory(arguments))
                                      .call("POST", {"repos", *arguments.value("NAME"), "trunk", "accept"},
                                            {{"tip", *arguments.value("TIP")}}));
}

int maintain(const Arguments& arguments) {
    const Json done = Link(data_directory(arguments)).call("POST", {"repos", *arguments.value("NAME"), "maintain"});
    return show_line(arguments, done, fmt::format("Repacked. Packs now: {}.", text_of(done.at("packs"))));
}

int list_keys(const Arguments& arguments) {
    return show_list(arguments, Link(data_directory(arguments)).list({"keys"}),
                     {{"ID", "id"}, {"SINCE", "since"}, {"UNTIL", "until", "in use"}, {"PUBLIC KEY", "publicKey"}});
}

int rotate_key(const Arguments& arguments) {
    const Json key = Link(data_directory(arguments)).call("POST", {"keys", "rotate"});
    return show_line(
        arguments, key,
        fmt::format("The key {} signs from now on. Earlier landings still verify.", text_of(key.at("id"))));
}

}  // namespace

Group repo_commands() {
    const Parameter name{"NAME", "", "The repository", Parameter::Count::required};
    return {"repo",
            "Create, inspect and delete repositories",
            {{"create",
              "Make an empty repository",
              {name, {"--trunk", "BRANCH", "Trunk's name; default main"}, {"--public", "", "Let anyone read it"}},
              "  gitd repo create web\n  gitd repo create site --trunk master --public",
              create_repository},
             {"list", "List the repositories", {}, "  gitd repo list", list_repositories},
             {"status",
              "Show trunk, the queue, and whether landings have stopped",
              {name},
              "  gitd repo status web",
              look_up_status},
             {"delete",
              "Delete a repository for good",
              {name, {"--yes", "", "Do not ask first"}},
              "  gitd repo delete web --yes",
              delete_repository},
             {"accept-trunk",
              "Go on landing from a trunk that something else moved on disk",
              {name, {"TIP", "", "The full id of the commit that is there", Parameter::Count::required}},
              "  gitd repo status web    prints this command, with the tip",
              accept_trunk},
             {"maintain", "Repack now, and free what has expired", {name}, "  gitd repo maintain web", maintain}}};
}

Group key_commands() {
    return {"key",
            "List and rotate the keys that sign landings",
            {{"list", "List the signing keys, oldest first", {}, "  gitd key list", list_keys},
             {"rotate", "Retire the signing key, and make a new one", {}, "  gitd key rotate", rotate_key}}};
}

}  // namespace ft::operate
