#include "gitd/client/init/recipe.hpp"

#include <fmt/core.h>

#include "ft/text.hpp"

namespace ft::client {
namespace {

std::optional<Recipe> cargo_recipe(const ProjectFiles& files) {
    if (!files.has("Cargo.toml")) {
        return std::nullopt;
    }
    const std::string manifest = files.text("Cargo.toml");
    const bool is_workspace = manifest.contains("[workspace]");
    Recipe recipe{
        .name = "Cargo",
        .marker = "Cargo.toml",
        .programs = {"cargo", "rustc", "cc"},
        .check = {.run = is_workspace ? "cargo test --workspace" : "cargo test"},
        .protect = {"/.cargo/", "build.rs"},
        .protect_keys = {{"Cargo.toml",
                          {"package.autotests", "package.autobins", "package.autolib", "package.build", "lib", "bin",
                           "test", "workspace.members", "workspace.default-members", "workspace.exclude"}}}};
    const bool is_locked = files.has("Cargo.lock");
    // Cargo reads no manifest whose targets are missing.
    const Words needed{"Cargo.toml", "/Cargo.lock", "/.cargo/", "/rust-toolchain*", "lib.rs", "main.rs"};
    if (is_locked ? files.text("Cargo.lock").contains("\nsource = ")
                  : is_workspace || manifest.contains("dependencies")) {
        recipe.check.setup = is_locked ? "cargo fetch --locked" : "cargo fetch";
        recipe.check.setup_files = needed;
        recipe.check.run += " --offline";
        recipe.work = {recipe.check.setup, {"Cargo.toml", "/Cargo.lock"}, {}, {{"CARGO_HOME", "$FT_TOOLS/cargo"}}};
    }
    if (is_locked) {
        recipe.generator = lockfile_generator("Cargo.lock", {"Cargo.toml"}, "cargo update --workspace",
                                              {"Cargo.toml", "/Cargo.lock", "/.cargo/", "/rust-toolchain*", "*.rs"});
    }
    return recipe;
}

std::optional<Recipe> go_recipe(const ProjectFiles& files) {
    if (!files.has("go.mod")) {
        return std::nullopt;
    }
    Recipe recipe{.name = "Go", .marker = "go.mod", .programs = {"go"}, .check = {.run = "go test ./..."}};
    if (files.text("go.mod").contains("require") && !files.has("vendor/modules.txt")) {
        recipe.check.setup = "go mod download";
        recipe.check.setup_files = {"go.mod", "go.sum", "/go.work", "/go.work.sum"};
        // Go makes its cache read only, and the worktree could then not be deleted.
        recipe.work = {recipe.check.setup,
                       recipe.check.setup_files,
                       {},
                       {{"GOMODCACHE", "$FT_TOOLS/go"}, {"GOFLAGS", "-modcacherw"}}};
        recipe.generator = lockfile_generator("go.sum", {"/go.mod"}, "go list -mod=mod -deps -test ./... >/dev/null",
                                              {"go.mod", "go.sum", "*.go"});
    }
    return recipe;
}

std::optional<Recipe> cmake_recipe(const ProjectFiles& files) {
    if (!files.has("CMakeLists.txt")) {
        return std::nullopt;
    }
    const std::string folder = files.has_under("build") ? "build-check" : "build";
    const auto run_with = [&](std::string_view options) {
        return fmt::format(
            "cmake -B {0}{1} && cmake --build {0} -j $(nproc) && ctest --test-dir {0} "
            "--output-on-failure --output-junit junit.xml",
            folder, options);
    };
    Recipe recipe{.name = "CMake",
                  .marker = "CMakeLists.txt",
                  .programs = {"cmake", "make", "cc"},
                  .check = {.run = run_with(""), .reports = {folder + "/junit.xml"}},
                  .protect = {"/CMakeLists.txt"}};
    for (const std::string& path : files.paths()) {
        const std::string lists = path.ends_with("/CMakeLists.txt") ? ascii_lower(files.text(path)) : "";
        if (lists.contains("add_test") || lists.contains("_discover_tests")) {
            recipe.protect.insert('/' + path);
        }
    }
    // For a project that downloads its dependencies as it is configured.
    recipe.other_checks = {{.run = run_with(" -DFETCHCONTENT_FULLY_DISCONNECTED=ON"),
                            .setup = "cmake -B " + folder,
                            .setup_files = {"*"},
                            .reports = recipe.check.reports}};
    return recipe;
}

std::optional<Recipe> gradle_recipe(const ProjectFiles& files) {
    return files.has("gradlew") ? std::optional(Recipe{.name = "Gradle",
                                                       .marker = "gradlew",
                                                       .programs = {"java"},
                                                       .check = {.run = "./gradlew test"},
                                                       .protect = {"/gradlew", "/gradle/wrapper/"}})
                                : std::nullopt;
}

std::optional<Recipe> maven_recipe(const ProjectFiles& files) {
    if (!files.has("pom.xml")) {
        return std::nullopt;
    }
    // Maven fetches a test framework's runner only when it finds a test, so each module gets an empty one.
    const std::string setup = R"(for pom in $(find . -name pom.xml); do
  mkdir -p "${pom%/*}/src/test/java" && echo 'class FetchTest {}' >"${pom%/*}/src/test/java/FetchTest.java"
done
mvn --batch-mode --quiet test; status=$?
find . -name FetchTest.java -delete; find . -name pom.xml -printf '%h/target\0' | xargs -0 rm -rf
find . -path '*/src/test/java' -empty -delete; exit $status)";
    Recipe recipe{.name = "Maven",
                  .marker = "pom.xml",
                  .programs = {"mvn", "javac"},
                  .check = {.run = "mvn --batch-mode --offline test",
                            .setup = setup,
                            .setup_files = {"pom.xml", "/.mvn/"},
                            .reports = {"**/target/surefire-reports/TEST-*.xml"}},
                  .protect = {"/.mvn/"}};
    recipe.work = {
        "mvn --batch-mode --quiet test -DskipTests && find . -name pom.xml -printf '%h/target\\0' | xargs -0 rm -rf",
        recipe.check.setup_files,
        {},
        {{"MAVEN_OPTS", "-Dmaven.repo.local=$FT_TOOLS/maven"}}};
    return recipe;
}

/// The first kind of project that has tests, or else the first at all.
Recipe recipe_by_manifest(const ProjectFiles& files) {
    std::optional<Recipe> first;
    for (const auto find :
         {node_recipe, cargo_recipe, go_recipe, python_recipe, cmake_recipe, gradle_recipe, maven_recipe}) {
        if (auto found = find(files); found && !found->check.run.empty()) {
            return std::move(*found);
        } else if (!first) {
            first = std::move(found);
        }
    }
    return first.value_or(Recipe{});
}

/// Has the recipe run `command` first. The manifest's own command remains to be tried, unless `is_given`.
void prefer_command(Recipe& recipe, const std::string& command, bool is_given) {
    const Check own = std::exchange(
        recipe.check, {.run = command, .setup = recipe.check.setup, .setup_files = recipe.check.setup_files});
    if (is_given || own.run.empty()) {
        recipe.other_checks.clear();
    } else {
        recipe.other_checks.insert(recipe.other_checks.begin(), own);
    }
}

}  // namespace

ProjectFiles::ProjectFiles(const Clone& clone) : root_(clone.worktree()) {
    const std::string listed = clone.git({"ls-files", "-z", "--cached", "--others", "--exclude-standard"});
    for (const std::string_view path : split(listed, '\0')) {
        paths_.emplace(path);
    }
}

bool ProjectFiles::has_under(const std::string& directory) const {
    const auto first = paths_.lower_bound(directory + '/');
    return first != paths_.end() && first->starts_with(directory + '/');
}

std::string ProjectFiles::text(const std::string& path) const {
    return has(path) && fs::is_regular_file(root_ / path) ? read_file(root_ / path).value_or("") : "";
}

Generator lockfile_generator(const std::string& lockfile, Words from, const std::string& command, Words setup_files) {
    return {{'/' + lockfile},
            std::move(from),
            {.run = fmt::format("cp ~/{} .", lockfile),
             .setup = fmt::format("{} && cp {} ~", command, lockfile),
             .setup_files = std::move(setup_files)}};
}

void add_named_files(std::string command, const ProjectFiles& files, bool scripts_only, std::set<std::string>& named) {
    std::ranges::replace_if(
        command, [](char letter) { return std::string_view("\t\r\n;&|()<>\"'`=@").contains(letter); }, ' ');
    for (const std::string_view word : split(command, ' ')) {
        const auto path = word.size() < 200 ? Path::parse(word) : std::nullopt;
        if (!path || !files.has(path->str())) {
            continue;
        }
        const std::string text = files.text(path->str());
        const bool is_script = word.ends_with(".sh") || text.starts_with("#!");
        if ((is_script || !scripts_only) && named.insert('/' + path->str()).second && is_script) {
            add_named_files(text, files, true, named);
        }
    }
}

Recipe find_recipe(const ProjectFiles& files, const std::optional<std::string>& given) {
    Recipe recipe = recipe_by_manifest(files);
    const std::string makefile = '\n' + files.text("Makefile");
    const std::string command = given.value_or(files.has("test.sh")           ? "sh test.sh"
                                               : makefile.contains("\ntest:") ? "make test"
                                                                              : "");
    // Beside a CMake project with tests, a Makefile is a second way to build, whose `test` is often a mere sample.
    const std::string lists = recipe.name == "CMake" ? ascii_lower(files.text("CMakeLists.txt")) : "";
    if (!given && command == "make test" && (lists.contains("enable_testing") || lists.contains("include(ctest"))) {
        return recipe;
    }
    if (!command.empty()) {
        // Without ctest's report, nothing would notice the tests that a directory stops adding.
        if (!lists.empty()) {
            recipe.protect.emplace("CMakeLists.txt");
        }
        prefer_command(recipe, command, given.has_value());
        add_named_files(command, files, false, recipe.protect);
    }
    if ((' ' + command + ' ').contains(" make ")) {
        recipe.programs.emplace_back("make");
        recipe.protect.insert({"/Makefile", "/GNUmakefile", "/makefile"});
        add_named_files(makefile, files, true, recipe.protect);
    }
    if (recipe.check.run.empty()) {
        recipe.protect.emplace("/test.sh");
    }
    return recipe;
}

}  // namespace ft::client
