#include "gitd/upstream/operations.hpp"

#include "gitd/host/trunk_commands.hpp"
#include "gitd/os/crash_point.hpp"
#include "gitd/upstream/host_faults.hpp"
#include "lanes/upstream/bring_back.hpp"
#include "lanes/upstream/pull_state.hpp"
#include "notes/check_note.hpp"

namespace ft {
namespace {

using PushResult = UpstreamReport::PushResult;
using Kind = UpstreamOperation::Kind;

constexpr int locked_tries_max = 3;

/// One operation, from its first connection to its report.
class Visit {
public:
    Visit(const UpstreamClient& client, const RepositoryPtr& repository, const UpstreamOperation& operation)
        : client_(&client), repository_(repository), operation_(&operation) {}

    void make() {
        if (operation_->kind == Kind::fetch) {
            fetch_tip();
        } else if (operation_->kind == Kind::bring_back) {
            push_merge_of_main();
        } else {
            push_refs();
        }
    }

    UpstreamReport report;
    std::optional<std::vector<NamedId>> listed;

private:
    /// The server makes its own branch there, and a protected branch that the upstream has never had.
    [[nodiscard]] bool may_create() const {
        const auto mirrored = repository_->ledger().get_or_default<MirroredRef>(Table::mirrored_refs, operation_->ref);
        return operation_->branch.empty() ? operation_->ref.starts_with(own_upstream_refs_prefix)
                                          : mirrored.url != operation_->url || !mirrored.agreed;
    }

    [[nodiscard]] RemoteCall call(RemoteCall::Kind kind, std::vector<PushedRef> refs = {}) const {
        return {kind, operation_->url, operation_->ref, operation_->trunk, std::move(refs), may_create()};
    }

    void take_refs(const RemoteResult& result) {
        const Oid tip = result.find(operation_->ref);
        // A branch that is yet to be made there counts as being where it is here, once it is anywhere.
        if (tip || !may_create() || operation_->trunk) {
            report.tip = tip || !may_create() ? tip : operation_->trunk;
        }
        std::ranges::copy_if(result.refs, std::back_inserter(report.followers), [](const NamedId& ref) {
            return ref.name.starts_with(notes_ref) || ref.name == certified_ref;
        });
    }

    void fetch_tip() {
        auto fetched = client_->fetch(repository_, call(RemoteCall::Kind::fetch_trunk));
        if (!fetched) {
            report.problem = report.problem.value_or(fetched.error());
            return;
        }
        take_refs(*fetched);
        listed = std::move(fetched->refs);
    }

    /// Tries again while another push holds the ref's lock, which is no refusal.
    [[nodiscard]] RemoteResult push_patiently(const std::vector<PushedRef>& refs,
                                              std::span<const NewObject> objects) const {
        for (int tries = 1;; ++tries) {
            RemoteResult result = client_->push(*repository_, call(RemoteCall::Kind::push, refs), objects);
            if (result.push_result != PushResult::not_sent || !is_lock_failure(result.said) ||
                tries == locked_tries_max) {
                return result;
            }
        }
    }

    void push_refs() {
        const bool lands = operation_->kind == Kind::push_cycle;
        if (lands) {
            crash_point("upstream-prepared");
        }
        // If this throws, nobody can say how far it got.
        report.push_result = PushResult::unknown;
        RemoteResult result = push_patiently(operation_->refs, operation_->objects);
        report.push_result = result.push_result;
        report.problem = problem_in(result);
        if (lands && result.push_result == PushResult::taken) {
            crash_point("upstream-pushed");
        }
        if (result.push_result == PushResult::taken && !report.problem) {
            for (const PushedRef& pushed : operation_->refs) {
                std::erase_if(result.refs, [&](const NamedId& ref) { return ref.name == pushed.name; });
                result.refs.push_back({pushed.name, pushed.to});
            }
            take_refs(result);
        } else if (result.push_result != PushResult::not_sent || !report.problem ||
                   result.problem == RemoteResult::Problem::host_fault) {
            // A host that reports a fault may have moved the ref all the same.
            fetch_tip();
        }
    }

    /// Trunk holds still meanwhile, and then adopts the merge like any commit that it finds there.
    void push_merge_of_main() {
        const Ledger ledger = repository_->ledger();
        if (ledger.head.tip == operation_->trunk && pull_state(ledger).brought != operation_->main) {
            const MadeCommit merge = bring_back(operation_->main, ledger, repository_->context());
            report.problem = problem_in(push_patiently({{operation_->ref, merge.id}}, merge.objects));
            crash_point("upstream-brought-back");
        }
        fetch_tip();
    }

    const UpstreamClient* client_;
    RepositoryPtr repository_;
    const UpstreamOperation* operation_;
};

}  // namespace

std::optional<std::vector<NamedId>> carry_out(const UpstreamClient& client, const RepositoryPtr& repository,
                                              const UpstreamOperation& operation, std::uint64_t term) {
    if (repository->closed()) {
        return std::nullopt;
    }
    Visit visit(client, repository, operation);
    if (term == repository->term() && !repository->attempt("a visit to the upstream failed", [&] { visit.make(); })) {
        visit.report.problem = {ErrorKind::internal, "the server failed while it was visiting the upstream",
                                "the operator will find the cause in the server's log"};
    }
    report_upstream_result(*repository, term, std::move(visit.report));
    return operation.kind == Kind::fetch && operation.branch.empty() && operation.trunk ? std::move(visit.listed)
                                                                                        : std::nullopt;
}

}  // namespace ft
