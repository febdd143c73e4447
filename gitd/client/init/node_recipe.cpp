#include <fmt/core.h>

#include "ft/text.hpp"
#include "gitd/client/init/recipe.hpp"
#include "notes/json.hpp"

namespace ft::client {
namespace {

/// A package manager for Node.js. Each but npm can itself be installed with npm.
struct NodeInstaller {
    std::string name;
    std::string lockfile;  ///< Empty if the project has none.
    std::string package;   ///< What npm installs to get it, with a version.
    std::string install;
    std::string update_lockfile;
};

/// `9.1.0` for `pnpm@9.1.0+sha512.…`, if the manifest pins that program.
std::string pinned_version(const nlohmann::json& manifest, const std::string& program) {
    const std::string pin = json_text(manifest, "packageManager");
    const auto [name, rest] = cut(pin, '@');
    const std::string_view version = cut(rest, '+').first;
    const bool is_plain = version.find_first_not_of("0123456789.-abcdefghijklmnopqrstuvwxyz") == std::string_view::npos;
    return std::string(name == program && is_plain ? version : "");
}

std::optional<NodeInstaller> installer_named(const std::string& name, const ProjectFiles& files,
                                             const std::string& pin) {
    const auto at = [&](const char* usual) { return '@' + (pin.empty() ? usual : pin); };
    if (name == "pnpm" && files.has("pnpm-lock.yaml")) {
        const std::string lock = files.text("pnpm-lock.yaml").substr(0, 30);
        return {{name, "pnpm-lock.yaml",
                 name + at(lock.contains(": 5.")  ? "7"
                           : lock.contains("'6.") ? "8"
                                                  : "10"),
                 "pnpm install --frozen-lockfile",
                 "pnpm install --lockfile-only --no-frozen-lockfile --ignore-scripts"}};
    }
    if (name == "yarn" && files.text("yarn.lock").contains("__metadata:")) {
        return {{name, "yarn.lock", "@yarnpkg/cli-dist" + at("4"), "yarn install --immutable",
                 "yarn install --no-immutable --mode=update-lockfile"}};
    }
    if (name == "yarn" && files.has("yarn.lock")) {
        return {{name, "yarn.lock", name + at("1"), "yarn install --frozen-lockfile", "yarn install --ignore-scripts"}};
    }
    for (const char* lockfile : {"bun.lock", "bun.lockb"}) {
        if (name == "bun" && files.has(lockfile)) {
            return {{name, lockfile, name + at("1"), "bun install --frozen-lockfile",
                     "bun install --lockfile-only --ignore-scripts"}};
        }
    }
    for (const char* lockfile : {"npm-shrinkwrap.json", "package-lock.json"}) {
        if (name == "npm" && files.has(lockfile)) {
            return {{name, lockfile, {}, "npm ci", "npm install --package-lock-only --ignore-scripts"}};
        }
    }
    return std::nullopt;
}

/// Of several lockfiles, `packageManager` tells which one counts.
NodeInstaller find_installer(const ProjectFiles& files, const nlohmann::json& manifest) {
    const std::string pinned(cut(json_text(manifest, "packageManager"), '@').first);
    for (const std::string& name : Words{pinned, "pnpm", "yarn", "bun", "npm"}) {
        if (auto found = installer_named(name, files, pinned_version(manifest, name))) {
            return std::move(*found);
        }
    }
    return {"npm", {}, {}, "npm install --no-package-lock"};
}

/// The start of a set-up, which gets the installer and then changes the manifest for that set-up alone.
std::string preparation(const NodeInstaller& installer, const nlohmann::json& manifest) {
    std::string steps;
    if (!installer.package.empty()) {
        const std::string install = R"(npm install --global --prefix "$FT_TOOLS" )" + installer.package;
        steps = pinned_version(manifest, installer.name).empty()
                    ? fmt::format("{{ command -v {} || {}; }} && ", installer.name, install)
                    : install + " && ";
    }
    // That script builds the project or installs git hooks, and a cache would keep its result after the sources change.
    return steps + (json_has(manifest, "scripts", "prepare") ? "npm pkg delete scripts.prepare && " : "");
}

/// The packages that the manifest takes from the repository itself.
void add_local_packages(const nlohmann::json& manifest, Words& needed) {
    for (const char* kind : {"dependencies", "devDependencies", "optionalDependencies"}) {
        for (const nlohmann::json& wanted : json_member(manifest, kind)) {
            const std::string range = json_string(wanted);
            const auto path = range.starts_with("file:") ? Path::parse(cut(range, ':').second) : std::nullopt;
            if (path && !path->is_root()) {
                needed.push_back('/' + path->str());
            }
        }
    }
}

}  // namespace

std::optional<Recipe> node_recipe(const ProjectFiles& files) {
    const nlohmann::json manifest = json_or_null(files.text("package.json"));
    if (!manifest.is_object()) {
        return std::nullopt;
    }
    const NodeInstaller installer = find_installer(files, manifest);
    const bool has_workspaces = json_has(manifest, "workspaces") || files.has("pnpm-workspace.yaml");
    const std::string manifests = has_workspaces ? "package.json" : "/package.json";
    const std::string script = json_text(manifest, "scripts", "test");
    const std::string run = installer.name + (installer.name == "bun" ? " run test" : " test");
    Recipe recipe{.name = installer.name,
                  .marker = "package.json",
                  .programs = {"node", "npm"},
                  .check = {.run = script.empty() || script.contains("no test specified") ? "" : run},
                  .protect = {"jest.config.*", "vitest.config.*", "vitest.workspace.*", "playwright.config.*",
                              ".mocharc.*", "/.npmrc", "/.yarnrc*", "/bunfig.toml"},
                  .protect_keys = {{manifests, {"scripts", "workspaces", "packageManager", "jest", "mocha", "ava"}}}};
    add_named_files(script, files, false, recipe.protect);
    recipe.protect.erase("/package.json");
    Words needed{manifests};
    for (const char* path : {installer.lockfile.c_str(), ".npmrc", ".yarnrc", ".yarnrc.yml", ".yarn",
                             "pnpm-workspace.yaml", ".pnpmfile.cjs", "bunfig.toml", "patches"}) {
        needed.insert(needed.end(), files.has(path) || files.has_under(path) ? 1 : 0, std::string("/") + path);
    }
    add_local_packages(manifest, needed);
    const std::string first = preparation(installer, manifest);
    if (!installer.lockfile.empty() || has_workspaces || !json_member(manifest, "dependencies").empty() ||
        !json_member(manifest, "devDependencies").empty()) {
        recipe.check.setup = recipe.work.command = first + installer.install;
        recipe.check.setup_files = recipe.work.files = needed;
    }
    if (installer.install.contains("--immutable")) {
        recipe.work.variables = {{"YARN_GLOBAL_FOLDER", "$FT_TOOLS/yarn"}};
    }
    if (!installer.lockfile.empty()) {
        recipe.generator =
            lockfile_generator(installer.lockfile, {manifests}, first + installer.update_lockfile, needed);
    }
    if (!recipe.check.run.empty() && json_has(manifest, "scripts", "build")) {
        recipe.other_checks.emplace_back(recipe.check).run = installer.name + " run build && " + run;
    }
    return recipe;
}

}  // namespace ft::client
