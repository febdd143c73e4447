#pragma once

#include "hooks/screen/code_owners.hpp"
#include "hooks/screen/policy_file.hpp"

namespace ft {

/// The policy that one version of `.fasttrunk` states. The server and `git ft check` both screen with it.
class TrunkPolicy final : public Policy {
public:
    explicit TrunkPolicy(Result<PolicySettings> settings, CodeOwners owners = {});

    /// An error only if an import has put a broken policy on trunk.
    [[nodiscard]] const Result<PolicySettings>& settings() const { return settings_; }
    [[nodiscard]] const Rules& rules() const { return rules_; }

    [[nodiscard]] std::string lane_of(const Path& path) const override;
    [[nodiscard]] Insertions insertions_in(const Path& path) const override;
    [[nodiscard]] ReadsBy reads_by() const override { return settings_ ? settings_->reads_by : ReadsBy::file; }
    [[nodiscard]] bool is_generated(const Path& path) const override;
    [[nodiscard]] std::span<const Generator> generators() const override {
        return settings_ ? settings_->generators : std::span<const Generator>{};
    }
    [[nodiscard]] LeaseRules leases() const override { return settings_ ? settings_->leases : LeaseRules{}; }
    [[nodiscard]] std::span<const Check> checks() const override {
        return settings_ ? settings_->checks : std::span<const Check>{};
    }
    [[nodiscard]] std::size_t gate_runs_max() const override { return settings_ ? settings_->gate_runs_max : 0; }
    [[nodiscard]] RedRules on_red() const override { return settings_ ? settings_->on_red : RedRules{}; }
    [[nodiscard]] bool has_owners() const { return settings_ && settings_->owners; }
    [[nodiscard]] bool allows_self_approval() const override { return !settings_ || settings_->self_approval; }
    [[nodiscard]] bool is_readable() const override { return settings_.has_value(); }
    [[nodiscard]] bool protects_branch(const std::string& name) const override;
    /// A policy that cannot be read may have meant to protect any tag.
    [[nodiscard]] bool protects_tag(const std::string& name) const override {
        return !settings_ || settings_->protected_tags.covers(name);
    }
    [[nodiscard]] Refusable<Screening> examine(const Candidate& candidate) const override;

private:
    [[nodiscard]] Refusable<std::vector<std::string>> check_policy_files(const Candidate& candidate) const;
    void add_path_concerns(const Step& step, const Candidate& candidate, std::vector<Concern>& concerns) const;
    void add_dangers(const ScannedCommit& scanned, bool is_proved, std::vector<Concern>& concerns) const;

    Result<PolicySettings> settings_;
    Rules rules_;
    CodeOwners owners_;
};

}  // namespace ft
