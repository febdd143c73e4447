#include <fmt/core.h>

#include "gitd/client/commands/commands.hpp"
#include "gitd/client/doctor/diagnosis.hpp"
#include "gitd/command_line/failure.hpp"

namespace ft::client {
namespace {

int doctor(const Arguments& arguments) {
    const Clone clone;
    Diagnoses found = diagnose_clone(clone, arguments);
    std::ranges::move(diagnose_hooks(clone), std::back_inserter(found));
    std::ranges::move(diagnose_server(clone, arguments), std::back_inserter(found));
    const auto name_of_state = [](const Diagnosis& item) {
        return Diagnosis::state_names.at(static_cast<std::size_t>(item.state));
    };
    const bool is_sound = std::ranges::count(found, Diagnosis::State::problem, &Diagnosis::state) == 0;
    if (arguments.json()) {
        const auto to_json = [&](const Diagnosis& item) {
            return Json::object(
                {{"state", name_of_state(item)}, {"message", item.message}, {"hint", null_if_empty(item.hint)}});
        };
        say_json(Json::object({{"ok", is_sound}, {"findings", json_array(found, to_json)}}));
        return is_sound ? exit_done : exit_refused;
    }
    for (const Diagnosis& item : found) {
        say(fmt::format("{:8} {}", name_of_state(item), item.message));
        say_lines(item.hint.empty() ? "" : "hint: " + item.hint, "         ");
    }
    return is_sound ? exit_done : exit_refused;
}

}  // namespace

Subcommand doctor_command() {
    return {"doctor",
            "Check this clone, its agents' hooks and its server",
            {remote_parameter(), trunk_parameter()},
            R"(  git ft doctor

It exits with 1 if it finds a problem. With an admin's token, it also tries the sandbox of checks.)",
            doctor};
}

}  // namespace ft::client
