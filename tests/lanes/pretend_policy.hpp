#pragma once

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "ft/screen.hpp"

namespace ft::test {

/// Each of these parts of the policy is in force while trunk has the file.
namespace policy_file {
inline constexpr const char* gate = ".fasttrunk/gate";        ///< The check `unit` guards trunk.
inline constexpr const char* rule = ".fasttrunk/rule";        ///< Nothing under `locked/` may change.
inline constexpr const char* protect = ".fasttrunk/protect";  ///< A person must approve changes under `guarded/`.
inline constexpr const char* models = ".fasttrunk/models";    ///< A model must approve changes under `risky/`.
inline constexpr const char* certify = ".fasttrunk/certify";  ///< The check `suite` follows trunk.
inline constexpr const char* brake = ".fasttrunk/brake";
inline constexpr const char* revert = ".fasttrunk/revert";
inline constexpr const char* generate = ".fasttrunk/generate";  ///< `deps.lock` is made from `deps/`.
inline constexpr std::array all{gate, rule, protect, models, certify, brake, revert, generate};
}  // namespace policy_file

/// A policy with one lane for each top folder, which holds any change to itself but an admin's.
class PretendPolicy final : public Policy {
public:
    PretendPolicy(const LeaseRules& rules, std::set<std::string> files) : rules_(&rules), files_(std::move(files)) {
        if (files_.contains(policy_file::gate)) {
            checks_.push_back({.name = "unit", .run = "test", .when = Check::When::before});
        }
        if (files_.contains(policy_file::certify)) {
            checks_.push_back({.name = "suite", .run = "test all"});
        }
        if (files_.contains(policy_file::generate)) {
            generators_.push_back({{"deps.lock"}, {"deps/"}, {.name = "generate deps.lock", .run = "ls deps"}});
        }
    }

    [[nodiscard]] std::string lane_of(const Path& path) const override { return std::string(path.first_name()); }
    [[nodiscard]] Insertions insertions_in(const Path& /*path*/) const override { return Insertions::both_kept; }
    [[nodiscard]] bool is_generated(const Path& path) const override {
        return !generators_.empty() && path.str() == "deps.lock";
    }
    [[nodiscard]] std::span<const Generator> generators() const override { return generators_; }
    [[nodiscard]] bool protects_branch(const std::string& name) const override { return name.starts_with("release/"); }
    [[nodiscard]] LeaseRules leases() const override { return *rules_; }
    [[nodiscard]] std::span<const Check> checks() const override { return checks_; }
    /// The gate runs one batch at a time under some policies, and speculates under the others.
    [[nodiscard]] std::size_t gate_runs_max() const override { return files_.size() % 3 == 0 ? 1 : 4; }
    [[nodiscard]] RedRules on_red() const override {
        return {files_.contains(policy_file::revert), files_.contains(policy_file::brake)};
    }

    [[nodiscard]] Refusable<Screening> examine(const Candidate& candidate) const override {
        Screening screening;
        for (const Step& step : candidate.is_ordered ? std::span<const Step>{} : candidate.steps) {
            for (const Change& change : step.changes) {
                const std::string_view folder = change.path.first_name();
                if (folder == "locked" && files_.contains(policy_file::rule)) {
                    return refuse(Code::rule, "it changes what is locked", "leave that");
                }
                if (const Asked asked = asked_about(folder, *candidate.pusher); asked != Asked::nobody) {
                    screening.concerns.push_back({std::string(protect_check), asked, change.path, "is watched"});
                }
            }
        }
        return screening;
    }

private:
    [[nodiscard]] Asked asked_about(std::string_view folder, const Pusher& pusher) const {
        if ((folder == policy_directory && pusher.role < Role::admin) ||
            (folder == "guarded" && files_.contains(policy_file::protect))) {
            return Asked::person;
        }
        return folder == "risky" && files_.contains(policy_file::models) ? Asked::model : Asked::nobody;
    }

    const LeaseRules* rules_;
    std::set<std::string> files_;
    std::vector<Check> checks_;
    std::vector<Generator> generators_;
};

}  // namespace ft::test
