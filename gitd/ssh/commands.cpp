#include "gitd/ssh/commands.hpp"

#include <fmt/core.h>

#include "gitd/auth/lfs_grant.hpp"
#include "gitd/forms/json_forms.hpp"
#include "gitd/ssh/fetch.hpp"

namespace ft {
namespace {

constexpr std::string_view use_git = "use git clone, git fetch or git push, with this address and /NAME.git";

struct GitCommand {
    bool pushes = false;
    std::string repository;
    bool is_lfs = false;
};

/// No shell reads the path, and no repository's name needs escaping, so only the quotes around it are taken off.
std::string repository_in(std::string_view path) {
    if (path.size() >= 2 && path.front() == path.back() && (path.front() == '\'' || path.front() == '"')) {
        path = path.substr(1, path.size() - 2);
    }
    path.remove_prefix(path.starts_with('/') ? 1 : 0);
    path.remove_suffix(path.ends_with('/') ? 1 : 0);
    path.remove_suffix(path.ends_with(".git") ? 4 : 0);
    return std::string(path);
}

Result<GitCommand> parse_command(std::string_view line) {
    line = trim(line);
    const bool is_git = line.starts_with("git-") || line.starts_with("git ");
    const auto [service, path] = cut(is_git ? trim(line.substr(4)) : "", ' ');
    if (service == "lfs-authenticate") {
        const auto [repository, rest] = cut(trim(path), ' ');
        const std::string_view operation = cut(trim(rest), ' ').first;
        if (operation != "upload" && operation != "download") {
            return fail(ErrorKind::invalid, "git-lfs-authenticate takes a repository, and upload or download",
                        "use git-lfs");
        }
        return GitCommand{operation == "upload", repository_in(repository), true};
    }
    if (service != "upload-pack" && service != "receive-pack") {
        return fail(ErrorKind::unsupported,
                    "the only commands here are git-upload-pack, git-receive-pack and git-lfs-authenticate",
                    std::string(use_git));
    }
    GitCommand command{service == "receive-pack", repository_in(trim(path))};
    if (command.repository.empty()) {
        return fail(ErrorKind::invalid, "the address names no repository", "add /NAME.git to it");
    }
    return command;
}

std::string lfs_access_for(const SshAccess& access, const Repository& repository, const std::string& http_url) {
    const std::string& name = repository.settings().name;
    const LfsGrant grant{access.key, name, access.role > Role::viewer, repository.now() + LfsGrant::lifetime};
    const std::string header =
        fmt::format("{} {}", LfsGrant::scheme, sign_lfs_grant(grant, access.catalog->keys(), repository.now()));
    return indented({{"href", fmt::format("{}/{}.git/info/lfs", http_url, name)},
                     {"header", {{"Authorization", header}}},
                     {"expires_in", std::chrono::seconds(LfsGrant::lifetime).count()}});
}

/// A push that begins when the client does, with the access that its key has then.
class AwaitedPush final : public Input {
public:
    AwaitedPush(SshAccess access, const ReceivePack& receive_pack, std::shared_ptr<SshReply> reply,
                std::optional<Lag> lag)
        : access_(std::move(access)), receive_pack_(&receive_pack), reply_(std::move(reply)), lag_(std::move(lag)) {}

    bool feed(std::string_view bytes) override {
        if (!push_) {
            reply_->linger();
            auto granted = access_.check();
            if (!granted) {
                reply_->refuse(granted.error());
                return false;
            }
            push_ = receive_pack_->start({std::move(granted->repository), granted->caller.pusher, reply_, lag_});
        }
        return push_->feed(bytes);
    }

    void end() override { push_ ? push_->end() : reply_->finish({}); }

private:
    SshAccess access_;
    const ReceivePack* receive_pack_;
    std::shared_ptr<SshReply> reply_;
    std::optional<Lag> lag_;
    std::unique_ptr<Input> push_;
};

}  // namespace

std::unique_ptr<Input> SshCommands::operator()(const SshRequest& request,
                                               const std::shared_ptr<SshReply>& reply) const {
    auto input = run(request, reply);
    if (!input) {
        reply->refuse(input.error());
        return nullptr;
    }
    return std::move(*input);
}

Result<std::unique_ptr<Input>> SshCommands::run(const SshRequest& request,
                                                const std::shared_ptr<SshReply>& reply) const {
    if (request.kind != SshRequest::Kind::command) {
        auto caller = holder_of(*catalog_, request.key);
        if (!caller) {
            return pass_on(caller);
        }
        return fail(ErrorKind::unsupported,
                    fmt::format("you are signed in as {} ({}), but FastTrunk has no {}", caller->pusher.user,
                                name_of(caller->pusher.role),
                                request.kind == SshRequest::Kind::shell ? "shell" : "SFTP or other subsystem"),
                    std::string(use_git));
    }
    auto command = parse_command(request.command);
    if (!command) {
        return pass_on(command);
    }
    SshAccess access{catalog_, request.key, command->repository, command->pushes ? Role::agent : Role::viewer};
    auto granted = access.check();
    // A push is refused later, in git's own report.
    if (request.lag && (!granted || !(command->pushes || request.lag->may_read))) {
        return std::unexpected(request.lag->cause);
    }
    if (!granted) {
        return pass_on(granted);
    }
    if (command->is_lfs) {
        reply->finish(lfs_access_for(access, *granted->repository, http_url_));
        return nullptr;
    }
    if (command->pushes) {
        reply->write(advertise_receive_pack(*granted->repository, granted->caller));
        return std::make_unique<AwaitedPush>(std::move(access), *receive_pack_, reply, request.lag);
    }
    const Protocol protocol = protocol_in(request.git_protocol);
    reply->write(advertise_upload_pack(*granted->repository, granted->caller, protocol));
    return protocol == Protocol::v2 ? fetch_v2(std::move(access), *upload_pack_, reply)
                                    : fetch_v0(std::move(access), upload_pack_->git_pool(), reply);
}

}  // namespace ft
