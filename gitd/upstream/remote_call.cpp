#include "gitd/upstream/remote_call.hpp"

#include <csignal>
#include <iostream>

#include <fmt/core.h>
#include <git2.h>
#include <sys/prctl.h>

#include "ft/codec.hpp"
#include "ft/journal.hpp"
#include "ft/text.hpp"
#include "gitd/upstream/host_faults.hpp"
#include "notes/git/libgit2.hpp"
#include "notes/text/encoding.hpp"

namespace ft {
namespace {

using PushResult = UpstreamReport::PushResult;
using Problem = RemoteResult::Problem;

constexpr std::size_t remarks_bytes_max = 4'000;
// The file that Debian's libgit2 reads by itself.
constexpr const char* system_authorities = "/etc/ssl/certs/ca-certificates.crt";

class RemoteSession {
public:
    explicit RemoteSession(RemoteCall call) : call_(std::move(call)) {}

    RemoteResult run() {
        const bool pushes = call_.kind == RemoteCall::Kind::push;
        if (connect(pushes ? GIT_DIRECTION_PUSH : GIT_DIRECTION_FETCH) && list()) {
            pushes ? push() : fetch();
        }
        return std::move(result_);
    }

private:
    static RemoteSession& self(void* payload) { return *static_cast<RemoteSession*>(payload); }

    /// Records only the first problem, which is the cause: libgit2's own error then only follows from it.
    int fail_with(Problem problem, std::string said) {
        if (result_.problem == Problem::none) {
            result_.problem = problem;
            result_.said = std::move(said);
        }
        return GIT_EUSER;
    }

    /// The host has turned the request away unread, and may take it later.
    static bool says_later(const std::string& said) {
        return said.contains("status code: 429") || said.contains("status code: 408");
    }

    bool succeeds(int code) {
        if (code < 0) {
            const std::string said = libgit2::last_error();
            if (said.contains("Unable to exchange encryption keys")) {
                fail_with(Problem::unreachable, said + "; if known_hosts has only its RSA key, add its others");
            }
            // Gitea answers a wrong token without naming a scheme, for which libgit2 blames itself.
            if (has_signed_in_ && said.contains("authentication that we do not support")) {
                fail_with(Problem::denied, "it refuses the server's token");
            }
            const bool is_denial = code == GIT_EAUTH || said.contains("status code: 4") || said.contains("denied") ||
                                   said.contains("uthenticat") || said.contains("does not appear to be");
            fail_with(is_denial && !says_later(said) ? Problem::denied : Problem::unreachable, said);
        }
        return code >= 0;
    }

    int show_progress() {
        if (const auto now = std::chrono::steady_clock::now(); now > next_progress_) {
            next_progress_ = now + std::chrono::milliseconds(200);
            std::cerr << '\0';
        }
        return 0;
    }

    /// A progress meter rewrites its line, and would otherwise fill the room before the host has said what is wrong.
    void add_remarks(std::string_view text) {
        for (const char letter : text) {
            if (remarks_.ends_with('\r') && letter != '\n') {
                remarks_.erase(remarks_.rfind('\n') + 1);
            }
            if (remarks_.size() < remarks_bytes_max) {
                remarks_ += letter;
            }
        }
    }

    int sign_in(git_credential** out, const char* user_in_url, unsigned kinds) {
        const UpstreamAccess& access = call_.access;
        const char* ssh_user = user_in_url != nullptr ? user_in_url : "git";
        if (kinds == GIT_CREDENTIAL_USERNAME) {
            return git_credential_username_new(out, ssh_user);
        }
        const bool by_ssh = !call_.url.starts_with("http");
        if (by_ssh ? !fs::exists(access.key_file) : access.token.empty()) {
            return fail_with(Problem::denied,
                             by_ssh ? "the server has no SSH key for it" : "the server has no token for it");
        }
        if (std::exchange(has_signed_in_, true)) {
            return fail_with(Problem::denied,
                             by_ssh ? "it refuses the server's SSH key" : "it refuses the server's token");
        }
        return by_ssh ? git_credential_ssh_key_new(out, ssh_user, nullptr, access.key_file.c_str(), nullptr)
                      : git_credential_userpass_plaintext_new(out, access.user.c_str(), access.token.c_str());
    }

    /// libgit2 has compared an SSH host key with `$HOME/.ssh/known_hosts`, and a certificate with its authorities.
    int trust(const git_cert& shown, bool is_valid) {
        if (is_valid) {
            return 0;
        }
        if (shown.cert_type != GIT_CERT_HOSTKEY_LIBSSH2) {
            return fail_with(Problem::certificate, "its certificate is not trusted, or is for another name");
        }
        const auto& digest = reinterpret_cast<const git_cert_hostkey&>(shown).hash_sha256;
        const std::string fingerprint = to_base64({reinterpret_cast<const char*>(digest), sizeof(digest)});
        return fail_with(Problem::host_key, fmt::format("its SSH host key, SHA256:{}, is unknown or has changed",
                                                        cut(fingerprint, '=').first));
    }

    git_remote_callbacks callbacks() {
        git_remote_callbacks calls = GIT_REMOTE_CALLBACKS_INIT;
        calls.payload = this;
        calls.credentials = [](git_credential** out, const char* /*url*/, const char* user, unsigned kinds,
                               void* payload) { return self(payload).sign_in(out, user, kinds); };
        calls.certificate_check = [](git_cert* shown, int is_valid, const char* /*host*/, void* payload) {
            return self(payload).trust(*shown, is_valid != 0);
        };
        calls.sideband_progress = [](const char* text, int size, void* payload) {
            self(payload).add_remarks({text, static_cast<std::size_t>(size)});
            return self(payload).show_progress();
        };
        calls.transfer_progress = [](const git_indexer_progress* progress, void* payload) {
            return progress->received_bytes > self(payload).call_.pack_bytes_max
                       ? self(payload).fail_with(Problem::unreachable, "it sends more than pack_bytes_max")
                       : self(payload).show_progress();
        };
        calls.pack_progress = [](int, std::uint32_t, std::uint32_t, void* payload) {
            return self(payload).show_progress();
        };
        calls.push_transfer_progress = [](unsigned, unsigned, std::size_t, void* payload) {
            return self(payload).show_progress();
        };
        calls.push_update_reference = [](const char* name, const char* objection, void* payload) {
            self(payload).answers_.emplace_back(objection != nullptr ? fmt::format("{}: {}", name, objection) : "");
            return 0;
        };
        return calls;
    }

    /// A redirect to another host would take the token along.
    template <typename Options>
    Options configured(Options options) {
        options.callbacks = callbacks();
        options.proxy_opts.type = call_.url.starts_with("https") ? GIT_PROXY_AUTO : GIT_PROXY_NONE;
        options.follow_redirects = GIT_REMOTE_REDIRECT_NONE;
        return options;
    }

    /// libgit2 takes one file and one directory, which together replace the system's authorities.
    bool load_authorities() {
        const std::string& own = call_.access.ca_file;
        const char* named = std::getenv("SSL_CERT_FILE");
        if (!call_.url.starts_with("https") || (own.empty() && named == nullptr)) {
            return true;
        }
        const fs::path directory = fs::path(call_.directory) / "authorities";
        fs::create_directory(directory);
        NewFile(directory / "system.pem").write(read_file(named != nullptr ? named : system_authorities).value_or(""));
        return succeeds(
            git_libgit2_opts(GIT_OPT_SET_SSL_CERT_LOCATIONS, own.empty() ? nullptr : own.c_str(), directory.c_str()));
    }

    bool connect(git_direction direction) {
        libgit2::start();
        const auto options = configured<git_remote_connect_options>(GIT_REMOTE_CONNECT_OPTIONS_INIT);
        return load_authorities() && succeeds(repository_.open([&](git_repository** out) {
                   return git_repository_open_bare(out, call_.directory.c_str());
               })) &&
               succeeds(remote_.open([&](git_remote** out) {
                   return git_remote_create_anonymous(out, repository_.get(), call_.url.c_str());
               })) &&
               succeeds(git_remote_connect_ext(remote_.get(), direction, &options));
    }

    bool list() {
        const git_remote_head** heads = nullptr;
        std::size_t count = 0;
        if (!succeeds(git_remote_ls(&heads, &count, remote_.get()))) {
            return false;
        }
        for (const git_remote_head* head : std::span(heads, count)) {
            const std::string_view name = head->name;
            if (name == "HEAD" && head->symref_target != nullptr) {
                result_.head = head->symref_target;
            } else if (!name.ends_with("^{}") && (name.starts_with("refs/heads/") || name.starts_with("refs/tags/") ||
                                                  name.starts_with("refs/notes/"))) {
                result_.refs.push_back({head->name, libgit2::to_oid(head->oid)});
            }
        }
        return true;
    }

    /// libgit2 pushes only what a ref names, and tells the host only of history that refs reach.
    std::string ref_to(const Oid& id) const {
        std::string name = "refs/heads/" + id.hex();
        NewFile(fs::path(call_.directory) / name).write(id.hex() + '\n');
        return name;
    }

    template <typename Transfer>
    static int with_specs(std::vector<std::string> specs, const Transfer& transfer) {
        std::vector<char*> texts;
        std::ranges::transform(specs, std::back_inserter(texts), [](std::string& spec) { return spec.data(); });
        return transfer(git_strarray{texts.data(), texts.size()});
    }

    std::vector<std::string> missing_refs() {
        std::vector<std::string> names;
        libgit2::Handle<git_odb, git_odb_free> objects;
        if (!succeeds(objects.open([&](git_odb** out) { return git_repository_odb(out, repository_.get()); }))) {
            return names;
        }
        for (const NamedId& ref : result_.refs) {
            const git_oid id = libgit2::from_oid(ref.id);
            if (!ref.name.starts_with("refs/notes/") && !ref.name.starts_with(own_upstream_refs_prefix) &&
                git_odb_exists(objects.get(), &id) == 0) {
                names.push_back(ref.name);
            }
        }
        return names;
    }

    void fetch() {
        std::vector<std::string> specs;
        if (call_.kind == RemoteCall::Kind::fetch_all && !result_.refs.empty()) {
            specs = {"refs/heads/*:refs/h/*", "refs/tags/*:refs/t/*", "refs/notes/*:refs/n/*"};
        } else if (call_.kind == RemoteCall::Kind::fetch_trunk && result_.find(call_.trunk_ref)) {
            specs = {call_.trunk_ref};
        } else if (call_.kind == RemoteCall::Kind::fetch_missing) {
            specs = missing_refs();
        }
        if (specs.empty()) {
            return;
        }
        std::ranges::for_each(call_.known, [this](const Oid& id) { std::ignore = ref_to(id); });
        std::ignore = call_.trunk ? ref_to(call_.trunk) : "";
        auto options = configured<git_fetch_options>(GIT_FETCH_OPTIONS_INIT);
        options.download_tags = GIT_REMOTE_DOWNLOAD_TAGS_NONE;
        succeeds(with_specs(std::move(specs), [&](const git_strarray& wanted) {
            return git_remote_download(remote_.get(), &wanted, &options);
        }));
    }

    [[nodiscard]] bool may_replace(const PushedRef& ref) const {
        const Oid theirs = result_.find(ref.name);
        const git_oid old_id = libgit2::from_oid(theirs);
        const git_oid new_id = libgit2::from_oid(ref.to);
        return ref.name == call_.trunk_ref || !theirs || theirs == ref.replaces ||
               (!ref.name.starts_with(tag_refs_prefix) &&
                git_graph_descendant_of(repository_.get(), &new_id, &old_id) == 1);
    }

    /// Each command names the value that the host has just advertised, and git moves a ref only from that.
    void push() {
        if (const Oid theirs = result_.find(call_.trunk_ref);
            theirs != call_.trunk && (theirs || !call_.may_create_trunk)) {
            return;
        }
        std::vector<std::string> specs;
        std::string foreign;
        for (const PushedRef& ref : call_.refs) {
            if (result_.find(ref.name) == ref.to) {
                continue;
            }
            if (may_replace(ref)) {
                specs.push_back(fmt::format("+{}:{}", ref.to ? ref_to(ref.to) : "", ref.name));
            } else {
                foreign = ref.name;
            }
        }
        result_.push_result = specs.empty() ? PushResult::taken : send(std::move(specs));
        if (!foreign.empty()) {
            fail_with(Problem::not_ours, foreign + " there has commits that this server did not put on it");
        }
    }

    PushResult send(std::vector<std::string> specs) {
        const std::size_t count = specs.size();
        const auto options = configured<git_push_options>(GIT_PUSH_OPTIONS_INIT);
        NewFile(fs::path(call_.directory) / sending_mark).write({});
        const int code = with_specs(std::move(specs), [&](const git_strarray& pushed) {
            return git_remote_upload(remote_.get(), &pushed, &options);
        });
        const auto objection = std::ranges::find_if_not(answers_, &std::string::empty);
        if (code == 0 && objection == answers_.end() && answers_.size() == count) {
            return PushResult::taken;
        }
        const std::string said = objection != answers_.end() ? *objection
                                 : code == 0                 ? "it did not answer the push"
                                                             : libgit2::last_error();
        if (says_later(said) || result_.problem == Problem::denied) {
            fail_with(Problem::unreachable, said);
            return PushResult::not_sent;
        }
        // Anything less than a clear no may have been a yes that was lost on the way.
        const bool is_no =
            objection != answers_.end() || said.contains("status code: 4") || said.starts_with(unpack_failed);
        if (is_host_fault(said, remarks_)) {
            fail_with(Problem::host_fault, fmt::format("{}\n{}", said, remarks_));
            // libgit2 tells of a missing report in the same words as of a failure to unpack.
            return objection != answers_.end() ? PushResult::not_sent : PushResult::unknown;
        }
        fail_with(is_no ? Problem::refused : Problem::unreachable, fmt::format("{}\n{}", said, remarks_));
        return is_no ? PushResult::refused : PushResult::unknown;
    }

    RemoteCall call_;
    RemoteResult result_;
    libgit2::Handle<git_repository, git_repository_free> repository_;
    libgit2::Handle<git_remote, git_remote_free> remote_;
    std::string remarks_;               ///< What the host has said beside its data.
    std::vector<std::string> answers_;  ///< For each pushed ref; empty for one that was taken.
    std::chrono::steady_clock::time_point next_progress_;
    bool has_signed_in_ = false;
};

}  // namespace

int make_remote_call() {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    std::signal(SIGPIPE, SIG_IGN);
    RemoteSession session(codec::decode<RemoteCall>(std::string(std::istreambuf_iterator<char>(std::cin), {})));
    // The answer goes out before the connection is closed, which may hang.
    std::cout << codec::encode(session.run()) << std::flush;
    std::_Exit(0);
}

}  // namespace ft
