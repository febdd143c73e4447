#include "gitd/checks/sandbox.hpp"

#include <fstream>
#include <thread>

#include <fmt/core.h>
#include <unistd.h>

#include "gitd/checks/memory_use.hpp"
#include "gitd/os/process.hpp"
#include "hooks/checks/archive.hpp"
#include "hooks/checks/made_files.hpp"

namespace ft {
namespace {

using namespace std::chrono_literals;
using Ending = Execution::Ending;
using Words = std::vector<std::string>;

constexpr auto watch_every = 100ms;
constexpr const char* nobody = "65534";
constexpr std::uint64_t shared_memory_bytes_max = 1 << 30;
constexpr std::size_t complaint_bytes_max = 500;

// The rest of /etc may hold the server's secrets. Each stands for the names that start with it.
constexpr auto settings_needed = std::to_array<std::string_view>(
    {"alternatives", "chromium", "fonts", "hosts", "java-", "ld.so.", "localtime", "maven", "mime.types",
     "nsswitch.conf", "os-release", "perl", "php", "protocols", "python", "services"});

// Runs inside the sandbox. Its first byte on standard output says that the sandbox has started, and the rest is the
// archive. The command's own output goes to standard error. A report that the tree brought along must not pass for a
// new one. Java and ssh take the home directory from /etc/passwd and not from $HOME, so the sandbox has accounts of its
// own.
constexpr const char* wrapper_script = R"sh(printf .
ulimit -u "$1" -c 0 && echo 1000 >/proc/self/oom_score_adj || exit
IFS=$'\n'; shopt -s globstar nullglob
printf '%s\n' root:x:0:0:root:/root:/bin/sh nobody:x:65534:65534:nobody:/tmp/home:/bin/sh >/tmp/.passwd || exit
printf '%s\n' root:x:0: nogroup:x:65534: >/tmp/.group || exit
mkdir /tmp/work /tmp/home && tar -xif - -C /tmp --no-same-owner --warning=none && cd /tmp/work && rm -rf -- $4 || exit
nice env PATH="$FT_TOOLS/bin:$PATH" sh -c "$2" >&2 </dev/null
status=$?
kill -KILL -1 2>/dev/null
if [ "$3" = everything ]; then
    tar -c -C /tmp work home || exit
    exit $status
elif [ "$3" = work ]; then
    [ $status != 0 ] || tar -c --hard-dereference -C /tmp work || exit
    exit $status
fi
cd /tmp/work && links=$(mktemp -d) && ln -s /tmp/work "$links/report" && ln -s /tmp/work "$links/file" || exit
for name in $4; do [ -e "$name" ] && printf 'report/%s\0' "$name"; done >"$links/names"
for name in $5; do [ -e "$name" ] && printf 'file/%s\0' "$name"; done >>"$links/names"
tar -c -C "$links" --dereference --hard-dereference --null -T "$links/names" || exit
exit $status)sh";

/// `work` is the tree's directory, and `everything` also the home directory.
enum class Keeps { named_files, work, everything };
constexpr std::array<const char*, 3> keeps_names{"named", "work", "everything"};

/// One command under bubblewrap: a user of no rights, no network, and nothing to write but memory.
struct SandboxedCommand {
    const Job* job;
    std::string command;
    bool has_network = false;
    std::vector<fs::path> inputs;  ///< Archives, unpacked in order.
    Keeps keeps = Keeps::named_files;
    fs::path output;  ///< Gets an archive of what it keeps.
    NewFile* log;
    int channel = -1;
};

void add(Words& words, std::initializer_list<std::string> more) {
    words.insert(words.end(), more);
}

std::string lines_of(const Words& patterns) {
    std::string lines;
    std::ranges::for_each(
        patterns, [&](const std::string& pattern) { lines.append(pattern, pattern.starts_with('/') ? 1 : 0) += '\n'; });
    return lines;
}

void add_system(Words& words, bool has_network) {
    for (const char* top : {"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64"}) {
        fs::is_symlink(top) ? add(words, {"--symlink", fs::read_symlink(top), top})
                            : add(words, {"--ro-bind-try", top, top});
    }
    for (const fs::directory_entry& entry : fs::directory_iterator("/etc")) {
        const std::string name = entry.path().filename();
        const bool is_needed =
            std::ranges::any_of(settings_needed, [&](std::string_view start) { return name.starts_with(start); });
        if (is_needed || (has_network && name == "resolv.conf")) {
            add(words, {"--ro-bind-try", entry.path(), entry.path()});
        }
    }
    add(words, {"--symlink", "/tmp/.passwd", "/etc/passwd", "--symlink", "/tmp/.group", "/etc/group"});
    for (const char* path : {"/etc/ssl/certs", "/etc/ssl/openssl.cnf", "/etc/pki/ca-trust", "/etc/pki/tls/certs",
                             "/var/cache/fontconfig"}) {
        add(words, {"--ro-bind-try", path, path});
    }
}

void add_mounts(Words& words, const SandboxSettings& settings) {
    std::vector<fs::path> shown{"/usr"};
    for (const fs::path& mount : settings.mounts) {
        add(words, {"--ro-bind", mount, mount});
        shown.push_back(mount);
    }
    std::vector<fs::path> hidden = settings.hidden;
    hidden.emplace_back("/usr/local/etc");
    for (const fs::path& secret : hidden) {
        for (const fs::path& mount : shown) {
            const fs::path within = fs::weakly_canonical(secret).lexically_relative(fs::weakly_canonical(mount));
            const fs::path inside = (mount / within).lexically_normal();
            if (within.empty() || *within.begin() == ".." || !fs::exists(secret)) {
                continue;
            }
            fs::is_directory(secret) ? add(words, {"--tmpfs", inside, "--remount-ro", inside})
                                     : add(words, {"--ro-bind", "/dev/null", inside});
        }
    }
}

void add_variables(Words& words, const SandboxSettings& settings, bool has_network) {
    constexpr const char* authorities = "/etc/ssl/certs/ca-certificates.crt";
    add(words, {"--setenv", "LANG", "C.UTF-8", "--setenv", "CI", "true", "--setenv", "FT_TOOLS", "/tmp/home/tools"});
    // Installers bring their own lists of authorities, which lack those that the machine's owner has added.
    for (const char* name : {"NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "PIP_CERT"}) {
        if (has_network && fs::exists(authorities)) {
            add(words, {"--setenv", name, authorities});
        }
    }
    for (const std::string& variable : settings.variables) {
        const auto [name, value] = cut(variable, '=');
        add(words, {"--setenv", std::string(name), std::string(value)});
    }
}

Command command_for(const SandboxedCommand& sandboxed, const SandboxSettings& settings) {
    const Job& job = *sandboxed.job;
    const char* own_path = std::getenv("PATH");
    // Bubblewrap's own environment can be read from inside.
    Words words{"env", "-i", fmt::format("PATH={}", own_path != nullptr ? own_path : settings.path)};
    if (::geteuid() == 0) {
        add(words, {"setpriv", "--reuid", nobody, "--regid", nobody, "--clear-groups"});
    }
    add(words, {"bwrap", "--unshare-all", "--unshare-user", "--disable-userns", "--uid", nobody, "--gid", nobody});
    add(words, {"--hostname", "localhost", "--die-with-parent", "--new-session", "--proc", "/proc", "--dev", "/dev"});
    add(words,
        {"--size", std::to_string(std::min(job.disk_bytes_max, shared_memory_bytes_max)), "--tmpfs", "/dev/shm"});
    add(words, {"--size", std::to_string(job.disk_bytes_max), "--tmpfs", "/tmp"});
    if (sandboxed.has_network) {
        words.emplace_back("--share-net");
    }
    add_system(words, sandboxed.has_network);
    add_mounts(words, settings);
    add(words, {"--remount-ro", "/dev", "--remount-ro", "/"});
    add(words, {"--clearenv", "--setenv", "PATH", settings.path, "--setenv", "HOME", "/tmp/home"});
    add_variables(words, settings, sandboxed.has_network);
    if (job.check.serve.empty()) {
        add(words, {"--setenv", "FT_CHANGED", fmt::format("/tmp/{}", given_file::changed)});
        add(words, {"--setenv", "FT_AFFECTED", fmt::format("/tmp/{}", given_file::affected)});
    }
    add(words, {"/bin/bash", "-c", wrapper_script, "check", std::to_string(job.processes_max), sandboxed.command});
    add(words, {keeps_names.at(static_cast<std::size_t>(sandboxed.keeps)),
                sandboxed.keeps == Keeps::named_files ? lines_of(job.check.reports) : "", lines_of(job.check.keep)});
    return {
        .arguments = std::move(words), .directory = "/", .silence = watch_every, .extra_descriptor = sandboxed.channel};
}

void feed(const Descriptor& pipe, const std::vector<fs::path>& inputs) {
    std::string buffer(1 << 18, '\0');
    for (const fs::path& input : inputs) {
        std::ifstream file(input, std::ios::binary);
        while (file.read(buffer.data(), std::ssize(buffer)).gcount() > 0) {
            if (!pipe.write_all({buffer.data(), static_cast<std::size_t>(file.gcount())})) {
                return;
            }
        }
    }
}

std::string advice_on(std::string_view complaint) {
    const char* advice = complaint.contains("No such file") && !complaint.starts_with("bwrap:")
                             ? "install bubblewrap 0.8 or later, and util-linux"
                         : complaint.contains("Unknown option") ? "install bubblewrap 0.8 or later"
                         : complaint.contains("source path")
                             ? "correct the mounts, which the user nobody must be able to read"
                             : "let this user make user namespaces, which a container, AppArmor or "
                               "the setting user.max_user_namespaces may forbid";
    return fmt::format("no sandbox works here ({}); {}, or use a runner elsewhere", trim(complaint), advice);
}

/// Follows a running command, and says when it has to end.
class RunMonitor {
public:
    RunMonitor(const SandboxedCommand& sandboxed, pid_t process, const std::function<bool()>& abandon)
        : sandboxed_(&sandboxed), process_(process), abandon_(&abandon), output_(sandboxed.output, 0600) {}

    bool take_output(std::string_view piece) {
        piece.remove_prefix(!piece.empty() && !std::exchange(has_started_, true) ? 1 : 0);
        const Job& job = *sandboxed_->job;
        output_bytes_ += piece.size();
        if (output_bytes_ > (sandboxed_->keeps == Keeps::named_files ? job.kept_bytes_max : job.disk_bytes_max)) {
            return end(Ending::too_much_kept);
        }
        output_.write(piece);
        return goes_on();
    }

    bool take_log(std::string_view piece) {
        const std::uint64_t room = sandboxed_->job->log_bytes_max - log_bytes_;
        sandboxed_->log->write(piece.substr(0, room));
        log_bytes_ += std::min(piece.size(), room);
        complaint_ += piece.substr(0, complaint_bytes_max - complaint_.size());
        return piece.size() > room ? end(Ending::too_much_log) : goes_on();
    }

    [[nodiscard]] Execution result(int exit_code) const {
        if (!has_started_ && ending_ == Ending::exited) {
            return {.problem = advice_on(complaint_)};
        }
        return {ending_, exit_code, static_cast<std::uint64_t>((std::chrono::steady_clock::now() - start_) / 1ms)};
    }

private:
    bool end(Ending ending) {
        ending_ = ending;
        return false;
    }

    bool goes_on() {
        const auto now = std::chrono::steady_clock::now();
        if (now - looked_ < watch_every) {
            return true;
        }
        looked_ = now;
        return (*abandon_)()                                                                  ? end(Ending::abandoned)
               : now - start_ >= std::chrono::seconds(sandboxed_->job->check.timeout_seconds) ? end(Ending::timed_out)
               : memory_below(process_) > sandboxed_->job->memory_bytes_max ? end(Ending::out_of_memory)
                                                                            : true;
    }

    const SandboxedCommand* sandboxed_;
    pid_t process_;
    const std::function<bool()>* abandon_;
    NewFile output_;
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
    std::chrono::steady_clock::time_point looked_ = start_;
    Ending ending_ = Ending::exited;
    bool has_started_ = false;
    std::uint64_t output_bytes_ = 0;
    std::uint64_t log_bytes_ = 0;
    std::string complaint_;
};

/// Parks the thread until the command ends, passes a limit, or `abandon` says so. None of its processes lives on.
Execution run_sandboxed(const SandboxedCommand& sandboxed, const SandboxSettings& settings,
                        const std::function<bool()>& abandon) {
    // Declared first, so that the thread is joined after the child has gone, which ends any write that it waits in.
    std::jthread feeder;
    Child child(command_for(sandboxed, settings));
    feeder = std::jthread([pipe = child.take_input(), &sandboxed]() mutable {
        feed(pipe, sandboxed.inputs);
        pipe.close();
    });
    RunMonitor monitor(sandboxed, child.id(), abandon);
    return monitor.result(child.communicate(
        {}, [&](std::string_view piece) { return monitor.take_output(piece); },
        [&](std::string_view piece) { return monitor.take_log(piece); }));
}

/// The whole directory comes out of the sandbox, because only the policy's own patterns can tell what to keep of it.
Execution run_generator(SandboxedCommand command, const fs::path& directory, const SandboxSettings& settings,
                        const std::function<bool()>& abandon) {
    const fs::path kept = std::exchange(command.output, directory / "work.tar");
    command.keeps = Keeps::work;
    Execution execution = run_sandboxed(command, settings, abandon);
    const auto packed = execution.succeeded()
                            ? pack_made_files(*command.job, directory / job_file::tree, command.output, kept)
                            : Result<void>{};
    if (!packed) {
        execution.ending = packed.error().kind == ErrorKind::too_large ? Ending::too_much_kept : Ending::not_started;
        execution.problem = packed.error().message;
    }
    return execution;
}

}  // namespace

Execution execute(const Job& job, const fs::path& directory, const SandboxSettings& settings, const FileCache& cache,
                  const std::function<bool()>& abandon, const Descriptor& channel) {
    NewFile log(directory / job_file::log, 0600);
    std::vector<fs::path> inputs{directory / job_file::tree};
    if (!job.check.serve.empty()) {
        const fs::path helper = own_program().parent_path() / fs::path(given_file::helper).filename();
        const auto program = read_file(helper);
        if (!program) {
            return {.problem = helper.string() + " is missing; install it beside gitd"};
        }
        append_archive(inputs.emplace_back(directory / "helper.tar"), {{given_file::helper, *program}});
    }
    if (!job.check.setup.empty()) {
        const fs::path setup_input = directory / job_file::setup;
        const fs::path made = directory / "made.tar";
        if (!cache.take(job.setup_key, made)) {
            const SandboxedCommand command{
                &job, job.check.setup, job.setup_network, {setup_input}, Keeps::everything, made, &log};
            Execution setup = run_sandboxed(command, settings, abandon);
            setup.in_setup = true;
            if (!setup.succeeded()) {
                return setup;
            }
            // A power cut must not leave half of it to be taken for the whole.
            sync_path(made);
            cache.put(made, job.setup_key);
        }
        // The tree comes last, so that the set-up cannot change a file of it.
        inputs.insert(inputs.begin(), made);
    }
    const SandboxedCommand command{
        &job, job.check.command(), false, inputs, Keeps::named_files, directory / job_file::kept, &log, channel.get()};
    return job.is_generator() ? run_generator(command, directory, settings, abandon)
                              : run_sandboxed(command, settings, abandon);
}

}  // namespace ft
