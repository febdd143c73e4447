#include "gitd/store/ref_table.hpp"

#include <mutex>
#include <set>

namespace ft {
namespace {

using RefsByName = std::map<std::string, Ref>;

/// A ref is a file, so none can be at a directory of another. Those in `gone` are passed over.
std::optional<std::string> in_the_way(const RefsByName& refs, const std::string& name,
                                      const std::set<std::string>& gone) {
    for (auto slash = name.find('/'); slash != std::string::npos; slash = name.find('/', slash + 1)) {
        if (std::string above = name.substr(0, slash); refs.contains(above) && !gone.contains(above)) {
            return above;
        }
    }
    const std::string directory = name + '/';
    for (auto below = refs.lower_bound(directory); below != refs.end() && below->first.starts_with(directory);
         ++below) {
        if (!gone.contains(below->first)) {
            return below->first;
        }
    }
    return std::nullopt;
}

}  // namespace

void RefTable::set(std::span<const Ref> refs) {
    const std::unique_lock lock(mutex_);
    for (const Ref& ref : refs) {
        if (ref.id) {
            refs_[ref.name] = ref;
        } else {
            refs_.erase(ref.name);
        }
    }
}

Oid RefTable::find(const std::string& name) const {
    const std::shared_lock lock(mutex_);
    const auto found = refs_.find(name);
    return found == refs_.end() ? Oid{} : found->second.id;
}

std::vector<std::string> RefTable::names_from(const std::string& prefix) const {
    const std::shared_lock lock(mutex_);
    std::vector<std::string> names;
    for (auto ref = refs_.lower_bound(prefix); ref != refs_.end() && ref->first.starts_with(prefix); ++ref) {
        names.push_back(ref->first);
    }
    return names;
}

std::vector<Ref> RefTable::list(std::span<const std::string> prefixes) const {
    const std::set<std::string_view> ordered(prefixes.begin(), prefixes.end());
    const std::shared_lock lock(mutex_);
    std::vector<Ref> refs;
    std::optional<std::string_view> covered;
    for (const std::string_view prefix : ordered) {
        if (covered && prefix.starts_with(*covered)) {
            continue;
        }
        covered = prefix;
        for (auto ref = refs_.lower_bound(std::string(prefix)); ref != refs_.end() && ref->first.starts_with(prefix);
             ++ref) {
            refs.push_back(ref->second);
        }
    }
    return refs;
}

std::vector<std::optional<std::string>> RefTable::obstacles(std::span<const RefUpdate> updates) const {
    const std::shared_lock lock(mutex_);
    std::vector<std::optional<std::string>> obstacles;
    std::set<std::string> named;
    std::set<std::string> deleted;
    RefsByName created;
    for (const RefUpdate& update : updates) {
        std::optional<std::string>& obstacle = obstacles.emplace_back();
        const auto present = refs_.find(update.name);
        if (!named.insert(update.name).second) {
            obstacle = "the push names it twice";
        } else if ((present == refs_.end() ? Oid{} : present->second.id) != update.from) {
            obstacle = "it has moved since you fetched it";
        } else if (!update.to) {
            deleted.insert(update.name);
        } else if (const auto other = in_the_way(refs_, update.name, deleted)) {
            obstacle = *other + " exists, and git cannot store both";
        } else if (const auto twin = in_the_way(created, update.name, {})) {
            obstacle = *twin + " is in the same push, and git cannot store both";
        } else {
            created[update.name] = {};
        }
    }
    return obstacles;
}

}  // namespace ft
