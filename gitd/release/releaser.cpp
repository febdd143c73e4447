#include "gitd/release/releaser.hpp"

#include <fmt/core.h>

#include "gitd/host/request_commands.hpp"
#include "gitd/os/log.hpp"
#include "gitd/os/on_exit.hpp"
#include "gitd/os/private_files.hpp"
#include "gitd/os/watched_run.hpp"
#include "hooks/checks/archive.hpp"
#include "notes/git/commit.hpp"
#include "notes/git/tree_diff.hpp"
#include "notes/secrets.hpp"
#include "notes/text/encoding.hpp"

namespace ft {
namespace {

constexpr std::chrono::milliseconds release_poll_pause{100};
constexpr std::size_t url_bytes_max = 2'000;

/// The last line that is nothing but an address.
std::string url_in(std::string_view output) {
    std::string url;
    for (const std::string_view line : split(output, '\n')) {
        const std::string_view text = trim(line);
        const bool is_url = (text.starts_with("http://") || text.starts_with("https://")) && !text.contains(' ');
        url = is_url && text.size() <= url_bytes_max ? text : url;
    }
    return printable(mask_secrets(url));
}

/// One release, from its first try to its last.
class ReleaseJob {
public:
    ReleaseJob(Repository& repository, const ReleaseSettings& settings, const ServerSecrets& secrets, Release release,
               std::uint64_t term)
        : repository_(&repository),
          settings_(&settings),
          secrets_(&secrets),
          release_(std::move(release)),
          term_(term) {}

    void carry_out() {
        if (settings_->newest_only && release_.by.empty() && release_.id < repository_->head().releases) {
            release_.summary = "a newer commit is certified";
            save(Release::State::skipped);
            return;
        }
        if (release_.state == Release::State::running && release_.summary.empty()) {
            release_.summary = "the server stopped during it";
        }
        for (std::chrono::seconds pause{0}; release_.tries < settings_->tries;
             pause = std::max(settings_->pause, pause * 2)) {
            release_.tries += 1;
            if (!rest(pause) || !save(Release::State::running)) {
                return;
            }
            const WatchedRun watched = try_once();
            if (watched.ending == WatchedRun::Ending::abandoned) {
                return;
            }
            if (watched.succeeded()) {
                release_.url = url_in(watched.output);
                save(Release::State::released);
                return;
            }
        }
        save(Release::State::failed);
    }

private:
    [[nodiscard]] bool must_stop() const {
        return repository_->is_server_stopping() || repository_->term() != term_ || repository_->closed();
    }

    [[nodiscard]] bool rest(std::chrono::milliseconds time) const {
        for (; time.count() > 0 && !must_stop(); time -= release_poll_pause) {
            std::this_thread::sleep_for(release_poll_pause);
        }
        return !must_stop();
    }

    bool save(Release::State state) {
        release_.state = state;
        return repository_->term() == term_ && save_release(*repository_, release_).has_value();
    }

    /// Puts the commit's files in `work` below `directory`.
    void unpack(const fs::path& directory) const {
        const Objects& objects = repository_->store();
        Trees trees(objects);
        const auto files = diff_trees(trees, {}, read_commit(objects, release_.commit).tree);
        const std::uint64_t bytes_max = repository_->limits().check_disk_bytes_max;
        if (const auto written = write_archive(directory / "tree.tar", files, objects, bytes_max); !written) {
            throw Fault(written.error().message);
        }
        fs::create_directory(directory / "work");
        run_or_throw({{"tar", "--extract", "--no-same-owner", "--file", "tree.tar"}, directory});
    }

    /// The command may run a script of the repository, which any agent can change. It keeps its user's other files.
    void confine(Confinement& confinement, const fs::path& work) const {
        using Access = Confinement::Access;
        const fs::path& data = secrets_->data_directory;
        confinement.show("/", Access::writable);
        confinement.grant(work, Access::writable);
        for (const std::string& mount : settings_->mounts) {
            confinement.grant(mount, Access::writable);
        }
        protect_programs(confinement);
        std::ranges::for_each(secrets_->paths, [&](const fs::path& path) { confinement.hide(path); });
        hide_data_directory(confinement, data);
        hide_private_files(confinement, data.parent_path());
    }

    [[nodiscard]] Command command_in(const fs::path& work, const Confinement* confinement) const {
        // The command of a server that was killed may still be running, and holds this lock until it ends.
        std::vector<std::string> words{"flock", "--close", repository_->store().directory() / "release", "env"};
        if (confinement != nullptr) {
            for (const std::string& name : private_variables(secrets_->values)) {
                if (std::ranges::count(settings_->kept_variables, name) == 0) {
                    words.insert(words.end(), {"-u", name});
                }
            }
            std::ranges::copy(confinement->arguments(), std::back_inserter(words));
        }
        words.insert(words.end(), {"sh", "-c", settings_->run});
        return {
            std::move(words),
            work,
            {"FT_REPOSITORY=" + settings_->repository, fmt::format("FT_RELEASE={}", release_.id),
             "FT_COMMIT=" + release_.commit.hex(), fmt::format("FT_ROLLBACK={}", release_.restores > 0 ? "1" : "")}};
    }

    WatchedRun run_in(const fs::path& directory) const {
        const fs::path work = directory / "work";
        std::optional<Confinement> confinement;
        if (settings_->is_sandboxed) {
            confine(confinement.emplace(directory), work);
            if (const auto complaint = confinement->why_unusable()) {
                throw Fault(
                    fmt::format("no sandbox works here ({}); the operator must install bubblewrap and allow "
                                "user namespaces, or set sandbox = false in the [[release]]",
                                *complaint));
            }
        }
        return run_watched(command_in(work, confinement ? &*confinement : nullptr), {}, settings_->timeout,
                           [this] { return must_stop(); });
    }

    /// Leaves in the release's summary why it has failed.
    WatchedRun try_once() {
        const ScratchDirectory scratch(repository_->scratch());
        WatchedRun watched{.exit_code = 1};
        try {
            unpack(scratch.path());
            watched = run_in(scratch.path());
            release_.summary = watched.succeeded() ? "" : "its command " + watched.summary(settings_->timeout);
        } catch (const Fault& fault) {
            release_.summary = fmt::format("it could not be started: {}", fault.what());
            watched.log = fmt::format("It could not be started: {}\n", fault.what());
            log_error("a release could not be started",
                      {{"repository", settings_->repository}, {"cause", fault.what()}});
        }
        const std::string name = release_log_name(*repository_, release_.id);
        const std::string earlier = read_file(repository_->evidence().path_of(name)).value_or("");
        NewFile(scratch.path() / "log", 0600)
            .write(fmt::format("{}--- try {}\n{}", earlier, release_.tries, mask_secrets(watched.log)));
        repository_->evidence().put(scratch.path() / "log", name);
        return watched;
    }

    Repository* repository_;
    const ReleaseSettings* settings_;
    const ServerSecrets* secrets_;
    Release release_;
    std::uint64_t term_;
};

void release_what_waits(Catalog& catalog, const ReleaseSettings& settings, const ServerSecrets& secrets,
                        std::atomic<int>& working) {
    const std::uint64_t term = catalog.database().term();
    for (const RepositoryPtr& repository : term != 0 ? catalog.all() : std::vector<RepositoryPtr>{}) {
        const Head head = repository->settings().name == settings.repository ? repository->head() : Head{};
        if (head.releases_ended < head.releases && !repository->stalled() && !catalog.is_server_stopping()) {
            ++working;
            const OnExit done([&] { --working; });
            repository->attempt("a release could not be made", [&] {
                const Release next = find_release(repository->ledger(), head.releases_ended + 1).value();
                ReleaseJob(*repository, settings, secrets, next, term).carry_out();
            });
        }
    }
}

}  // namespace

std::string release_log_name(const Repository& repository, std::uint64_t release) {
    return fmt::format("{}-release-{}", repository.settings().id, release);
}

Releaser::Releaser(Catalog& catalog, std::span<const ReleaseSettings> commands, ServerSecrets secrets)
    : secrets_(std::move(secrets)) {
    for (const ReleaseSettings& settings : commands) {
        tickers_.emplace_back("release", release_poll_pause, [this, &catalog, &settings] {
            release_what_waits(catalog, settings, secrets_, working_);
        });
    }
}

}  // namespace ft
