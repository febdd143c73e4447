#include "gitd/git/upload_pack.hpp"

#include "gitd/git/quick_fetch.hpp"
#include "gitd/os/log.hpp"
#include "gitd/wire/pkt_line.hpp"
#include "notes/git/hash.hpp"

namespace ft {
namespace {

/// Sharing needs room on disk for the whole answer.
bool has_room_to_share(Repository& repository) {
    const std::uint64_t bytes =
        4 * repository.limits().disk_free_bytes_min + 2 * total_bytes(repository.store().disk().packs());
    return fs::space(repository.scratch()).available > bytes;
}

/// With one version of each file, git's search for deltas finds next to none, and is most of a clone's cost.
bool is_clone_of_depth_one(std::string_view request) {
    return !request.contains("have ") && (request.contains("000cdeepen 1") || request.contains("000ddeepen 1\n"));
}

/// Returns whether git's answer, which may be its own report of an error, was sent whole.
bool stream(const Fetch& fetch, const Command& command) {
    std::string errors;
    bool sent = false;
    const int code = Child(command).communicate(
        fetch.request,
        [&](std::string_view piece) {
            sent = sent || !piece.empty();
            fetch.output->write(std::string(piece));
            return !fetch.repository->is_server_stopping() && fetch.output->wait_for_room();
        },
        [&](std::string_view piece) {
            return !errors.append(piece.substr(0, errors.size() < 4096 ? 4096 : 0)).empty();
        });
    if (code != 0 && !errors.empty()) {
        log_warning("git upload-pack failed",
                    {{"repository", fetch.repository->settings().name}, {"cause", trim(errors)}});
    }
    if (code != 0 && !sent) {
        fetch.output->write(
            error_packet("git upload-pack could not serve that request; the server's log has the cause"));
    }
    return code <= 128;
}

}  // namespace

void UploadPack::serve(Fetch fetch) {
    // In version 0 the request has the client's name in it, so only like clients share.
    std::string clone_key = fetch.protocol == Protocol::v0 && !fetch.request.contains("have ") ? fetch.request : "";
    if (fetch.protocol == Protocol::v2) {
        const auto request = parse_fetch_request(fetch.request);
        if (!request || request->command != FetchRequest::Command::fetch) {
            const bool lists = request && request->command == FetchRequest::Command::list_refs;
            fetch.output->finish(!request ? error_packet(request.error().message)
                                 : lists  ? list_refs(*fetch.repository, fetch.caller, *request)
                                          : "");
            return;
        }
        if (auto answer = quick_fetch(fetch.repository->store(), *request)) {
            ++fetch.repository->counters().fetches_in_process;
            fetch.output->finish(std::move(*answer));
            return;
        }
        clone_key = request->haves.empty() ? request->arguments : "";
    }
    std::string user = user_of(fetch.caller);
    git_pool_->post_for(std::move(user), [this, fetch = std::move(fetch), clone_key = std::move(clone_key)] {
        serve_by_git(fetch, clone_key);
    });
}

Command UploadPack::command_for(Repository& repository, const std::optional<Caller>& caller, Protocol protocol,
                                const std::vector<std::string>& flags, const ReturnedObjects& returned) {
    std::vector<std::string> arguments{"upload-pack", "--strict"};
    arguments.insert(arguments.end(), flags.begin(), flags.end());
    arguments.push_back(repository.store().directory().string());
    const fs::path unflushed = repository.store().flush_for_reading();
    Command command = repository.store().git(std::move(arguments));
    command.environment.emplace_back(protocol == Protocol::v2 ? "GIT_PROTOCOL=version=2" : "GIT_PROTOCOL=version=0");
    const fs::path held = belongs_to(caller, repository) ? repository.held().objects() : fs::path{};
    command.environment.push_back(alternates_variable({unflushed, held, returned.directory()}));
    return command;
}

void UploadPack::serve_by_git(const Fetch& fetch, const std::string& clone_key) {
    if (fetch.repository->is_server_stopping() || !fetch.output->wait_for_room()) {
        return;
    }
    const ReturnedObjects returned(*fetch.repository, fetch.caller, fetch.request);
    Command command = command_for(*fetch.repository, fetch.caller, fetch.protocol, {"--stateless-rpc"}, returned);
    if (is_clone_of_depth_one(fetch.request)) {
        command.arguments.insert(command.arguments.begin() + 1, {"-c", "pack.window=0", "-c", "pack.compression=1"});
    }
    std::shared_ptr<SharedRun> run =
        clone_key.empty() || !has_room_to_share(*fetch.repository) ? nullptr : share(fetch, clone_key, command);
    std::uint64_t sent = 0;
    bool whole = run && run->send_to(*fetch.output, sent, [&] { return fetch.repository->is_server_stopping(); });
    if (!whole && sent == 0) {
        ++fetch.repository->counters().fetches_by_git;
        whole = stream(fetch, command);
    }
    // Git has said on the side band what went wrong, and notices itself if a pack is cut short.
    if (whole || sent > 0) {
        fetch.output->finish({});
    }
}

std::shared_ptr<SharedRun> UploadPack::share(const Fetch& fetch, const std::string& clone_key, Command command) {
    // The environment says which repository it is, which protocol, and whether held proposals can be seen.
    Hasher hasher(Hasher::Algorithm::sha256);
    for (const std::string& variable : command.environment) {
        hasher.add(variable).add("\n");
    }
    const std::string key = hasher.add(fetch.repository->settings().scope()).add(clone_key).finish();
    const std::scoped_lock lock(mutex_);
    std::erase_if(clones_, [](const auto& clone) { return clone.second.expired(); });
    std::shared_ptr<SharedRun> run = clones_[key].lock();
    if (run) {
        ++fetch.repository->counters().fetches_shared;
        return run;
    }
    try {
        clones_[key] = run =
            std::make_shared<SharedRun>(std::move(command), fetch.request, fetch.repository->scratch());
        ++fetch.repository->counters().fetches_by_git;
    } catch (const Fault& failure) {
        log_warning("a clone cannot be shared, and is served alone", {{"cause", failure.what()}});
    }
    return run;
}

}  // namespace ft
