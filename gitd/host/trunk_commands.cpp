#include "gitd/host/trunk_commands.hpp"

#include "gitd/host/writer_queue.hpp"
#include "lanes/land/protected_branches.hpp"
#include "lanes/upstream/rewrite.hpp"

namespace ft {
namespace {

/// The new head is published before anyone is told.
Result<void> set_trunk(Repository& repository, Writer& writer, TrunkReset reset, const Objects& objects) {
    auto set = writer.set_trunk(std::move(reset), objects);
    repository.writer_queue().publish();
    return set;
}

/// For a `tip` whose objects the repository has.
TrunkReset reset_to(const Oid& tip, const Repository& repository, const BranchHead& head) {
    return {.tip = tip,
            .moves = {{{repository.context().ref_of(head.branch), head.tip, tip}, {}, {}}},
            .branch = head.branch};
}

Result<void> accept_rewrite(Repository& repository, Writer& writer, const LoadedBranch& loaded, const Oid& tip,
                            const std::string& by) {
    if (loaded.head.is_trunk() && repository.store().trunk_moved()) {
        return fail(ErrorKind::conflict, "trunk was moved on disk, and only the upstream's counts",
                    fmt::format("move it back to {} with git update-ref", writer.head().tip.hex()));
    }
    if (const auto rewritten = loaded.branch.upstream.outbox().state().value_or(UpstreamState{}).rewritten;
        !tip || rewritten != tip) {
        return fail(ErrorKind::conflict,
                    rewritten ? describe_rewrite(*rewritten).message : "the upstream's trunk has not been rewritten",
                    "look at it, and accept exactly the tip that the status has under halted");
    }
    TrunkReset reset = reset_to(tip, repository, loaded.head);
    reset.by = by;
    reset.also = [&by](Cycle& cycle, Branch& branch) {
        branch.upstream.accept_rewrite(cycle, by);
        return Result<void>{};
    };
    return set_trunk(repository, writer, std::move(reset), repository.store());
}

Result<void> accept_tip(Repository& repository, Writer& writer, const Oid& tip) {
    if (repository.is_replicated()) {
        return fail(ErrorKind::conflict,
                    "a trunk that was moved on one node's disk is unknown to the rest of the cluster",
                    "move it back there with git update-ref, or give that node a new directory");
    }
    GitStore& store = repository.store();
    const auto moved = store.trunk_moved();
    if (moved != tip) {
        return fail(
            ErrorKind::conflict,
            moved ? fmt::format("trunk on disk is at {}", moved->hex()) : "trunk on disk is where the server left it",
            "look at it, and accept exactly the tip that is there");
    }
    store.disk().reload();
    if (store.type_of(tip) != ObjectType::commit ||
        run(store.git({"rev-list", "--objects", "--quiet", tip.hex()})).exit_code != 0) {
        return fail(ErrorKind::conflict, "that tip is not a commit whose history is whole",
                    "move trunk back on disk with git update-ref");
    }
    return set_trunk(repository, writer, reset_to(tip, repository, writer.head()), store);
}

void take_upstream_report(Repository& repository, Writer& writer, UpstreamReport report) {
    // An upstream that was empty has got its first history.
    if (const Oid tip = report.tip.value_or(Oid{});
        tip && !writer.head().tip && writer.trunk().upstream.outbox().state()) {
        const auto set = set_trunk(repository, writer, reset_to(tip, repository, writer.head()), repository.store());
        report.problem = set ? report.problem : set.error();
    }
    const LoadedBranch* loaded = writer.branch(writer.repository().upstream_operation.last.branch);
    const LoadedBranch& own = loaded != nullptr ? *loaded : *writer.branch({});
    const Outbox& outbox = own.branch.upstream.outbox();
    const auto is_known = [&](const std::optional<Error>& known) {
        return known && known->message == report.problem->message;
    };
    // A push that lost a race has no problem.
    const bool has_moved = report.tip && report.tip != own.head.tip;
    if (report.problem && !has_moved && !is_known(outbox.problem()) && !is_known(outbox.follow_problem())) {
        log_warning("trouble with the upstream", {{"repository", repository.settings().name},
                                                  {"cause", report.problem->message},
                                                  {"hint", report.problem->hint}});
    }
    writer.on_upstream_operation_ended(std::move(report));
}

}  // namespace

void edit_refs(Repository& repository, std::move_only_function<void(const CommitRefs&)> edit) {
    repository.writer_queue().post([&repository, edit = std::move(edit)](Writer& writer) mutable {
        edit([&](RefEdit chosen, const Oid& trunk, const Objects& objects) {
            if (trunk) {
                return set_trunk(repository, writer, {trunk, std::move(chosen.moves), chosen.by}, objects);
            }
            const auto committed = chosen.moves.empty() ? Result<void>{} : writer.edit_refs({std::move(chosen)});
            repository.writer_queue().publish();
            return committed;
        });
    });
}

Result<void> accept_moved_trunk(Repository& repository, const std::string& branch, const Oid& tip,
                                const std::string& by) {
    return repository.writer_queue().ask([&](Writer& writer) -> Result<void> {
        const LoadedBranch* loaded = writer.branch(branch);
        if (loaded == nullptr) {
            return no_such_branch(branch);
        }
        return repository.upstream() || !branch.empty() ? accept_rewrite(repository, writer, *loaded, tip, by)
                                                        : accept_tip(repository, writer, tip);
    });
}

Result<void> set_upstream(Repository& repository, const std::optional<UpstreamSettings>& settings) {
    return repository.writer_queue().commit(
        [&](Cycle& cycle, Branch& branch) { return branch.upstream.set_upstream(cycle, settings); });
}

void fetch_upstream_soon(Repository& repository, const std::string& branch) {
    repository.writer_queue().start([](Cycle& /*cycle*/, Branch& own) { own.upstream.fetch_soon(); },
                                    WriterQueue::on(branch));
}

void report_upstream_result(Repository& repository, std::uint64_t term, UpstreamReport report) {
    repository.writer_queue().post([&repository, term, told = std::move(report)](Writer& writer) mutable {
        // Another leader may have been to the upstream since.
        term == repository.writer_queue().term() ? take_upstream_report(repository, writer, std::move(told))
                                                 : writer.on_upstream_operation_ended(std::nullopt);
    });
}

Result<void> follow_main(Repository& repository, const Oid& main) {
    return repository.writer_queue().commit(
        [&](Cycle& cycle, Branch& branch) { return branch.upstream.follow_main(cycle, main); });
}

Result<void> note_for_upstream(Repository& repository, const std::function<void(IntentEditor&)>& edit) {
    return repository.writer_queue().edit_intents([&](IntentEditor& intents) {
        edit(intents);
        return Result<void>{};
    });
}

}  // namespace ft
