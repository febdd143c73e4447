#include "gitd/checks/assignment.hpp"

#include <ranges>

#include <fmt/core.h>

#include "gitd/checks/checkout.hpp"
#include "gitd/host/check_commands.hpp"
#include "gitd/host/large_files.hpp"
#include "gitd/host/repository.hpp"
#include "gitd/os/log.hpp"
#include "hooks/checks/app_protocol.hpp"
#include "hooks/checks/archive.hpp"
#include "hooks/checks/judge.hpp"
#include "hooks/checks/made_files.hpp"
#include "lanes/checks/runs.hpp"
#include "lanes/generate/generator_scope.hpp"
#include "lanes/merge/attributes.hpp"
#include "lanes/references/imports.hpp"
#include "notes/git/hash.hpp"
#include "notes/git/tree_diff.hpp"
#include "notes/secrets.hpp"

namespace ft {

namespace {

/// Has the helper start the app, unless the order says what to do with it.
void use_in_browser(Check& check) {
    if (!check.serve.empty() && check.run.empty()) {
        check.run =
            fmt::format("exec /tmp/{} browse /tmp/{} {}", given_file::helper, given_file::serve, check.p95_ms_max);
        check.keep.emplace_back(app_protocol::screenshots);
    }
}

/// One path on each line. A name with a line break in it would read as two others.
std::string lines_of_paths(const auto& paths) {
    std::string lines;
    for (const Path& path : paths) {
        lines += path.str().contains('\n') ? "" : path.str() + '\n';
    }
    return lines;
}

}  // namespace

Assignment::Assignment(std::shared_ptr<Repository> repository, RunOrder order, std::string runner)
    : repository_(std::move(repository)), order_(std::move(order)), runner_(std::move(runner)) {}

bool Assignment::prepare(bool setup_network) {
    const Limits& limits = repository_->limits();
    job_ = {.title = fmt::format("{} run {}: {}", repository_->settings().name, to_string(order_.run.id),
                                 order_.run.check.name),
            .check = order_.run.check,
            .setup_network = setup_network,
            .memory_bytes_max = limits.check_memory_bytes_max,
            .processes_max = limits.check_processes_max,
            .disk_bytes_max = limits.check_disk_bytes_max,
            .log_bytes_max = limits.check_log_bytes_max,
            .kept_bytes_max = limits.check_files_bytes_max,
            .makes = order_.run.makes};
    use_in_browser(job_.check);
    const std::uint64_t asked = job_.check.timeout_seconds;
    job_.check.timeout_seconds = asked == 0 ? limits.check_seconds_max : std::min(asked, limits.check_seconds_max);
    try {
        const auto written = write_inputs();
        if (!written) {
            tell({RunResult::Status::crashed, "was not run, because " + written.error().message});
        }
        return written.has_value();
    } catch (const std::exception& failure) {
        give_up(failure.what());
        return false;
    }
}

Result<void> Assignment::write_inputs() {
    directory_.emplace(repository_->scratch());
    const ObjectSet none;
    const LayeredObjects objects(order_.objects ? *order_.objects : none, repository_->store());
    Trees trees(objects);
    // Each file takes at least a page.
    auto files = diff_trees_within(trees, {}, order_.run.tree, {job_.disk_bytes_max / 4096, 4096});
    if (!files) {
        return fail(ErrorKind::too_large, "the tree has too many files (check_disk_bytes_max)");
    }
    std::ranges::copy_if(*files, std::back_inserter(attribute_files_), is_attribute_file);
    const std::map<Path, std::string> large_files = provide_large_files(*files, trees);
    const auto content_file = [&](const Change& file) {
        const auto found = large_files.find(file.path);
        return found != large_files.end() ? found->second : "";
    };
    Checkout checkout(objects, directory());
    if (auto converted = checkout.convert(*files, job_.disk_bytes_max); !converted) {
        return converted;
    }
    // A tool that goes by dates, such as make, must not take the files that are to be made for up to date.
    const GeneratorScope scope({.paths = job_.makes});
    const auto is_outdated = [&](const Path& path) { return scope.makes(path); };
    if (auto written = write_archive(directory() / job_file::tree, *files, checkout, job_.disk_bytes_max, content_file,
                                     is_outdated);
        !written) {
        return written;
    }
    add_given_files(*files, trees);
    if (job_.check.setup.empty()) {
        return {};
    }
    GlobList named;
    std::ranges::for_each(job_.check.setup_files, [&](const std::string& glob) { named.add(glob); });
    std::erase_if(*files, [&](const Change& file) { return !named.covers(file.path); });
    // A runner may serve several servers, whose repositories must not share what they have fetched.
    Hasher key(Hasher::Algorithm::sha256);
    key.add(codec::encode(repository_->settings()))
        .add(codec::encode(job_.check.setup))
        .add(codec::encode(job_.setup_network));
    for (const Change& file : *files) {
        key.add(codec::encode(file.path)).add(codec::encode(file.after.mode)).add(file.after.id.raw());
    }
    if (order_.run.repeats_setup) {
        key.add(codec::encode(order_.run.id));
    }
    job_.setup_key = to_hex(key.finish());
    return write_archive(directory() / job_file::setup, *files, checkout, job_.disk_bytes_max, content_file);
}

/// A run that must test everything is told that everything has changed.
void Assignment::add_given_files(const std::vector<Change>& files, Trees& trees) const {
    const Run& run = order_.run;
    const fs::path archive = directory() / job_file::tree;
    if (!run.check.serve.empty()) {
        append_archive(archive, {{given_file::serve, run.check.serve}});
    } else if (run.check.is_selective) {
        std::vector<Change> changes = diff_trees(trees, run.trunk_tree, run.tree);
        std::erase_if(changes, [&](const Change& change) { return !touches(run.check, {&change, 1}); });
        const auto reached =
            references::files_reached(changes, run.trunk_tree, run.tree, trees, *repository_->context().syntax);
        append_archive(archive, {{given_file::changed, lines_of_paths(changes | std::views::transform(&Change::path))},
                                 {given_file::affected, lines_of_paths(reached)}});
    } else {
        const std::string all = lines_of_paths(files | std::views::transform(&Change::path));
        append_archive(archive, {{given_file::changed, all}, {given_file::affected, all}});
    }
}

bool Assignment::uses_lfs(const Objects& objects) const {
    return std::ranges::any_of(attribute_files_, [&](const Change& file) {
        return objects.read(file.after.id, ObjectType::blob)->data.contains("filter=lfs");
    });
}

/// An object that cannot be had says nothing about the tree, so that is a fault.
std::map<Path, std::string> Assignment::provide_large_files(const std::vector<Change>& files, Trees& trees) const {
    std::map<Path, std::string> provided;
    for (const Change& file : uses_lfs(trees.objects()) ? std::span(files) : std::span<const Change>{}) {
        if (const auto pointer = lfs_object_of(file, order_.run.tree, trees)) {
            const auto path = provide_large_file({file.path, *pointer}, *repository_);
            if (!path) {
                throw Fault(fmt::format("{}; {}", path.error().message, path.error().hint));
            }
            provided.emplace(file.path, *path);
        }
    }
    return provided;
}

/// Does what git-lfs does at `git add`.
Result<void> Assignment::store_large_files(MadeFiles& made, const Objects& objects) const {
    Trees trees(objects);
    for (auto& [path, entry] : made.entries) {
        if (!entry.is_file() || !is_tracked_by_lfs(trees, order_.run.tree, path)) {
            continue;
        }
        if (const ObjectPtr content = made.blobs.read(entry.id, ObjectType::blob);
            !content->data.empty() && !parse_lfs_pointer(content->data)) {
            auto pointer = store_large_file(content->data, *repository_);
            if (!pointer) {
                return pass_on(pointer);
            }
            entry.id = add_object(made.blobs, ObjectType::blob, encode_lfs_pointer(*pointer));
        }
    }
    return {};
}

Result<MadeFiles> Assignment::take_made_files() const {
    auto made = read_made_files(job_, directory() / job_file::kept, repository_->limits());
    const ObjectSet none;
    const LayeredObjects objects(order_.objects ? *order_.objects : none, repository_->store());
    if (auto stored = made ? store_large_files(*made, objects) : Result<void>{}; !stored) {
        return pass_on(stored);
    }
    return made ? Checkout(objects, directory()).check_in(std::move(*made), attribute_files_) : std::move(made);
}

void Assignment::conclude(const Execution& execution) {
    const std::string log = mask_secrets(read_file(directory() / job_file::log).value_or(""));
    RunResult result = judge(job_, execution, log, directory() / job_file::kept);
    if (job_.is_generator() && result.passed()) {
        if (auto made = take_made_files()) {
            result.made = std::make_shared<const MadeFiles>(std::move(*made));
        } else {
            result.status = RunResult::Status::failed;
            result.summary = made.error().message;
        }
    }
    if (!order_.on_result) {
        keep_evidence(log, !result.files.empty());
    }
    tell(std::move(result));
}

void Assignment::keep_evidence(std::string_view log, bool has_files) const {
    const FileCache& evidence = repository_->evidence();
    const auto name_for = [&](const char* file) {
        return evidence_name(repository_->settings().id, order_.run.id, file);
    };
    NewFile(directory() / "masked", 0600).write(log);
    evidence.put(directory() / "masked", name_for(job_file::log));
    if (has_files) {
        evidence.put(directory() / job_file::kept, name_for(job_file::kept));
    }
}

void Assignment::give_up(const std::string& problem) {
    tell({RunResult::Status::error, "could not be run: " + problem});
}

void Assignment::tell(RunResult result) {
    if (result.status == RunResult::Status::error) {
        log_warning("a check could not be run", {{"subject", job_.title}, {"cause", result.summary}});
    }
    ++repository_->counters().runs_by_status.at(static_cast<std::size_t>(result.status));
    result.runner = runner_;
    order_.on_result ? order_.on_result(std::move(result))
                     : report_run_result(*repository_, order_.run.id, std::move(result));
}

}  // namespace ft
