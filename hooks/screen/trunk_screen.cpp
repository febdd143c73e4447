#include "hooks/screen/trunk_screen.hpp"

#include <fmt/core.h>

#include "hooks/screen/policy_file.hpp"

namespace ft {
namespace {

constexpr std::string_view root_lane = ".";

class TrunkPolicy final : public Policy {
public:
    explicit TrunkPolicy(Result<PolicySettings> settings) : settings_(std::move(settings)) {}

    [[nodiscard]] std::string lane_of(const Path& path) const override {
        for (std::size_t at = 0; settings_ && at < settings_->lanes.size(); ++at) {
            if (settings_->lanes[at].paths.covers(path)) {
                return settings_->lanes[at].name;
            }
        }
        return std::string(path.str().contains('/') ? path.first_name() : root_lane);
    }

    [[nodiscard]] bool keeps_both_insertions() const override { return !settings_ || settings_->keep_both_insertions; }

    [[nodiscard]] LeaseRules leases() const override { return settings_ ? settings_->leases : LeaseRules{}; }

    [[nodiscard]] Refusable<std::vector<std::string>> screen(std::span<const Step> steps, const Pusher& pusher,
                                                             const Objects& objects) const override {
        std::optional<PolicySettings> changed;
        Trees trees(objects);
        for (const Step& step : steps) {
            if (!changes_policy(step)) {
                continue;
            }
            auto result = read_policy(trees, trees.at(step.tree_after).find(policy_directory));
            if (!result) {
                return refuse(Code::rule, result.error().message,
                              fmt::format("correct it in commit {}, then push again", step.original.abbreviated()));
            }
            changed = std::move(*result);
        }
        if (changed && pusher.role < Role::admin) {
            return refuse(Code::held, "it changes .fasttrunk, which only an admin may do",
                          "ask an admin to look at it; to land other work now, commit it on trunk instead");
        }
        // Only an import can put a broken policy on trunk. To land under defaults would drop what it meant to say.
        if (!changed && !settings_) {
            return refuse(Code::rule, "trunk's policy cannot be read: " + settings_.error().message,
                          "an admin has to land a correction before anything else can land");
        }
        return remarks_on(changed ? *changed : *settings_);
    }

private:
    static std::vector<std::string> remarks_on(const PolicySettings& settings) {
        std::string names;
        for (const std::string& name : settings.unenforced) {
            names.append(names.empty() ? "" : ", ").append(name);
        }
        return names.empty()
                   ? std::vector<std::string>{}
                   : std::vector{fmt::format("this version of FastTrunk does not enforce the policy's {}", names)};
    }

    Result<PolicySettings> settings_;
};

}  // namespace

std::shared_ptr<const Policy> TrunkScreen::policy_at(const Oid& tree, const Objects& objects) const {
    Trees trees(objects);
    const Entry directory = trees.at(tree).find(policy_directory);
    const std::scoped_lock lock(mutex_);
    if (!latest_ || directory != latest_directory_) {
        latest_ = std::make_shared<TrunkPolicy>(read_policy(trees, directory));
        latest_directory_ = directory;
    }
    return latest_;
}

}  // namespace ft
