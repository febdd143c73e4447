#include "lanes/validate/prepared_push.hpp"

#include <map>

#include <fmt/core.h>

#include "lanes/ledger/past_landings.hpp"
#include "lanes/validate/base.hpp"
#include "lanes/validate/removed_commits.hpp"
#include "lanes/validate/repeats.hpp"
#include "lanes/validate/screening.hpp"
#include "lanes/validate/symbol_reads.hpp"
#include "notes/git/known_deltas.hpp"

namespace ft {
namespace {

// A queued push keeps this much at most, and most of that is in the cache of objects anyway.
constexpr std::size_t read_ahead_bytes_max = 256 * kibibyte;

/// Only line diffs and parsing are worth doing ahead; the rest is a few lookups that the writer repeats anyway.
bool is_worth_doing_ahead(PreparedPush& push, const Oid& trunk_tree, const Objects& objects, const Context& context) {
    const Proposal& proposal = *push.proposal;
    Trees trees(objects);
    const auto compares_lines = [&](const Read& read) {
        const bool may_parse = read.is<SymbolRead>() || std::ranges::binary_search(proposal.captured, read);
        return read.is<LinesRead>() || read.is<SearchRead>() || (may_parse && read.is<VersionRead>()) ||
               (may_parse && trees.find(trunk_tree, read.path()) != trees.find(proposal.base_tree, read.path()));
    };
    const auto moved = [&](const Change& change) {
        return trees.find(trunk_tree, change.path).leaf() != change.before;
    };
    return proposal.steps.size() > 1 || std::ranges::any_of(proposal.reads, compares_lines) ||
           std::ranges::any_of(proposal.steps.front().changes, moved) ||
           shares_names({proposal.base_tree, trunk_tree, proposal.steps.back().tree_after},
                        {&trees, context.syntax, context.words.get(), &push.cache.references});
}

}  // namespace

PreparedPush::PreparedPush(Submission pushed) : submission(std::move(pushed)) {
    objects.add_all(std::exchange(submission.objects, {}));
}

ObjectPtr PushObjects::find(const Oid& id) const {
    return found_.find_or_read(id, [&] {
        const ObjectPtr object = own_.find(id);
        return object ? object : kept_.find(id);
    });
}

Refusable<void> remeasure(PreparedPush& push, const Ledger& ledger, const Objects& objects, const Limits& limits) {
    // The base changes only when one of the proposal's own commits lands, or is adopted.
    const auto has_landed = [&](const Oid& commit) {
        return ledger.receipt(commit) ||
               (ledger.head.adoptions != push.measured_at.adoptions && ledger.height_of(commit));
    };
    if (push.proposal && push.measured_at.epoch == ledger.head.epoch &&
        (push.measured_at.tip == ledger.head.tip || std::ranges::none_of(push.proposal->commits, has_landed))) {
        push.measured_at = ledger.head;
        return {};
    }
    push.proposal.reset();
    push.cache = {};
    push.screened_by.reset();
    auto proposal = measure(push.submission, ledger, objects, limits);
    if (!proposal) {
        return pass_on(proposal);
    }
    push.proposal = std::move(*proposal);
    push.measured_at = ledger.head;
    return {};
}

std::unexpected<Refusal> changes_nothing() {
    return refuse(Code::empty, "the proposal changes nothing on trunk", "commit a change to a file, then push again");
}

Refusable<void> check_is_new(PreparedPush& push, const Ledger& ledger, const Objects& objects, const Limits& limits) {
    const Submission& submission = push.submission;
    if (auto measured = remeasure(push, ledger, objects, limits); !measured) {
        return measured;
    }
    const Proposal& proposal = *push.proposal;
    if (!submission.options.reland) {
        if (auto fresh = check_for_repeats(proposal, submission.pusher, ledger, objects); !fresh) {
            return fresh;
        }
    }
    // The server's own commits are marked to land again, which nobody meant of what they stand on.
    if (!submission.options.reland || submission.order) {
        if (auto wanted = check_not_removed(proposal.commits, ledger, objects); !wanted) {
            return wanted;
        }
    }
    if (const Oid reverter = submission.order ? reverter_of(ledger, submission.order->reverts) : Oid{}) {
        return refuse(Code::already_landed, fmt::format("{} has reverted it already", reverter.abbreviated()),
                      "to bring it back, revert that one");
    }
    if (auto sound = check_merged_trunk(proposal, ledger); !sound) {
        return sound;
    }
    return proposal.steps.back().tree_after == proposal.base_tree ? changes_nothing() : Refusable<void>{};
}

RebaseRules rules_for_landing(const Options& options, const Policy& policy, const Context& context) {
    RebaseRules rules{options.merge, &policy, context.syntax};
    rules.is_made_again = [&policy, merges = options.merge](const Path& path) {
        return merges && policy.is_generated(path);
    };
    rules.words = context.words.get();
    rules.summaries = context.summaries.get();
    return rules;
}

std::string choose_lane(const Proposal& proposal, const Policy& policy) {
    std::map<std::string, std::size_t> writes;
    for (const Step& step : proposal.steps) {
        for (const Change& change : step.changes) {
            ++writes[policy.lane_of(change.path)];
        }
    }
    const auto most = std::ranges::max_element(writes, {}, [](const auto& lane) { return lane.second; });
    return most == writes.end() ? std::string{} : most->first;
}

Refusable<std::unique_ptr<PreparedPush>> prepare(Submission submission, const Context& context, const Head& head) {
    if (!head.tip) {
        return refuse(
            Code::unrelated, "trunk is empty, so there is nothing to land on",
            fmt::format("an admin imports the first history with: git push origin HEAD:{}", context.trunk_ref()));
    }
    auto push = std::make_unique<PreparedPush>(std::move(submission));
    const Ledger ledger(*context.state, head);
    PushObjects objects(*push, *context.objects, ledger);
    if (auto measured = remeasure(*push, ledger, objects, *context.limits); !measured) {
        const Code code = measured.error().code;
        if (code != Code::empty && code != Code::unrelated) {
            return pass_on(measured);
        }
        return push;
    }
    if (auto named = check_read_symbols(*push->proposal, objects, *context.syntax); !named) {
        return pass_on(named);
    }
    const auto policy = context.screen->policy_at(head.trunk().tree, objects);
    push->lane = choose_lane(*push->proposal, *policy);
    if (screen_as_pushed(*push, policy, ledger, objects) && is_worth_doing_ahead(*push, head.tree, objects, context)) {
        const RebaseRules rules = rules_for_landing(push->submission.options, *policy, context);
        if (const auto rebased = rebase(*push->proposal, head.tree, objects, rules, push->cache)) {
            make_deltas_ahead(rebased->made, LayeredObjects(rebased->made, objects));
        }
    }
    make_deltas_ahead(push->objects, objects);
    if (RecentObjects found = objects.take_found(); found.size_bytes() <= read_ahead_bytes_max) {
        push->read_ahead = std::move(found);
    }
    return push;
}

}  // namespace ft
