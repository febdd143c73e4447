#include <fnmatch.h>

#include "lanes/lockfiles/cargo_lock.hpp"
#include "lanes/lockfiles/semver.hpp"
#include "lanes/lockfiles/toml_file.hpp"

namespace ft::lockfiles {
namespace {

// Bounds the directories that are searched for a workspace's members. The largest workspaces have about 600.
constexpr std::size_t member_directories_max = 5'000;

using TomlView = toml::node_view<const toml::node>;

/// Where `relative` leads from `directory`. None if that is outside the workspace.
std::optional<Path> follow_path(Path directory, std::string_view relative) {
    for (const std::string_view name : split(relative, '/')) {
        if (name == ".." && directory.is_root()) {
            return std::nullopt;
        }
        directory = name == ".." ? directory.parent() : name.empty() || name == "." ? directory : directory / name;
    }
    return directory;
}

std::vector<std::string> strings_in(TomlView list) {
    std::vector<std::string> strings;
    if (const toml::array* items = list.as_array()) {
        std::ranges::transform(*items, std::back_inserter(strings),
                               [](const toml::node& item) { return item.value_or(std::string{}); });
    }
    return strings;
}

/// What a package's own features switch on in each dependency, as `serde?/derive` does.
using ForwardedFeatures = std::map<std::string, std::set<std::string>, std::less<>>;

ForwardedFeatures forwarded_features(const toml::table& manifest) {
    ForwardedFeatures forwarded;
    if (const toml::table* features = manifest["features"].as_table()) {
        for (const auto& [name, switched] : *features) {
            for (const std::string& each : strings_in(TomlView(&switched))) {
                if (const auto [dependency, feature] = cut(each, '/'); !feature.empty()) {
                    forwarded[std::string(cut(dependency, '?').first)].emplace(feature);
                }
            }
        }
    }
    return forwarded;
}

/// A feature that one of the project's packages asks of a dependency.
struct FeatureUse {
    std::string user;
    std::string table;  ///< Such as `dev-dependencies`.
    std::string dependency;
    std::string feature;

    auto operator<=>(const FeatureUse&) const = default;
};

/// One version of a workspace, as its manifests and its lockfile describe it.
struct Workspace {
    CargoLock lock;
    Flaws flaws;  ///< Where the two disagree.
    std::set<FeatureUse> features;
};

/// Compares each manifest of a workspace with its package's entry in the lockfile.
class WorkspaceCheck {
public:
    WorkspaceCheck(const Folder& folder, std::string_view root_manifest, std::string_view lockfile)
        : folder_(folder), root_(parse_toml(root_manifest, "Cargo.toml")), lock_(CargoLock::parse(lockfile)) {}

    [[nodiscard]] Workspace read() {
        visit_later({});
        if (const toml::array* members = root_["workspace"]["members"].as_array()) {
            for (const toml::node& pattern : *members) {
                visit_matches({}, pattern.value_or(std::string_view{}));
            }
        }
        while (!pending_.empty()) {
            const Path directory = std::move(pending_.back());
            pending_.pop_back();
            if (const auto text = folder_.read(directory / "Cargo.toml")) {
                check_package(directory, parse_toml(*text, (directory / "Cargo.toml").str()));
            }
        }
        for (const auto& [id, crate] : lock_.crates) {
            if (id.is_own() && !packages_.contains(id.name)) {
                flaws_.insert(fmt::format("it would lock {}, which has no manifest in the workspace", id.name));
            }
        }
        return {std::move(lock_), std::move(flaws_), std::move(features_)};
    }

private:
    void visit_later(const Path& directory) {
        if (visited_.insert(directory).second) {
            pending_.push_back(directory);
        }
    }

    void visit_matches(const Path& directory, std::string_view pattern) {
        if (++directories_ > member_directories_max) {
            throw Unmergeable{fmt::format("its workspace has more than {} directories", member_directories_max)};
        }
        const auto [first, rest] = cut(pattern, '/');
        if (pattern.empty()) {
            visit_later(directory);
        } else if (first == ".") {
            visit_matches(directory, rest);
        } else {
            for (const TreeItem& item :
                 folder_.trees->at(folder_.trees->find(folder_.tree, directory).subtree()).items()) {
                if (item.entry.is_tree() &&
                    fnmatch(std::string(first).c_str(), std::string(item.name).c_str(), 0) == 0) {
                    visit_matches(directory / item.name, rest);
                }
            }
        }
    }

    void check_package(const Path& directory, const toml::table& manifest) {
        const std::string name = manifest["package"]["name"].value_or("");
        if (name.empty()) {
            return;
        }
        packages_.insert(name);
        const auto locked = lock_.crates.find({name});
        if (locked == lock_.crates.end()) {
            flaws_.insert(fmt::format("it would lack {}, a package of the workspace", name));
            return;
        }
        const TomlView own = manifest["package"]["version"];
        const std::string version = (own.is_table() ? root_["workspace"]["package"]["version"] : own).value_or("0.0.0");
        if (version != locked->second.version) {
            flaws_.insert(fmt::format("it would lack version {} of {}, which its manifest gives", version, name));
        }
        std::set<CrateId> unclaimed = locked->second.dependencies;
        const auto forwarded = forwarded_features(manifest);
        for (const auto& [kind, table] : dependency_tables(manifest)) {
            for (const auto& [key, written] : *table) {
                const auto asked = features_asked(key.str(), TomlView(&written), forwarded);
                for (const CrateId& id : check_dependency(directory, *locked, key.str(), TomlView(&written))) {
                    unclaimed.erase(id);
                    for (const std::string& feature : asked) {
                        features_.insert({name, std::string(kind), id.name, feature});
                    }
                }
            }
        }
        for (const CrateId& extra : unclaimed) {
            flaws_.insert(fmt::format("{} would depend on {}, which its manifest does not ask for", name, extra.name));
        }
    }

    static std::vector<std::pair<std::string_view, const toml::table*>> dependency_tables(const toml::table& manifest) {
        std::vector<TomlView> owners{TomlView(&manifest)};
        if (const toml::table* targets = manifest["target"].as_table()) {
            for (const auto& [platform, target] : *targets) {
                owners.emplace_back(&target);
            }
        }
        std::vector<std::pair<std::string_view, const toml::table*>> tables;
        for (const TomlView& owner : owners) {
            for (const std::string_view kind :
                 {"dependencies", "dev-dependencies", "dev_dependencies", "build-dependencies", "build_dependencies"}) {
                if (const toml::table* table = owner[kind].as_table()) {
                    tables.emplace_back(kind, table);
                }
            }
        }
        return tables;
    }

    /// With those that the workspace's entry asks for, if `written` inherits that.
    [[nodiscard]] std::vector<std::string> features_asked(std::string_view key, TomlView written,
                                                          const ForwardedFeatures& forwarded) const {
        const TomlView wanted =
            written["workspace"].value_or(false) ? root_["workspace"]["dependencies"][key] : written;
        std::vector<std::string> asked = strings_in(written["features"]);
        std::ranges::move(strings_in(wanted["features"]), std::back_inserter(asked));
        if (wanted["default-features"].value_or(wanted["default_features"].value_or(true)) ||
            written["default-features"].value_or(false)) {
            asked.emplace_back("default");
        }
        if (const auto more = forwarded.find(key); more != forwarded.end()) {
            std::ranges::copy(more->second, std::back_inserter(asked));
        }
        return asked;
    }

    /// Returns the locked packages that meet the requirement.
    std::vector<CrateId> check_dependency(const Path& directory, const std::pair<const CrateId, Crate>& user,
                                          std::string_view key, TomlView written) {
        const bool inherits = written["workspace"].value_or(false);
        const TomlView wanted = inherits ? root_["workspace"]["dependencies"][key] : written;
        const std::string name(wanted["package"].value_or(key));
        const std::string range = (wanted.is_string() ? wanted : wanted["version"]).value_or("");
        if (const auto path = follow_path(inherits ? Path{} : directory, wanted["path"].value_or(std::string_view{}))) {
            visit_later(*path);
        }
        std::vector<CrateId> meeting;
        const std::set<CrateId>& locked = user.second.dependencies;
        for (auto id = locked.lower_bound({name}); id != locked.end() && id->name == name; ++id) {
            if (wanted && (range.empty() || satisfies(lock_.crates.at(*id).version, range, RangeSyntax::cargo))) {
                meeting.push_back(*id);
            }
        }
        if (meeting.empty()) {
            flaws_.insert(fmt::format("{} requires {} {}, which it would not lock", user.first.name, name,
                                      range.empty() ? "*" : range));
        }
        return meeting;
    }

    Folder folder_;
    const toml::table root_;
    CargoLock lock_;
    std::set<Path> visited_;
    std::vector<Path> pending_;
    std::size_t directories_ = 0;
    std::set<std::string> packages_;
    Flaws flaws_;
    std::set<FeatureUse> features_;
};

Workspace read_workspace(const Folder& folder, std::string_view lockfile) {
    const auto manifest = folder.read(Path("Cargo.toml"));
    const auto lock = folder.read(Path(std::string(lockfile)));
    return manifest && lock ? WorkspaceCheck(folder, *manifest, *lock).read() : Workspace{};
}

/// A feature that another package had switched on already leaves no trace in the lockfile of the side that asks for it.
void check_new_features(const Workspace& adding, const Workspace& other, const Workspace& merged) {
    std::set<std::string_view> names;
    for (const FeatureUse& use : adding.features) {
        if (merged.features.contains(use) && !other.features.contains(use)) {
            names.insert(use.dependency);
        }
    }
    std::vector<CrateId> newly_used;
    for (const auto& [id, crate] : adding.lock.crates) {
        newly_used.insert(newly_used.end(), names.contains(id.name) ? 1 : 0, id);
    }
    check_features_kept(adding.lock, std::move(newly_used), merged.lock);
}

}  // namespace

void check_cargo_workspace(Trees& trees, const LockfileFolders& folders, std::string_view lockfile) {
    const Workspace trunk = read_workspace({&trees, folders.trunk}, lockfile);
    const Workspace theirs = read_workspace({&trees, folders.theirs}, lockfile);
    const Workspace merged = read_workspace({&trees, folders.merged}, lockfile);
    refuse_new_flaws(merged.flaws, [&] { return trunk.flaws; }, [&] { return theirs.flaws; });
    check_new_features(trunk, theirs, merged);
    check_new_features(theirs, trunk, merged);
}

}  // namespace ft::lockfiles
