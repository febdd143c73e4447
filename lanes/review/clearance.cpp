#include "lanes/review/clearance.hpp"

#include <map>
#include <set>

#include <fmt/core.h>

#include "lanes/requests/contest.hpp"
#include "lanes/review/deciders.hpp"
#include "notes/git/hash.hpp"

namespace ft {
namespace {

using Awaits = Review::Awaits;

// Concerns are kept with the outcome, and go into the note of every commit. The strictest come first.
constexpr std::size_t listed_concerns_max = 50;

Awaits awaited_for(Asked asked, bool has_models) {
    if (asked >= Asked::model_if_any && asked <= Asked::model && has_models) {
        return Awaits::model;
    }
    return asked >= Asked::model ? Awaits::person : Awaits::nobody;
}

bool answers(const Decision& made, const Concern& concern, Awaits awaited) {
    // A request for changes stands until it is taken off the review.
    if (!made.approves() || concern.check == changes_check ||
        (made.layer != layer::human && awaited != Awaits::model)) {
        return false;
    }
    // A hold that was stored without its concerns is answered as a whole.
    return !made.shown || made.shown->marks.empty() || std::ranges::binary_search(made.shown->marks, mark_of(concern));
}

std::set<Oid> approved_merges(std::span<const Decision> decisions) {
    std::set<Oid> blobs;
    for (const Decision& made : decisions) {
        if (made.layer == layer::human && made.approves() && made.shown) {
            blobs.insert(made.shown->merged.begin(), made.shown->merged.end());
        }
    }
    return blobs;
}

/// Shows what the proposal's own diff does not: trunk's side of a merge, or what a generator has made.
std::string quote_unseen_side(const NotedMerge& merge, const Objects& objects) {
    const auto content = [&](const Oid& blob) { return content_of(objects, {blob ? Mode::file : Mode::absent, blob}); };
    const bool is_generated = merge.how == MergeMethod::generated;
    const LineDiff diff(content(is_generated ? merge.trunk : merge.base),
                        content(is_generated ? merge.result : merge.trunk));
    return (is_generated ? "what it changes on trunk:\n" : "trunk's side:\n") + quote_hunks(diff, diff.hunks);
}

void keep_the_strictest(std::vector<Concern>& concerns) {
    // A refusal's message is its first concern, and is the only place for one that has no path.
    std::ranges::stable_sort(concerns, std::greater{},
                             [](const Concern& concern) { return std::pair(concern.asked, concern.path.is_root()); });
    std::set<std::string> said;
    std::erase_if(concerns, [&](const Concern& concern) { return !said.insert(concern.sentence()).second; });
    if (concerns.size() > listed_concerns_max) {
        const Concern& next = concerns[listed_concerns_max - 1];
        const Concern rest{next.check,
                           next.asked,
                           {},
                           fmt::format("raises {} more concerns", concerns.size() - listed_concerns_max + 1)};
        concerns.resize(listed_concerns_max);
        concerns.back() = rest;
    }
}

bool is_open(const Concern& concern, std::span<const Decision> decisions, bool has_models) {
    const Awaits awaited = awaited_for(concern.asked, has_models);
    return std::ranges::none_of(decisions, [&](const Decision& made) { return answers(made, concern, awaited); });
}

/// Sorts what waits for a person into parts, and drops the parts that their people have approved.
void divide(Shown& question, std::span<const Decision> decisions, bool has_models) {
    std::erase_if(question.concerns, [&](const Concern& concern) {
        return !concern.deciders.empty() && !is_open(concern, decisions, has_models);
    });
    std::map<std::vector<std::string>, std::vector<std::string>> parts;
    for (const Concern& concern : question.concerns) {
        if (awaited_for(concern.asked, has_models) == Awaits::person && is_open(concern, decisions, has_models)) {
            parts[concern.deciders].push_back(mark_of(concern));
        }
    }
    for (auto& [deciders, marks] : parts) {
        question.parts.push_back({deciders, std::move(marks)});
    }
}

/// A model's doubt changes only who is asked, and so does one owner's approval among several.
std::ptrdiff_t review_steps(const Review& review) {
    return std::ranges::count_if(review.decisions, [](const Decision& made) {
        return (made.layer != layer::llm || made.approves()) && !made.is_partial;
    });
}

bool awaits_a_choice(const Contest* contest) {
    return contest != nullptr && contest->winner == ProposalId::none;
}

}  // namespace

std::string mark_of(const Concern& concern) {
    std::string named = concern.check + '\0' + concern.path.str();
    for (const std::string& decider : concern.deciders) {
        named += '\0' + decider;
    }
    return sha256(named).substr(0, 8);
}

Awaits still_awaited(std::span<const Concern> concerns, std::span<const Decision> decisions, bool has_models) {
    Awaits strictest = Awaits::nobody;
    for (const Concern& concern : concerns) {
        if (is_open(concern, decisions, has_models)) {
            strictest = std::max(strictest, awaited_for(concern.asked, has_models));
        }
    }
    return strictest;
}

std::vector<Oid> unseen_merges(std::vector<Concern>& concerns, const Rebased& rebased,
                               std::span<const Decision> decisions, const Objects& objects) {
    std::map<Path, Concern*> guarded;
    for (Concern& concern : concerns) {
        if (concern.check == policy_check || concern.check == protect_check) {
            guarded.emplace(concern.path, &concern);
        }
    }
    const std::set<Oid> seen = approved_merges(decisions);
    std::vector<Oid> results;
    bool any_new = false;
    for (const std::vector<NotedMerge>& merges : rebased.merges) {
        for (const NotedMerge& merge : merges) {
            const auto found = guarded.find(merge.path);
            if (found == guarded.end()) {
                continue;
            }
            results.push_back(merge.result);
            if (!seen.contains(merge.result)) {
                any_new = true;
                found->second->reason = merge.how == MergeMethod::generated
                                            ? "is protected, and was made again on the merged tree"
                                            : "is protected, and has to be merged with a change on trunk";
                found->second->quote = quote_unseen_side(merge, objects);
            }
        }
    }
    return any_new ? results : std::vector<Oid>{};
}

Refusal ask(Review& review, Awaits whom, Shown question, const Oid& head, bool has_models) {
    divide(question, review.decisions, has_models);
    std::ranges::transform(question.concerns, std::back_inserter(question.marks), mark_of);
    std::ranges::sort(question.marks);
    keep_the_strictest(question.concerns);
    const Decision made{layer::deterministic, whom == Awaits::model ? "ask" : "hold", "fasttrunk", head,
                        question.concerns.front().sentence()};
    // A proposal is screened again after a restart, which decides nothing new.
    const auto last = std::find_if(review.decisions.rbegin(), review.decisions.rend(), [](const Decision& earlier) {
        return earlier.layer != layer::llm && !earlier.is_partial;
    });
    // A hold that was stored without its marks is the same question.
    const bool has_changed = !review.question.marks.empty() &&
                             (review.question.marks != question.marks || review.question.merged != question.merged);
    if (last == review.decisions.rend() || last->action != made.action || last->reason != made.reason || has_changed) {
        review.decisions.push_back(made);
    }
    review.awaits = whom;
    review.question = std::move(question);
    return held_for(review);
}

Refusal held_for(const Review& review) {
    const std::vector<Concern>& concerns = review.question.concerns;
    const std::size_t others = concerns.size() - 1;
    Refusal refusal =
        Refusal::of(Code::held, concerns.at(0).sentence() + (others == 0 ? "" : fmt::format(" (and {} more)", others)),
                    describe_deciders(review.question) +
                        " decides with git ft review; to land other work now, commit it on trunk instead");
    for (const Concern& concern : concerns) {
        if (!concern.path.is_root()) {
            refusal.paths.push_back({Code::held, concern.path, concern.reason, concern.quote});
        }
    }
    return refusal;
}

std::vector<std::string> remarks_on(std::span<const Concern> concerns, bool has_models) {
    std::vector<Concern> unasked;
    std::ranges::copy_if(concerns, std::back_inserter(unasked), [&](const Concern& concern) {
        return awaited_for(concern.asked, has_models) == Awaits::nobody;
    });
    keep_the_strictest(unasked);
    std::vector<std::string> remarks;
    std::ranges::transform(unasked, std::back_inserter(remarks), &Concern::sentence);
    return remarks;
}

std::string review_version(const Review& review, const Contest* contest) {
    std::string version = std::to_string(review_steps(review));
    if (awaits_a_choice(contest)) {
        for (const Entrant& entrant : contest->entrants) {
            version += '-' + to_string(entrant.proposal);
        }
    }
    return version;
}

bool was_approved_at(const Review& review, std::string_view version) {
    return !review.decisions.empty() && review.decisions.back().approves() &&
           version == std::to_string(review_steps(review) - 1);
}

bool has_one_question(const Review& review, const Contest* contest) {
    const auto holds = std::ranges::count(review.decisions, std::string(layer::deterministic), &Decision::layer);
    return holds + (awaits_a_choice(contest) ? 1 : 0) <= 1;
}

}  // namespace ft
