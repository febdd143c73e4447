#pragma once

#include "gitd/host/repository.hpp"
#include "lanes/work/intent_editor.hpp"

/// Commands that move refs other than by a landing, and those for an upstream. Each blocks for the writer, unless it
/// says otherwise.
namespace ft {

/// Commits `edit` as one record. `trunk` is the new tip if it includes trunk's first history, and otherwise none.
/// `objects` has all that it reaches.
using CommitRefs = std::function<Result<void>(RefEdit edit, const Oid& trunk, const Objects& objects)>;

/// Runs `edit` on the writer's thread between two cycles, when nothing else can move a ref. Does not wait.
void edit_refs(Repository& repository, std::move_only_function<void(const CommitRefs&)> edit);

/// An admin accepts `tip`, to which trunk was moved on disk, or rewritten on the upstream.
[[nodiscard]] Result<void> accept_moved_trunk(Repository& repository, const std::string& branch, const Oid& tip,
                                              const std::string& by);

/// `settings` of none makes this server the source of truth.
[[nodiscard]] Result<void> set_upstream(Repository& repository, const std::optional<UpstreamSettings>& settings);
/// `fetch_upstream_soon` and `report_upstream_result` do not wait. A report from an earlier `term` only ends its
/// operation.
void fetch_upstream_soon(Repository& repository, const std::string& branch = {});
void report_upstream_result(Repository& repository, std::uint64_t term, UpstreamReport report);

/// For pull-request mode: has trunk take in `main`, the tip of the upstream's own trunk.
[[nodiscard]] Result<void> follow_main(Repository& repository, const Oid& main);

/// Runs `edit` in a cycle of trunk, for what is kept of pull requests and clashes.
[[nodiscard]] Result<void> note_for_upstream(Repository& repository, const std::function<void(IntentEditor&)>& edit);

}  // namespace ft
