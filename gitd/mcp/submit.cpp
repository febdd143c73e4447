#include "gitd/mcp/submit.hpp"

#include <fmt/core.h>

#include "gitd/host/proposal_commands.hpp"
#include "gitd/host/quarantine.hpp"
#include "gitd/os/log.hpp"
#include "lanes/ledger/gather.hpp"
#include "lanes/validate/read_syntax.hpp"
#include "notes/git/hash.hpp"

namespace ft {
namespace {

Result<void> admit(Repository& repository, const Pusher& pusher) {
    const std::uint64_t most = repository.limits().user_pushes_per_second_max;
    if (!repository.admit_push(pusher.user)) {
        return fail(
            ErrorKind::busy,
            fmt::format("{} proposes more than {} times a second (user_pushes_per_second_max)", pusher.user, most),
            "propose again in a second");
    }
    if (repository.is_server_stopping()) {
        return fail(ErrorKind::busy, "the server is stopping", "propose again when it is back");
    }
    const auto obstacle = repository.write_obstacle();
    return obstacle ? std::unexpected(*obstacle) : Result<void>{};
}

/// The committer names the token, so that two agents of one user never make the same commit.
std::string commit_text(const Draft& draft, const McpProposal& proposal, Time now) {
    return fmt::format(
        "tree {0}\nparent {1}\nauthor {2} <{2}@fasttrunk.invalid> {3} +0000\n"
        "committer {2} <{4}@fasttrunk.invalid> {3} +0000\n\n{5}\n",
        draft.tree.hex(), draft.base.hex(), proposal.pusher.user, unix_seconds(now), proposal.pusher.id,
        trim(proposal.message));
}

/// What `head` brings, once it has passed the checks of pushed objects.
Result<ObjectSet> checked(const RepositoryPtr& repository, const Pusher& pusher, const ObjectSet& made,
                          const Oid& head) {
    auto objects = gather(made, repository->store(), {&head, 1}, repository->limits());
    if (!objects) {
        return objects;
    }
    auto for_git = check_objects(*objects, Strictness::strict, LayeredObjects(*objects, repository->store()));
    auto passed = !for_git                 ? pass_on(for_git)
                  : for_git->all().empty() ? Result<void>{}
                                           : Quarantine(repository, pusher).check_with_git(*for_git);
    if (!passed) {
        return fail(passed.error().kind, passed.error().message, "correct that path or content, and propose again");
    }
    return objects;
}

Result<Submission> begin(const RepositoryPtr& repository, const McpProposal& proposal, McpReadSet& read_set) {
    ObjectSet made;
    auto changes = apply_edits(proposal.edits, read_set, *repository, made);
    auto draft = changes ? find_draft(*changes, read_set, *repository, made) : pass_on(changes);
    if (!draft) {
        return pass_on(draft);
    }
    const Time now = repository->now();
    const Oid head = add_object(made, ObjectType::commit, commit_text(*draft, proposal, now));
    auto objects = checked(repository, proposal.pusher, made, head);
    if (!objects) {
        return pass_on(objects);
    }
    Submission submission{proposal.pusher, head, {}, proposal.options, now, now, objects->all()};
    submission.branch = proposal.branch;
    submission.options.captured = std::move(draft->reads);
    keep_only_captured(submission.options.captured, draft->pins);
    submission.options.reads = std::move(draft->pins);
    std::ranges::copy(submission.options.captured, std::back_inserter(submission.options.reads));
    submission.options.observed = true;
    // The guesses at amended and rebased copies go by author dates, and would refuse a quick agent's next change.
    // Here a repeat is known for certain, from the read set.
    submission.options.reland = true;
    SentProposal attempt{proposal.digest, head};
    for (const Change& change : *changes) {
        attempt.writes.push_back({change.path, change.before.id, change.after.id});
    }
    read_set.begin(std::move(attempt), submission);
    return submission;
}

/// If the update fails, the outcome still stands, and the next call finds out the same.
void close_attempt(Repository& repository, const Pusher& pusher, const Outcome& outcome) {
    try {
        McpReadSet read_set(repository, pusher, outcome.branch);
        if (outcome.status == Status::returned) {
            read_set.abandon(outcome.head);
        }
        std::ignore = read_set.save();
    } catch (const std::exception& failure) {
        log_error("recorded reads cannot be updated",
                  {{"repository", repository.settings().name}, {"cause", failure.what()}});
    }
    if (outcome.refusal) {
        ++repository.counters().refusals_by_code.at(static_cast<std::size_t>(outcome.refusal->code));
    }
}

}  // namespace

Result<void> submit(const RepositoryPtr& repository, const McpProposal& proposal, const Reply& reply) {
    if (auto admitted = admit(*repository, proposal.pusher); !admitted) {
        return admitted;
    }
    McpReadSet read_set(*repository, proposal.pusher, proposal.branch);
    std::vector<Path> written;
    std::ranges::transform(proposal.edits, std::back_inserter(written), &DraftEdit::path);
    if (auto outcome = repository->ledger().outcome(read_set.landed(proposal.digest, written))) {
        outcome->remarks.emplace_back("nothing was landed again: this is the answer to your earlier, equal call");
        reply(*outcome);
        return {};
    }
    auto pending = read_set.pending(proposal.digest);
    auto submission = pending ? Result<Submission>(std::move(*pending)) : begin(repository, proposal, read_set);
    // The attempt is durable before it can land, so that no kill can leave a landing that a repeat would not find.
    if (auto saved = submission ? read_set.save() : pass_on(submission); !saved) {
        return saved;
    }
    submission->pusher = proposal.pusher;
    submission->arrived = submission->kept_since = repository->now();
    submit_proposal(*repository, std::move(*submission),
                    [repository, pusher = proposal.pusher, reply](const Outcome& outcome) {
                        repository->continue_off_writer([repository, pusher, reply, outcome] {
                            close_attempt(*repository, pusher, outcome);
                            reply(outcome);
                        });
                    });
    return {};
}

}  // namespace ft
