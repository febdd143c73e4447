// The calls that `gitd runner` makes. Their bodies are in the binary form of the journal, or are the bytes of a file.

#include <fstream>

#include "gitd/api/call.hpp"
#include "gitd/auth/names.hpp"
#include "gitd/checks/dispatcher.hpp"
#include "gitd/os/log.hpp"

namespace ft {
namespace {

constexpr std::size_t piece_bytes_max = 8 * mebibyte;
constexpr const char* version_hint = "run the same version of gitd as the server";

const Caller& runner_of(const Call& call) {
    const Caller& caller = call.caller();
    if (caller.runner.empty()) {
        throw CallFailed{{ErrorKind::forbidden, "this token is not a runner's",
                          "make one on the server with: gitd token runner NAME"}};
    }
    return caller;
}

std::shared_ptr<Assignment> leased(const Call& call, bool ends = false) {
    return or_fail(call.services.checks->use(call.parts[0], runner_of(call), ends));
}

std::uint64_t offset_in(const Call& call) {
    const auto offset = parse_number<std::uint32_t>(call.query("mebibytes"));
    if (!offset) {
        invalid("mebibytes must say where the piece starts", version_hint);
    }
    return *offset * mebibyte;
}

ApiAnswer bytes(std::string body) {
    return {.body = std::move(body), .content_type = "application/octet-stream"};
}

ApiAnswer add_runner(const Call& call) {
    const Caller& caller = call.caller();
    const Body body = call.body({"name", "repos"});
    const std::string name = body.required_text("name");
    or_fail(check_name("runner", name));
    const IssuedToken token = or_fail(call.catalog.accounts().add_token(
        caller, caller.pusher.user,
        {.role = Role::viewer, .reach = body.texts("repos"), .label = "runner " + name, .runner = name}));
    log_info("runner made", {{"subject", name}, {"by", caller.pusher.user}});
    return answer({{"name", name}, {"id", token.credential.id}, {"token", token.token}}, 201);
}

ApiAnswer lease_run(const Call& call) {
    const std::size_t jobs = parse_number<std::uint8_t>(call.query("jobs")).value_or(1);
    const auto lease = call.services.checks->lease(runner_of(call), jobs);
    return lease ? bytes(codec::encode(*lease)) : ApiAnswer{204};
}

ApiAnswer read_input(const Call& call) {
    const auto assignment = leased(call);
    if (call.parts[1] != job_file::tree && call.parts[1] != job_file::setup) {
        invalid("a run has no such input", version_hint);
    }
    std::ifstream file(assignment->directory() / call.parts[1], std::ios::binary);
    if (!file) {
        throw_system_fault("reading a run's input");
    }
    std::string piece(piece_bytes_max, '\0');
    file.seekg(static_cast<std::streamoff>(offset_in(call))).read(piece.data(), std::ssize(piece));
    piece.resize(static_cast<std::size_t>(file.gcount()));
    return bytes(std::move(piece));
}

ApiAnswer write_output(const Call& call) {
    const auto assignment = leased(call);
    const Job& job = assignment->job();
    // The log is that of the set-up and of the check.
    const std::uint64_t most = call.parts[1] == job_file::log    ? 2 * job.log_bytes_max
                               : call.parts[1] == job_file::kept ? job.kept_bytes_max
                                                                 : 0;
    const std::string& piece = call.request.body;
    if (piece.empty() || offset_in(call) + piece.size() > most) {
        invalid("a run has no such output, or not that much", version_hint);
    }
    const fs::path path = assignment->directory() / call.parts[1];
    std::ofstream file(path, fs::exists(path) ? std::ios::in | std::ios::binary : std::ios::binary);
    if (!file.seekp(static_cast<std::streamoff>(offset_in(call))).write(piece.data(), std::ssize(piece)).flush()) {
        throw_system_fault("storing a run's output");
    }
    return answer(Json::object());
}

ApiAnswer finish_run(const Call& call) {
    Execution execution;
    try {
        execution = codec::decode<Execution>(call.request.body);
    } catch (const Fault&) {
        invalid("that is not how a run ends", version_hint);
    }
    const auto assignment = leased(call, true);
    try {
        assignment->conclude(execution);
    } catch (const std::exception& failure) {
        assignment->give_up(failure.what());
    }
    return answer(Json::object());
}

}  // namespace

std::vector<Route> runner_routes() {
    return {
        {"POST", "runners", permit::signed_in(Role::admin), Need::leader_write, add_runner},
        {"POST", "leases", permit::signed_in(), Need::leader_write, lease_run},
        {"POST", "leases/*/renew", permit::signed_in(), Need::leader_write,
         [](const Call& call) { return answer({{"run", to_string(leased(call)->order().run.id)}}); }},
        {"GET", "leases/*/files/*", permit::signed_in(), Need::leader_read, read_input},
        {"PUT", "leases/*/files/*", permit::signed_in(), Need::leader_write, write_output},
        {"POST", "leases/*/finish", permit::signed_in(), Need::leader_write, finish_run},
    };
}

}  // namespace ft
