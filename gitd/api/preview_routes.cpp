#include "gitd/api/call.hpp"
#include "gitd/previews/previews.hpp"
#include "gitd/review/stored_proposal.hpp"
#include "hooks/screen/trunk_policy.hpp"
#include "lanes/checks/runs.hpp"
#include "lanes/ledger/gather.hpp"
#include "notes/git/commit.hpp"

namespace ft {
namespace {

/// The policy is trunk's, so a change cannot choose how it is run.
Check preview_command_of(Repository& repository) {
    const auto policy = repository.policy_at(repository.head().tree);
    if (!policy->settings() || !policy->settings()->preview) {
        throw CallFailed{{ErrorKind::conflict, "the policy does not say how to start the app",
                          R"(add [preview] with serve = "COMMAND" to it)"}};
    }
    return with_usual_setup(*policy->settings()->preview, *policy);
}

RunOrder order_for_proposal(Repository& repository, ProposalId id) {
    const auto stored = StoredProposal::load(repository, id);
    if (!stored) {
        throw CallFailed{
            {ErrorKind::not_found, "no such proposal is held or waiting", "git ft review lists those that are held"}};
    }
    const Oid& head = stored->submission().head;
    ObjectSet objects = or_fail(gather(stored->objects(), repository.store(), {&head, 1}, repository.limits()));
    return {{.tree = read_commit(stored->objects(), head).tree, .commit = head},
            std::make_shared<const ObjectSet>(std::move(objects))};
}

/// Without a check to certify it, trunk's tip stands in.
RunOrder order_for_trunk(Repository& repository) {
    const Head head = repository.head();
    const Oid commit = head.certified ? head.certified : head.tip;
    return {{.tree = read_commit(repository.store(), commit).tree, .commit = commit}};
}

ApiAnswer open_preview(const Call& call, Repository& repository) {
    const auto proposal = call.body({"proposal"}).text("proposal");
    const Check command = preview_command_of(repository);
    RunOrder order =
        proposal ? order_for_proposal(repository, ProposalId{parse_number<std::uint64_t>(*proposal).value_or(0)})
                 : order_for_trunk(repository);
    order.run.check = command;
    const Oid commit = order.run.commit;
    if (call.services.previews == nullptr) {
        throw CallFailed{{ErrorKind::conflict, "no server is running", "start it with gitd serve"}};
    }
    const std::string url = or_fail(call.services.previews->open(call.repository(), std::move(order), call.caller()));
    return answer({{"url", url}, {"commit", to_json(commit)}}, 201);
}

}  // namespace

std::vector<Route> preview_routes() {
    return {{"POST", "repos/*/previews", permit::not_public("previews"), Need::read, open_preview}};
}

}  // namespace ft
