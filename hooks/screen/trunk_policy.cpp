#include "hooks/screen/trunk_policy.hpp"

#include <fmt/core.h>

namespace ft {
namespace {

constexpr std::string_view root_lane = ".";

}  // namespace

TrunkPolicy::TrunkPolicy(Result<PolicySettings> settings, CodeOwners owners)
    : settings_(std::move(settings)),
      rules_(settings_ ? settings_->rules : std::vector<Rule>{}),
      owners_(std::move(owners)) {}

std::string TrunkPolicy::lane_of(const Path& path) const {
    for (std::size_t at = 0; settings_ && at < settings_->lanes.size(); ++at) {
        if (settings_->lanes[at].paths.covers(path)) {
            return settings_->lanes[at].name;
        }
    }
    return std::string(path.str().contains('/') ? path.first_name() : root_lane);
}

Insertions TrunkPolicy::insertions_in(const Path& path) const {
    if (!settings_) {
        return Insertions::conflict;
    }
    return settings_->plain_lists.covers(path) ? Insertions::both_kept : settings_->insertions;
}

bool TrunkPolicy::is_generated(const Path& path) const {
    return settings_ && std::ranges::any_of(settings_->generator_scopes,
                                            [&](const GeneratorScope& scope) { return scope.makes(path); });
}

bool TrunkPolicy::protects_branch(const std::string& name) const {
    // These are the agents' and the server's own, whatever a pattern such as `*` says.
    const bool is_exempt = name.starts_with("agents/") || name.starts_with("fasttrunk/") || name == "certified" ||
                           name.starts_with("certified-");
    return settings_ && !is_exempt && settings_->protected_branches.covers(name);
}

Refusable<Screening> TrunkPolicy::examine(const Candidate& candidate) const {
    auto remarks = check_policy_files(candidate);
    if (!remarks) {
        return pass_on(remarks);
    }
    Screening screening{.remarks = std::move(*remarks),
                        .watch_for_undoing = settings_ && settings_->asks_about("undoing")};
    if (candidate.is_ordered) {
        return screening;
    }
    const bool reads_lines = settings_ && (settings_->danger || !rules_.all().empty());
    bool all_proved = reads_lines;
    for (const Step& step : candidate.steps) {
        add_path_concerns(step, candidate, screening.concerns);
        if (!reads_lines || step.changes.empty()) {
            continue;
        }
        const std::vector<FileEdit> edits = edits_of(step.changes, *candidate.objects, *candidate.diffs);
        if (auto kept = rules_.check(edits, step.original); !kept) {
            return pass_on(kept);
        }
        std::ranges::move(rules_.unreadable(edits), std::back_inserter(screening.concerns));
        const Rule* proof = rules_.proving(edits);
        all_proved = all_proved && proof != nullptr;
        screening.proved_by = all_proved ? proof->id : "";
        add_dangers({candidate, step, edits}, proof != nullptr, screening.concerns);
    }
    return screening;
}

/// Gives the remarks on the policy that the change brings, if it brings one.
Refusable<std::vector<std::string>> TrunkPolicy::check_policy_files(const Candidate& candidate) const {
    std::optional<PolicySettings> changed;
    Trees trees(*candidate.objects);
    for (const Step& step : candidate.steps) {
        if (!changes_policy(step)) {
            continue;
        }
        trees.trim();
        auto result = read_policy(trees, trees.at(step.tree_after).find(policy_directory));
        if (!result) {
            return refuse(Code::rule, result.error().message,
                          fmt::format("correct it in commit {}, then push again", step.original.abbreviated()));
        }
        changed = std::move(*result);
    }
    // Only an import can put a broken policy on trunk. To land under defaults would drop what it meant to say.
    if (!changed && !settings_) {
        return refuse(Code::rule, "trunk's policy cannot be read: " + settings_.error().message,
                      "an admin has to land a correction before anything else can land");
    }
    return changed ? changed->remarks : std::vector<std::string>{};
}

void TrunkPolicy::add_path_concerns(const Step& step, const Candidate& candidate,
                                    std::vector<Concern>& concerns) const {
    const Pusher& pusher = *candidate.pusher;
    for (const Change& change : step.changes) {
        if (is_policy_path(change.path) && pusher.role < Role::admin) {
            concerns.push_back({std::string(policy_check), Asked::person, change.path,
                                "is part of the policy, which only an admin may change"});
        } else if (settings_ && settings_->protects(change.path)) {
            concerns.push_back({std::string(protect_check), Asked::person, change.path, "is protected"});
        } else if (auto reason = settings_ ? find_protected_key(settings_->protected_keys, change, *candidate.objects)
                                           : std::nullopt) {
            concerns.push_back({std::string(protect_check), Asked::person, change.path, std::move(*reason)});
        }
        if (auto owned = has_owners() ? owners_.concern_about(change.path) : std::nullopt) {
            concerns.push_back(std::move(*owned));
        } else if (has_owners() && pusher.role < Role::admin &&
                   std::ranges::count(code_owners_paths, change.path.str()) > 0) {
            concerns.push_back(
                {std::string(policy_check), Asked::person, change.path, "says who reviews, and has no owner itself"});
        }
    }
}

void TrunkPolicy::add_dangers(const ScannedCommit& scanned, bool is_proved, std::vector<Concern>& concerns) const {
    for (std::size_t at = 0; settings_->danger && at < danger_checks.size(); ++at) {
        const Asked asked = settings_->asked.at(at);
        const bool is_for_a_model = asked == Asked::model || asked == Asked::model_if_any;
        if (asked == Asked::nobody || (is_proved && is_for_a_model)) {
            continue;
        }
        for (Concern& concern : danger_checks.at(at).find(scanned)) {
            concern.check = danger_checks.at(at).name;
            concern.asked = asked;
            concerns.push_back(std::move(concern));
        }
    }
}

}  // namespace ft
