#include "lanes/upstream/pull_state.hpp"

#include <ranges>

#include <fmt/format.h>

#include "lanes/upstream/bring_back.hpp"
#include "notes/excerpt.hpp"

namespace ft {
namespace {

constexpr std::string_view pull_state_row = "r";
constexpr std::size_t title_bytes_max = 200;
constexpr std::size_t quoted_bytes_max = 12'000;
// A host can report any number, and each becomes an intent.
constexpr std::size_t repairs_max = 50;

void put_pull_state(Cycle& cycle, const PullState& state) {
    cycle.ledger().put(Table::upstream, pull_state_row, state);
}

void raise_carried(PullState& state, const Oid& commit, const Ledger& ledger) {
    state.carried = ledger.height_of(commit) > ledger.height_of(state.carried) ? commit : state.carried;
}

/// Someone may resolve the conflicts on the host, as by merging main into the pull request.
void end_settled_conflicts(PullState& state, IntentEditor& intents) {
    Cycle& cycle = intents.cycle();
    Trees trees(cycle.objects());
    const auto is_same = [&](const std::string& path) {
        const Entry ours = trees.find(cycle.ledger().head.tree, Path(path));
        return ours.exists() && ours == trees.find(tree_of_commit(cycle.objects(), state.brought), Path(path));
    };
    const auto is_live = [&](IntentId id) { return intents.table().find(id) != nullptr; };
    if (state.conflict_paths.size() < named_conflicts_max && std::ranges::all_of(state.conflict_paths, is_same)) {
        for (const IntentId id : state.conflicts | std::views::filter(is_live)) {
            intents.finish(id, false, "both sides now have the same files");
        }
    }
    if (std::ranges::none_of(state.conflicts, is_live)) {
        state.conflict_paths.clear();
    }
}

IntentSpec conflict_intent(const BroughtBack& brought, const Oid& merge, const std::string& main) {
    IntentSpec spec{
        .title = fmt::format("Merge the upstream's {} at {} into {}", clip(main, 60), brought.main.abbreviated(),
                             clip(brought.conflicts.front(), 100)),
        .why = fmt::format(
            "Someone has changed the upstream's {0}, and that does not merge with landings that it lacks. {1} has "
            "brought "
            "back all else, and has left these files as trunk had them:\n\n{2}\n\nRead their change with: git log -p "
            "{1}^1..{1}^2 -- PATH\nMake it on trunk too, and propose that for this intent. No pull request is opened "
            "until then, since it would undo their change. If trunk is right as it is, a member withdraws this intent.",
            main, merge.abbreviated(), fmt::join(brought.conflicts, "\n")),
        .priority = priority_max};
    spec.title = mask_secrets(spec.title);
    spec.why = masked_excerpt(spec.why, quoted_bytes_max);
    return spec;
}

IntentSpec repair_intent(const Objection& objection, const PullRequest& pull) {
    return {
        .title = masked_excerpt(printable(fmt::format("Repair pull request {}: {}", pull.number, objection.title)),
                                title_bytes_max),
        .why = fmt::format("{} carries trunk up to {}. Once this has landed and is certified, a new pull request takes "
                           "its place. The host reports:\n\n{}",
                           pull.url, pull.commit.abbreviated(), masked_excerpt(objection.text, quoted_bytes_max)),
        .priority = priority_max};
}

}  // namespace

PullState pull_state(const Ledger& ledger) {
    return ledger.get_or_default<PullState>(Table::upstream, pull_state_row);
}

void forget_pull_state(Ledger& ledger) {
    ledger.erase(Table::upstream, pull_state_row);
}

Result<bool> note_main(Cycle& cycle, const Oid& main) {
    const Ledger& ledger = cycle.ledger();
    PullState state = pull_state(ledger);
    if (state.brought == main) {
        return false;
    }
    Oid shared = main;
    while (!state.brought && shared && !ledger.is_on_line(shared)) {
        shared = read_commit(cycle.objects(), shared).first_parent();
    }
    if (!shared) {
        return fail(ErrorKind::conflict, "the upstream's trunk has no history in common with this one",
                    "check the upstream's address");
    }
    // Main is a commit of trunk at the start, and after a fast-forward. That takes no merge.
    if (ledger.is_on_line(shared) && ledger.height_of(shared) >= state.brought_height) {
        state.brought = shared;
        state.brought_height = ledger.height_of(shared).value();
        raise_carried(state, shared, ledger);
        put_pull_state(cycle, state);
    }
    return state.brought != main;
}

void note_adopted(IntentEditor intents, const Oid& commit) {
    Cycle& cycle = intents.cycle();
    const auto brought = read_brought_back(commit, cycle.objects());
    if (!brought) {
        return;
    }
    PullState state = pull_state(cycle.ledger());
    state.brought = brought->main;
    state.brought_height = cycle.ledger().head.height;
    if (brought->carried && cycle.ledger().height_of(brought->carried) > cycle.ledger().height_of(state.carried)) {
        state.carried = brought->carried;
        state.needs_height = state.brought_height;
    }
    end_settled_conflicts(state, intents);
    if (!brought->conflicts.empty()) {
        std::ranges::copy(brought->conflicts, std::back_inserter(state.conflict_paths));
        IntentSpec spec = conflict_intent(*brought, commit, cycle.context().trunk);
        // It is declared even past the limit on intents, since nothing else keeps a pull request from undoing the
        // change.
        state.conflicts.push_back(
            intents.add({.kind = Intent::Kind::repair, .spec = std::move(spec), .creator = the_server()}));
    }
    put_pull_state(cycle, state);
}

void note_pull(Cycle& cycle, const PullRequest& pull) {
    PullState state = pull_state(cycle.ledger());
    state.open = pull;
    std::erase_if(state.conflicts, [&](IntentId id) {
        const Intent intent = cycle.ledger().get_or_default<Intent>(Table::intents, key_of(id));
        return !intent.is_live() && cycle.ledger().height_of(intent.commit) <= cycle.ledger().height_of(pull.commit);
    });
    if (pull.number != 0) {
        state.replaces = 0;
        cycle.announce({.kind = Event::Kind::pull_opened,
                        .text = fmt::format("pull request {} is open: {}", pull.number, pull.url),
                        .commit = pull.commit});
    }
    put_pull_state(cycle, state);
}

void note_objections(IntentEditor& intents, const Oid& head, std::span<const Objection> objections,
                     std::span<const std::string> passed_keys) {
    PullState state = pull_state(intents.cycle().ledger());
    if (!state.open || state.open->head != head) {
        return;
    }
    std::vector<PullRequest::Repair>& repairs = state.open->repairs;
    std::erase_if(repairs, [&](const PullRequest::Repair& repair) {
        const bool has_passed = std::ranges::count(passed_keys, repair.key) > 0;
        if (has_passed && intents.table().find(repair.intent) != nullptr) {
            intents.finish(repair.intent, false, "the status has passed since");
        }
        return has_passed;
    });
    for (const Objection& objection : objections) {
        if (repairs.size() < repairs_max &&
            std::ranges::count(repairs, objection.key, &PullRequest::Repair::key) == 0) {
            if (const IntentId id = intents.open(Intent::Kind::repair, repair_intent(objection, *state.open));
                id != IntentId::none) {
                repairs.push_back({objection.key, objection.is_status, id});
            }
        }
    }
    put_pull_state(intents.cycle(), state);
}

void note_merged(Cycle& cycle, const Oid& head, const Oid& commit) {
    if (PullState state = pull_state(cycle.ledger()); state.open && state.open->head == head) {
        state.open->merged_as = commit;
        put_pull_state(cycle, state);
    }
}

void end_pull(Cycle& cycle, const Oid& head, PullEnding ending) {
    PullState state = pull_state(cycle.ledger());
    if (!state.open || state.open->head != head) {
        return;
    }
    const PullRequest pull = std::exchange(state.open, std::nullopt).value();
    if (ending == PullEnding::merged &&
        cycle.ledger().height_of(pull.commit) > cycle.ledger().height_of(state.carried)) {
        state.carried = pull.commit;
        state.needs_height = state.brought_height;
    }
    state.declined = ending == PullEnding::closed ? pull.commit : Oid{};
    state.replaces = ending == PullEnding::replaced ? pull.number : 0;
    constexpr std::array<std::string_view, 3> how{"was merged", "was closed", "is replaced by a newer one"};
    if (pull.number != 0) {
        cycle.announce(
            {.kind = Event::Kind::pull_ended,
             .text = fmt::format("pull request {} {}", pull.number, how.at(static_cast<std::size_t>(ending))),
             .commit = pull.commit});
    }
    put_pull_state(cycle, state);
}

}  // namespace ft
