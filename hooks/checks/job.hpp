#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "ft/check.hpp"

/// What passes between the server and whatever runs a check, be that the server itself or a runner elsewhere.
namespace ft {

/// The files in a job's directory. `tree` and `setup` go into the sandbox, and the others come out.
namespace job_file {
inline constexpr const char* tree = "tree.tar";
inline constexpr const char* setup = "setup.tar";
inline constexpr const char* log = "log";
inline constexpr const char* kept = "kept.tar";
}  // namespace job_file

/// What a job finds in the sandbox's /tmp, beside the tree.
namespace given_file {
inline constexpr const char* changed = ".fasttrunk/changed";
inline constexpr const char* affected = ".fasttrunk/affected";
inline constexpr const char* serve = ".fasttrunk/serve";  ///< The command that starts the app.
inline constexpr const char* helper = ".fasttrunk/gitd-app";
}  // namespace given_file

struct Job {
    std::string title;      ///< For a log.
    Check check;            ///< With its timeout within the server's limit.
    std::string setup_key;  ///< Names all that its set-up depends on.
    bool setup_network = false;
    std::uint64_t memory_bytes_max = 0;
    std::uint64_t processes_max = 0;
    std::uint64_t disk_bytes_max = 0;
    std::uint64_t log_bytes_max = 0;
    std::uint64_t kept_bytes_max = 0;
    std::vector<std::string> makes;  ///< For a generator, its `paths`. What it makes of them is its kept files.

    [[nodiscard]] bool is_generator() const { return !makes.empty(); }
    static auto fields(auto& self) {
        return std::tie(self.title, self.check, self.setup_key, self.setup_network, self.memory_bytes_max,
                        self.processes_max, self.disk_bytes_max, self.log_bytes_max, self.kept_bytes_max, self.makes);
    }
};

/// A job as a runner is given it.
struct Lease {
    std::string id;
    std::uint64_t silence_seconds_max = 0;
    Job job;

    static auto fields(auto& self) { return std::tie(self.id, self.silence_seconds_max, self.job); }
};

/// How a job's command ended.
struct Execution {
    enum class Ending { not_started, exited, timed_out, out_of_memory, too_much_log, too_much_kept, abandoned };

    Ending ending = Ending::not_started;
    int exit_code = 0;
    std::uint64_t ms = 0;
    bool in_setup = false;
    std::string problem;  ///< Why it did not start, and how to mend that.

    [[nodiscard]] bool succeeded() const { return ending == Ending::exited && exit_code == 0; }
    static auto fields(auto& self) {
        return std::tie(self.ending, self.exit_code, self.ms, self.in_setup, self.problem);
    }
};

}  // namespace ft
