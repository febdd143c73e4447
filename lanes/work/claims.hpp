#pragma once

#include <map>
#include <set>
#include <string>
#include <tuple>

#include "ft/intent.hpp"

namespace ft {

/// The claims of one repository's live intents.
class Claims {
public:
    void add(const Intent& intent);
    void remove(const Intent& intent);

    /// The intents that contradict `intent`, up to a hundred, each with a resource that they disagree about.
    [[nodiscard]] std::map<IntentId, std::string> against(const Intent& intent) const;

private:
    /// The resource, whether it is removed, and its shape. Intents that agree are passed over together.
    using Key = std::tuple<std::string, bool, std::string>;

    [[nodiscard]] static Key key_for(const Claim& claim, const Intent& intent);
    /// Adds to `found` the intents that contradict `claim`, among the ones that do or do not remove its resource.
    void collect(const Claim& claim, bool removers, const Intent& intent, std::map<IntentId, std::string>& found) const;

    std::map<Key, std::set<IntentId>> by_key_;
};

}  // namespace ft
