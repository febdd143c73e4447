#include <fmt/core.h>
#include <toml++/toml.h>

#include "gitd/client/init/recipe.hpp"
#include "hooks/agent/shell/tokens.hpp"

namespace ft::client {
namespace {

constexpr const char* make_environment = R"(python3 -m venv "$FT_TOOLS" && "$FT_TOOLS/bin/pip" install --quiet)";
constexpr const char* run_pytest = "python3 -m pytest --junitxml=junit.xml";
constexpr auto test_group_names = std::to_array<const char*>({"test", "tests", "testing", "dev"});

toml::table read_project(const ProjectFiles& files) {
    try {
        return toml::parse(files.text("pyproject.toml"));
    } catch (const toml::parse_error&) {
        return {};
    }
}

/// The first of `test_group_names` that `groups` has. Empty if it has none.
std::string test_group(toml::node_view<const toml::node> groups) {
    const auto* found =
        std::ranges::find_if(test_group_names, [&](const char* name) { return groups[name].is_array(); });
    return found != test_group_names.end() ? *found : "";
}

/// The arguments with which pip installs the project and what its tests need.
std::string pip_arguments(const ProjectFiles& files, const toml::table& project) {
    std::string arguments;
    for (const char* file : {"requirements.txt", "requirements-dev.txt", "requirements-test.txt",
                             "requirements_dev.txt", "dev-requirements.txt", "test-requirements.txt",
                             "requirements/test.txt", "requirements/tests.txt", "tests/requirements.txt"}) {
        arguments += files.has(file) ? fmt::format(" -r {}", file) : "";
    }
    const auto group = project["dependency-groups"][test_group(project["dependency-groups"])];
    for (std::size_t at = 0; group[at]; ++at) {
        arguments += group[at].is_string() ? ' ' + agent::shell::quote(group[at].value_or("")) : "";
    }
    if (project.contains("build-system") || project["project"]["dependencies"] || files.has("setup.py")) {
        const std::string extra = test_group(project["project"]["optional-dependencies"]);
        arguments += extra.empty() ? " -e ." : fmt::format(" -e '.[{}]'", extra);
    }
    return arguments;
}

void use_uv(Recipe& recipe, const toml::table& project) {
    const std::string get_uv = fmt::format("{{ command -v uv || {{ {} uv; }}; }} && ", make_environment);
    const std::string group = test_group(project["dependency-groups"]);
    const std::string extra = test_group(project["project"]["optional-dependencies"]);
    recipe.name = "uv";
    recipe.check.setup = get_uv + "uv sync --frozen" + (group.empty() || group == "dev" ? "" : " --group " + group) +
                         (extra.empty() ? "" : " --extra " + extra);
    recipe.check.run = fmt::format("uv run --offline --no-sync {}", run_pytest);
    recipe.work.variables = {{"UV_PYTHON_INSTALL_DIR", "$FT_TOOLS/python"}};
    recipe.generator = lockfile_generator("uv.lock", {"pyproject.toml"}, get_uv + "uv lock", recipe.check.setup_files);
}

}  // namespace

std::optional<Recipe> python_recipe(const ProjectFiles& files) {
    const Words markers{"pyproject.toml", "pytest.ini", "setup.py", "requirements.txt"};
    const auto marker = std::ranges::find_if(markers, [&](const std::string& name) { return files.has(name); });
    const bool has_test_files = std::ranges::any_of(
        files.paths(), [](const std::string& path) { return path.ends_with(".py") && path.contains("test"); });
    if (marker == markers.end() || (*marker == "requirements.txt" && !has_test_files)) {
        return std::nullopt;
    }
    const toml::table project = read_project(files);
    // A build reads the package's version and description from these.
    const Words needed{
        "pyproject.toml",   "/setup.{py,cfg}", "*requirements*", "/uv.lock",
        "/.python-version", "/README*",        "/LICEN[CS]E*",   "/{,src/}*/{__init__,__about__,*version*}.py"};
    const std::string arguments = pip_arguments(files, project);
    Recipe recipe{.name = "pip",
                  .marker = *marker,
                  .programs = {"python3"},
                  .check = {.run = run_pytest,
                            .setup = fmt::format("{} pytest{}", make_environment, arguments),
                            .setup_files = needed,
                            .reports = {"junit.xml"}},
                  .protect = {"conftest.py", "pytest.ini", "/tox.ini", "/setup.cfg"},
                  .protect_keys = {{"/pyproject.toml", {"tool.pytest"}}}};
    if (files.has("uv.lock")) {
        use_uv(recipe, project);
    } else if (arguments.empty()) {
        // The machine's own pytest may do, and needs no network.
        recipe.other_checks.push_back(
            std::exchange(recipe.check, {.run = run_pytest, .reports = recipe.check.reports}));
    } else {
        recipe.other_checks.push_back({.run = run_pytest, .reports = recipe.check.reports});
    }
    recipe.work.command = recipe.check.setup;
    recipe.work.files = recipe.check.setup_files;
    return recipe;
}

}  // namespace ft::client
