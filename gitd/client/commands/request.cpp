#include <fmt/core.h>

#include "gitd/client/api/last_shown.hpp"
#include "gitd/client/api/resources.hpp"
#include "gitd/client/api/spend.hpp"
#include "gitd/client/commands/commands.hpp"
#include "gitd/client/remote.hpp"
#include "gitd/client/terminal.hpp"
#include "gitd/command_line/failure.hpp"
#include "notes/text/encoding.hpp"

namespace ft::client {
namespace {

std::string request_path(const Server& server, const Arguments& arguments) {
    return server.in_repository("/requests/" + checked_id(*arguments.value("ID"), "a request"));
}

/// The round of questions that this clone last showed.
LastShown shown_round(const Clone& clone, const Server& server, const std::string& request) {
    return {clone, server, "request-" + checked_id(request, "a request")};
}

void say_criteria(const Json& request) {
    std::size_t number = 0;
    for (const Json& criterion : json_items(request, "criteria")) {
        const std::string judge = json_text(criterion, json_has(criterion, "tickedBy") ? "tickedBy" : "model");
        say_field(json_member(criterion, "isCommand") == true ? "must pass" : "must hold",
                  fmt::format("{}. {} ({}{}{})", ++number, json_text(criterion, "text"), json_text(criterion, "state"),
                              judge.empty() ? "" : ", says ", judge));
        say_field("", json_text(criterion, "reason"));
        std::ranges::for_each(json_items(criterion, "quotes"),
                              [](const Json& line) { say_field("", "> " + json_text(line)); });
    }
}

int say_request(const Clone& clone, const Server& server, const Arguments& arguments, const Json& request) {
    const std::size_t round = json_items(request, "exchanges").size();
    shown_round(clone, server, json_text(request, "id"))
        .remember(json_text(request, "stage") == "needs-answer" ? Json(round) : Json());
    if (arguments.json()) {
        say_json(request);
        return exit_done;
    }
    say(fmt::format("request {}, from {}: {}", json_text(request, "id"), json_text(request, "createdBy"),
                    json_text(request, "stage")));
    say_field("text", json_text(request, "text"));
    say_field("now", json_text(request, "reason"));
    for (const Json& exchange : json_items(request, "exchanges")) {
        std::ranges::for_each(json_items(exchange, "questions"),
                              [](const Json& question) { say_field("question", json_text(question)); });
        say_field("answer", json_has(exchange, "answer") ? json_text(exchange, "answer")
                                                         : fmt::format("git ft request answer {} --round {} TEXT",
                                                                       json_text(request, "id"), round));
    }
    say_criteria(request);
    if (json_has(request, "spent")) {
        say_field("spent", fmt::format("{}, of {}", describe_spend(json_member(request, "spent")),
                                       describe_cap(json_member(request, "budget"))));
    }
    say_field("released", json_has(request, "release") ? fmt::format("as {} {}", json_text(request, "release", "id"),
                                                                     json_text(request, "release", "url"))
                                                       : "");
    std::ranges::for_each(json_items(request, "tasks"), say_intent_briefly);
    return exit_done;
}

int list_requests(const Arguments& arguments) {
    const Server server(Clone(), arguments);
    const Json page = server.call("GET", server.in_repository("/requests"));
    if (arguments.json()) {
        say_json(page);
        return exit_done;
    }
    for (const Json& request : json_items(page, "items")) {
        say(fmt::format("{:>5}  {:13} {} ({}){}", json_text(request, "id"), json_text(request, "stage"),
                        clip(cut(json_text(request, "text"), '\n').first, 80), json_text(request, "createdBy"),
                        json_member(request, "needsPerson") == true ? ", needs a person" : ""));
    }
    if (json_items(page, "items").empty()) {
        say(R"(There is no request. Make one with: git ft request "What you want")");
    }
    return exit_done;
}

int make_request(const Arguments& arguments) {
    if (!arguments.has("TEXT")) {
        return list_requests(arguments);
    }
    const Clone clone;
    const Server server(clone, arguments);
    const Json request =
        server.call("POST", server.in_repository("/requests"),
                    Json::object({{"text", arguments.value("TEXT")}, {"force", arguments.has("--force")}}));
    if (json_has(request, "duplicate")) {
        warn("no request was made, because this one says much the same; --force makes yours anyway");
    }
    say_request(clone, server, arguments, request);
    return json_has(request, "duplicate") ? exit_refused : exit_done;
}

int show_request(const Arguments& arguments) {
    const Clone clone;
    const Server server(clone, arguments);
    return say_request(clone, server, arguments, server.call("GET", request_path(server, arguments)));
}

int answer_request(const Arguments& arguments) {
    const Clone clone;
    const Server server(clone, arguments);
    const LastShown shown = shown_round(clone, server, *arguments.value("ID"));
    const auto round = number_option(arguments, "--round", 1000);
    const Json body =
        Json::object({{"text", arguments.value("TEXT")}, {"round", round ? Json(*round) : shown.value()}});
    return say_request(clone, server, arguments,
                       shown.decide(request_path(server, arguments) + "/answer", body, "git ft request show"));
}

int cancel_request(const Arguments& arguments) {
    const Clone clone;
    const Server server(clone, arguments);
    const Json body = Json::object({{"reason", arguments.value("--reason")}});
    return say_request(clone, server, arguments,
                       server.call("POST", request_path(server, arguments) + "/cancel", body));
}

/// The place of the criterion that the user calls `typed`.
std::size_t place_of_criterion(const std::string& typed, const std::vector<Json>& criteria) {
    const std::size_t number = parse_number<std::size_t>(typed).value_or(0);
    if (number == 0 || number > criteria.size()) {
        give_up(ErrorKind::invalid, "the request has no criterion " + typed, "git ft request show numbers them");
    }
    return number - 1;
}

int edit_criteria(const Arguments& arguments) {
    const Clone clone;
    const Server server(clone, arguments);
    const std::string path = request_path(server, arguments);
    std::vector<Json> criteria = json_items(server.call("GET", path), "criteria");
    std::ranges::for_each(arguments.all("--drop"),
                          [&](const std::string& number) { criteria[place_of_criterion(number, criteria)] = {}; });
    Json body = Json::object({{"mustBeTrue", Json::array()}, {"mustPass", Json::array()}});
    for (const Json& criterion : criteria) {
        if (!criterion.is_null()) {
            body[json_member(criterion, "isCommand") == true ? "mustPass" : "mustBeTrue"].push_back(
                json_member(criterion, "text"));
        }
    }
    std::ranges::copy(arguments.all("--true"), std::back_inserter(body["mustBeTrue"]));
    std::ranges::copy(arguments.all("--pass"), std::back_inserter(body["mustPass"]));
    return say_request(clone, server, arguments, server.call("PUT", path + "/criteria", body));
}

int tick_criterion(const Arguments& arguments) {
    const Clone clone;
    const Server server(clone, arguments);
    const std::string path = request_path(server, arguments);
    const std::vector<Json> criteria = json_items(server.call("GET", path), "criteria");
    const Json& ticked = criteria[place_of_criterion(*arguments.value("NUMBER"), criteria)];
    return say_request(clone, server, arguments,
                       server.call("POST", path + "/tick", Json::object({{"text", json_member(ticked, "text")}})));
}

Json cap_given(const Arguments& arguments) {
    const auto cost = arguments.value("--cost");
    const auto tokens = arguments.value("--tokens");
    const auto micros = cost ? micros_in(*cost) : std::nullopt;
    const auto count = tokens ? parse_number<std::uint64_t>(*tokens) : std::nullopt;
    if (cost.has_value() != micros.has_value() || tokens.has_value() != count.has_value() || (!cost && !tokens)) {
        give_up(ErrorKind::invalid, "a cap is a number of dollars or of tokens",
                "give it as --cost 12.50 or --tokens 2000000; 0 is no cap");
    }
    return Json::object({{"costMicros", micros}, {"tokens", count}});
}

int set_budget(const Arguments& arguments) {
    const std::string whose = arguments.value("WHOSE").value_or("");
    const Clone clone;
    const Server server(clone, arguments);
    if (parse_number<std::uint64_t>(whose)) {
        return say_request(
            clone, server, arguments,
            server.call("PATCH", server.in_repository("/requests/" + whose + "/budget"), cap_given(arguments)));
    }
    const bool only_shows = whose.empty() && !arguments.has("--cost") && !arguments.has("--tokens");
    if (!only_shows && whose != "request" && whose != "user" && whose != "repository") {
        give_up(ErrorKind::invalid, "name the budget to set",
                "it is request, user, repository, or the id of one request");
    }
    const std::string path = server.in_repository("/budgets");
    const Json caps = only_shows ? server.call("GET", path)
                                 : server.call("PATCH", path, Json::object({{whose, cap_given(arguments)}}));
    if (arguments.json()) {
        say_json(caps);
        return exit_done;
    }
    say_field("request", describe_cap(json_member(caps, "request")));
    say_field("user", fmt::format("{} a day; spent for you today: {}", describe_cap(json_member(caps, "user")),
                                  describe_spend(json_member(caps, "spentForYou"))));
    say_field("repository", fmt::format("{} a day; spent today: {}", describe_cap(json_member(caps, "repository")),
                                        describe_spend(json_member(caps, "spentInAll"))));
    return exit_done;
}

}  // namespace

Subcommand request_command() {
    const Parameter id{"ID", "", "The request's number", Parameter::Count::required};
    return {
        "request",
        "Ask for something in plain words, and follow it until it ships",
        {{"TEXT", "", "What you want"},
         {"--force", "", "Make it even if another says much the same"},
         remote_parameter()},
        "  git ft request \"Let guests order without an account\"\n  git ft request show 3\n\ngit ft work does the "
        "work.",
        make_request,
        {{"list", "List the latest requests", {remote_parameter()}, "  git ft request list", list_requests},
         {"show",
          "Show a request's stage, questions, spend and tasks",
          {id, remote_parameter()},
          "  git ft request show 3",
          show_request},
         {"answer",
          "Answer the planner's questions",
          {id,
           {"TEXT", "", "The answer to all of them", Parameter::Count::required},
           {"--round", "N", "Which round of questions it answers; default the one that this clone last showed"},
           remote_parameter()},
          "  git ft request answer 3 \"Yes, with an email address\"",
          answer_request},
         {"criteria",
          "Edit what must be true before a request has shipped, and have what is not met judged again",
          {id,
           {"--true", "SENTENCE", "Add this; may be repeated", Parameter::Count::repeated},
           {"--pass", "COMMAND", "Add a command that must exit with 0; may be repeated", Parameter::Count::repeated},
           {"--drop", "NUMBER", "Remove this one; may be repeated", Parameter::Count::repeated},
           remote_parameter()},
          "  git ft request criteria 3 --true \"A guest gets a receipt\" --drop 1",
          edit_criteria},
         {"tick",
          "Say that one of a request's criteria is met",
          {id, {"NUMBER", "", "As git ft request show numbers it", Parameter::Count::required}, remote_parameter()},
          "  git ft request tick 3 1",
          tick_criterion},
         {"cancel",
          "Withdraw what is left of a request",
          {id, {"--reason", "TEXT", "Why"}, remote_parameter()},
          "  git ft request cancel 3 --reason \"We will buy one\"",
          cancel_request}}};
}

Subcommand budget_command() {
    return {"budget",
            "Show or set how much agents may spend",
            {{"WHOSE", "", "request, user or repository; or the id of one request"},
             {"--cost", "DOLLARS", "The cap on cost; 0 is none"},
             {"--tokens", "N", "The cap on tokens; 0 is none"},
             remote_parameter()},
            "  git ft budget\n  git ft budget user --cost 250\n  git ft budget 3 --cost 50    let request 3 go on",
            set_budget};
}

}  // namespace ft::client
