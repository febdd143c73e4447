#pragma once

#include <cstdint>

namespace ft {

inline constexpr std::uint64_t kibibyte = 1024;
inline constexpr std::uint64_t mebibyte = 1024 * kibibyte;
inline constexpr std::uint64_t gibibyte = 1024 * mebibyte;

/// The bounds that an operator can set. docs/reference/limits.md lists them; each is above what real projects bring.
struct Limits {
    // The Linux kernel's whole history is a pack of about 3 GiB with 11 million objects.
    std::uint64_t pack_bytes_max = 16 * gibibyte;
    std::uint64_t pack_objects_max = 50'000'000;
    // Bounds the work that a small pack of highly compressed data or deltas can cause.
    std::uint64_t inflated_bytes_max = 512 * gibibyte;
    // An object is held in memory whole when it lands or is merged.
    std::uint64_t object_bytes_max = 512 * mebibyte;
    // Git itself writes no longer chain.
    std::uint64_t delta_depth_max = 4095;
    std::uint64_t tree_depth_max = 512;
    std::uint64_t push_refs_max = 200'000;
    // The most that GitHub takes on any plan. An LFS object is never held in memory.
    std::uint64_t lfs_object_bytes_max = 5 * gibibyte;

    // A proposal waits in memory and is journaled as one record.
    std::uint64_t proposal_bytes_max = gibibyte;
    std::uint64_t proposal_commits_max = 2'000;
    std::uint64_t proposal_paths_max = 200'000;
    std::uint64_t proposal_reads_max = 20'000;
    // Bounds the time that the first proposal of a cycle waits for the last.
    std::uint64_t cycle_proposals_max = 200;
    // Counts the proposals that are queued or held in one repository.
    std::uint64_t queue_depth_max = 20'000;
    std::uint64_t user_queue_depth_max = 2'000;
    std::uint64_t user_pushes_per_second_max = 20'000;
    // The intents of one repository that have neither landed nor been withdrawn are all in memory.
    std::uint64_t live_intents_max = 250'000;

    std::uint64_t header_bytes_max = 32 * kibibyte;
    // Bodies that are read whole: API calls, fetch negotiation, and a push's commands and options.
    std::uint64_t request_bytes_max = 32 * mebibyte;
    std::uint64_t connections_max = 8'192;
    std::uint64_t idle_seconds_max = 120;
    // Each clone runs a git process. Further clones wait.
    std::uint64_t clones_running_max = 32;
    // Writes stop while there is still room to finish those that were acknowledged.
    std::uint64_t disk_free_bytes_min = 128 * mebibyte;

    // A longer diff goes to a person. This much fits the context of a small local model.
    std::uint64_t review_diff_bytes_max = 100 * kibibyte;
    // Each model call has a thread. Further calls wait.
    std::uint64_t model_calls_running_max = 32;
    // The budgets of model review. A day is one of UTC, and a user's budget covers all repositories.
    std::uint64_t intent_tokens_max = 1'000'000;
    std::uint64_t user_tokens_per_day_max = 5'000'000;
    std::uint64_t repository_tokens_per_day_max = 20'000'000;

    // Runs on the server itself. More wait their turn, or go to a runner.
    std::uint64_t checks_running_max = 4;
    // These bound one run, wherever it is made. The policy sets the time below this.
    std::uint64_t check_seconds_max = 14'400;
    std::uint64_t check_memory_bytes_max = 4 * gibibyte;
    std::uint64_t check_processes_max = 1'024;
    std::uint64_t check_disk_bytes_max = 4 * gibibyte;
    std::uint64_t check_log_bytes_max = 16 * mebibyte;
    std::uint64_t check_files_bytes_max = 64 * mebibyte;
    // Past these, the oldest evidence and cached set-ups are deleted first.
    std::uint64_t evidence_bytes_max = 2 * gibibyte;
    std::uint64_t setup_cache_bytes_max = 8 * gibibyte;
    // The run of a runner that is silent for this long is handed on.
    std::uint64_t runner_silence_seconds_max = 30;
    // Each preview has a check's bounds, but for the time.
    std::uint64_t previews_running_max = 4;
    std::uint64_t preview_idle_seconds_max = 600;

    std::uint64_t upstream_silence_seconds_max = 60;
    /// How long a push that got no answer may still be running on the upstream.
    std::uint64_t upstream_doubt_seconds_max = 600;

    /// Past this, a cluster's leader stores a snapshot and trims the journal.
    std::uint64_t journal_bytes_max = 256 * mebibyte;
};

}  // namespace ft
