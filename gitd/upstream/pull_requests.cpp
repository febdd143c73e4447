#include "gitd/upstream/pull_requests.hpp"

#include <set>

#include <fmt/format.h>

#include "ft/text.hpp"
#include "gitd/host/trunk_commands.hpp"
#include "gitd/os/crash_point.hpp"
#include "gitd/upstream/pull_text.hpp"

namespace ft {
namespace {

using PullIs = HostedPull::State;

// A host may call a pull request merged a moment before its branch shows that.
constexpr unsigned misses_max = 5;

void note(const UpstreamLink& link, const std::function<void(IntentEditor&)>& edit) {
    or_trouble(note_for_upstream(*link.repository, edit));
}

void end(const UpstreamLink& link, const PullRequest& pull, PullEnding ending) {
    note(link, [&](IntentEditor& intents) { end_pull(intents.cycle(), pull.head, ending); });
}

void note_number(const UpstreamLink& link, PullRequest pull, const HostedPull& hosted) {
    pull.number = hosted.number;
    pull.url = clip(printable(hosted.url), 500);
    note(link, [&](IntentEditor& intents) { note_pull(intents.cycle(), pull); });
}

Oid fetch_main(const UpstreamLink& link) {
    const std::string ref = link.repository->context().trunk_ref();
    const Oid main = or_trouble(link.client->fetch(link.repository, {RemoteCall::Kind::fetch_trunk, link.settings.url,
                                                                     ref, link.repository->head().tip}))
                         .find(ref);
    if (!main) {
        throw HostTrouble{{ErrorKind::conflict, "the upstream has no " + ref, "put it back there"}};
    }
    return main;
}

/// What the host says of the stored pull request. None if there is none, or it was never opened.
std::optional<HostedPull> look_up(const UpstreamLink& link, const PullState& state) {
    if (!state.open) {
        return std::nullopt;
    }
    if (state.open->number != 0) {
        return link.forge().pull(state.open->number);
    }
    auto hosted = link.forge().find_pull(state.open->branch());
    hosted ? note_number(link, *state.open, *hosted) : end(link, *state.open, PullEnding::replaced);
    return hosted;
}

void note_objections_to(const UpstreamLink& link, const PullRequest& pull) {
    std::vector<Objection> objections;
    std::vector<std::string> passed;
    std::set<std::string> names;
    for (const CommitStatus& status : link.forge().statuses(pull.head)) {
        const std::string key = "status " + status.name;
        const bool is_latest = names.insert(status.name).second;
        if (is_latest && status.state == CommitStatus::State::failed && !status.may_fail) {
            objections.push_back({key, true, status.name + " fails",
                                  fmt::format("{} has failed: {}\n{}", status.name, status.description, status.url)});
        } else if (is_latest && status.state == CommitStatus::State::passed) {
            passed.push_back(key);
        }
    }
    for (const ChangeRequest& request : link.forge().change_requests(pull.number)) {
        objections.push_back({"review " + request.id, false, request.reviewer + " asks for changes",
                              fmt::format("{} asks for changes:\n\n{}", request.reviewer, trim(request.text))});
    }
    const auto is_known = [&](const std::string& key) {
        return std::ranges::count(pull.repairs, key, &PullRequest::Repair::key) > 0;
    };
    if (!std::ranges::all_of(objections, is_known, &Objection::key) || std::ranges::any_of(passed, is_known)) {
        note(link, [&](IntentEditor& intents) { note_objections(intents, pull.head, objections, passed); });
    }
}

/// The host merges with git, which may stop where the server did not.
bool git_finds_conflicts(const Oid& main, const Oid& commit, Repository& repository) {
    const ScratchDirectory objects(repository.scratch());
    repository.store().flush();
    Command command = repository.store().git({"merge-tree", "--write-tree", "--no-messages", main.hex(), commit.hex()});
    command.environment.push_back("GIT_OBJECT_DIRECTORY=" + objects.path().string());
    command.environment.push_back(alternates_variable({repository.store().directory() / "objects"}));
    return run(command).exit_code == 1;
}

bool is_outdated(const UpstreamLink& link, const PullState& state, const Ledger& ledger) {
    Repository& repository = *link.repository;
    const PullRequest& pull = state.open.value();
    if (!ledger.height_of(pull.commit) || ledger.height_of(pull.commit) <= ledger.height_of(state.carried)) {
        return true;
    }
    const Oid next = commit_to_carry(state, ledger, repository.context());
    if (ledger.height_of(next) <= ledger.height_of(pull.commit)) {
        return false;
    }
    const auto base_of = [&](const Oid& commit) {
        return main_within(commit, state.carried, ledger, repository.store());
    };
    return has_repairs(next, pull, ledger) ||
           (base_of(next) != base_of(pull.commit) && git_finds_conflicts(base_of(next), pull.commit, repository));
}

/// Whether `commit` has, beyond the base, exactly the commits that are to be carried.
bool can_offer_itself(const PullContent& content, Repository& repository) {
    repository.store().flush();
    const std::string count = run_or_throw(repository.store().git(
        {"rev-list", "--count", "--no-merges", fmt::format("--max-count={}", content.landings.size() + 1),
         content.commit.hex(), '^' + content.base.hex()}));
    return parse_number<std::size_t>(trim(count)) == content.landings.size();
}

void open_next(const UpstreamLink& link) {
    Repository& repository = *link.repository;
    const Ledger ledger = repository.ledger();
    const PullState state = pull_state(ledger);
    const Oid commit = state.open ? Oid{} : commit_to_carry(state, ledger, repository.context());
    const auto content = commit ? pull_content(commit, state, ledger, repository.context()) : std::nullopt;
    if (!content) {
        return;
    }
    Forge& forge = link.forge();
    const PullRequest pull{commit, can_offer_itself(*content, repository) ? commit : content->copies.id};
    link.push({{ref_of_branch(pull.branch()), pull.head}}, content->copies.objects);
    // From here the host may have it, so it must be found again after a crash.
    note(link, [&](IntentEditor& intents) { note_pull(intents.cycle(), pull); });
    NewPull text = describe_pull(*content, state.replaces, ledger, repository.store());
    text.branch = pull.branch();
    text.base = repository.settings().trunk;
    const HostedPull hosted = forge.open_pull(text);
    crash_point("upstream-pull-opened");
    note_number(link, pull, hosted);
}

void delete_old_branches(const UpstreamLink& link, const Listing& seen) {
    const auto open = pull_state(link.repository->ledger()).open;
    std::vector<PushedRef> old;
    for (const auto& [name, id] : seen) {
        if (name.starts_with("refs/heads/fasttrunk/pull/") && !(open && name == ref_of_branch(open->branch()))) {
            old.push_back({name, {}, id});
        }
    }
    link.push(std::move(old));
}

/// Has trunk take in main. If the open pull request is part of that, the writer must know first, so the host is asked
/// again after a fetch. Returns that pull request as the host has it.
std::optional<HostedPull> take_in_main(const UpstreamLink& link, const Listing& seen) {
    const PullState state = pull_state(link.repository->ledger());
    std::optional<HostedPull> hosted = look_up(link, state);
    if (listed(seen, link.repository->context().trunk_ref()) == state.brought && state.brought &&
        (!hosted || hosted->state != PullIs::merged)) {
        return hosted;
    }
    const Oid main = fetch_main(link);
    if (hosted && hosted->state == PullIs::open) {
        hosted = link.forge().pull(hosted->number);
    }
    if (hosted && hosted->state == PullIs::merged && state.open->merged_as != hosted->merged_as) {
        note(link, [&](IntentEditor& intents) { note_merged(intents.cycle(), state.open->head, hosted->merged_as); });
    }
    or_trouble(follow_main(*link.repository, main));
    return hosted;
}

}  // namespace

void PullRequests::update(const UpstreamLink& link, const Listing& seen) {
    const std::optional<HostedPull> hosted = take_in_main(link, seen);
    const Ledger ledger = link.repository->ledger();
    const PullState state = pull_state(ledger);
    if (hosted && state.open) {
        const PullRequest& pull = *state.open;
        const bool is_brought =
            ledger.height_of(hosted->merged_as) && ledger.height_of(hosted->merged_as) <= state.brought_height;
        const bool is_missing = hosted->state == PullIs::merged && !is_brought &&
                                listed(seen, link.repository->context().trunk_ref()) == state.brought;
        misses_ = is_missing ? misses_ + 1 : 0;
        if (hosted->state == PullIs::merged && is_brought) {
            end(link, pull, PullEnding::merged);
        } else if (hosted->state == PullIs::closed || misses_ > misses_max) {
            // If main does not have the work after all, it is offered again.
            end(link, pull, hosted->state == PullIs::closed ? PullEnding::closed : PullEnding::replaced);
        } else if (hosted->state == PullIs::open && is_outdated(link, state, ledger)) {
            link.forge().close_pull(pull.number);
            // It may have been merged just before.
            if (link.forge().pull(pull.number).state == PullIs::closed) {
                end(link, pull, PullEnding::replaced);
            }
        } else if (hosted->state == PullIs::open) {
            note_objections_to(link, pull);
        }
    }
    open_next(link);
    delete_old_branches(link, seen);
}

}  // namespace ft
