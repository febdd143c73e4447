#include "gitd/cli/check.hpp"

#include <set>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>
#include <unistd.h>

#include "gitd/app/services.hpp"
#include "gitd/backup/data_files.hpp"
#include "gitd/cli/frozen_data.hpp"
#include "gitd/command_line/failure.hpp"
#include "gitd/host/catalog.hpp"
#include "notes/verify_history.hpp"

namespace ft::cli {
namespace {

constexpr const char* restore_hint = "restore the latest backup into a new directory with gitd restore; keep this one";
// One lost pack makes git complain of thousands of objects.
constexpr std::size_t complaints_max = 5;
// Neighbouring commits share most of their trees; keeping more would only take memory.
constexpr std::size_t remembered_commits_max = 16;
// Recovery writes the state's log, of about 64 MiB at most, again as tables and as packs.
constexpr std::uint64_t recovery_bytes = 256 * mebibyte;

/// Lists the first few problems of one kind, and then how many more there were.
void add_some(std::vector<Problem>& into, const std::string& repository, std::vector<std::string> messages,
              const char* hint) {
    if (messages.size() > complaints_max + 1) {
        messages[complaints_max] = fmt::format("and {} more like these", messages.size() - complaints_max);
        messages.resize(complaints_max + 1);
    }
    for (std::string& message : messages) {
        into.push_back({repository, std::move(message), hint});
    }
}

void check_objects(Repository& repository, CheckReport& report) {
    Command command = repository.store().git({"fsck", "--full", "--no-dangling", "--no-progress"});
    command.environment.emplace_back("LC_ALL=C");
    const Finished fsck = run(command);
    if (fsck.exit_code == 0) {
        return;
    }
    const std::string said = fsck.errors + fsck.output;
    const std::string empty_tree = hash_object(ObjectType::tree, {}).hex();
    std::vector<std::string> complaints;
    for (const std::string_view line : split(said, '\n')) {
        // These judge the form of an object that is whole, and imported history may have such oddities. Git knows the
        // empty tree without storing it. What a broken link leads to is also reported as missing.
        if (!line.ends_with(empty_tree) && !line.starts_with("broken link from") && !line.starts_with("error in ") &&
            !line.starts_with("warning in ") && !line.starts_with("notice: ")) {
            complaints.push_back(fmt::format("git fsck: {}", trim(line)));
        }
    }
    if (fsck.exit_code >= 128) {
        complaints.push_back(fmt::format("git fsck gave up, with status {}", fsck.exit_code));
    }
    add_some(report.damage, repository.settings().name, std::move(complaints), restore_hint);
}

void check_refs(Repository& repository, CheckReport& report) {
    const std::string& name = repository.settings().name;
    const std::string trunk = repository.context().trunk_ref();
    const RefFiles files(repository.store().directory(), trunk);
    const Head head = repository.head();
    std::vector<NamedId> owned{{trunk, head.tip}, {std::string(notes_ref), head.notes}};
    for (const BranchHead& branch : repository.ledger().branch_heads()) {
        owned.push_back({ref_of_branch(branch.branch), branch.tip});
    }
    for (const auto& [ref, wanted] : owned) {
        const Oid found = files.read(ref);
        if (found == wanted) {
            continue;
        }
        const auto shown = [](const Oid& id) { return id ? id.hex() : "nothing"; };
        std::string hint = fmt::format("put it back: git -C DIR/repos/{}.git update-ref {}", name,
                                       wanted ? ref + ' ' + wanted.hex() : "-d " + ref);
        if (ref == trunk && found) {
            hint += fmt::format("; or keep it: gitd repo accept-trunk {} {}", name, found.hex());
        }
        report.damage.push_back(
            {name, fmt::format("{} names {} on disk, but the state has {}", ref, shown(found), shown(wanted)), hint});
    }
}

/// Imported history may have been landed by another server, whose notes did not come with it.
bool has_landed_here(const Objects& objects, const Ledger& ledger, const Oid& id) {
    const ObjectPtr object = objects.find(id);
    const auto commit = object ? parse_commit(object) : fail(ErrorKind::not_found, "it is missing");
    const auto claim = commit ? claim_of(*commit) : std::nullopt;
    return !commit || (claim && ledger.receipt(claim->original));
}

void check_lineage(Repository& repository, const SigningKeys& keys, CheckReport& report) {
    const Objects& objects = repository.store();
    const Head head = repository.head();
    if (!head.tip) {
        return;
    }
    const FiledNotes notes = all_filed_notes(objects, read_notes_tip(objects, head.notes).tree);
    const VerifyOptions standard{.keys = keys.published(), .compare_write_sets = true};
    Tips tips{.trunk = head.tip};
    for (const BranchHead& branch : repository.ledger().branch_heads()) {
        tips.branches[branch.branch] = branch.tip;
    }
    const Survey survey =
        survey_history(objects, tips, notes, read_adoptions(objects, head.adoption_notes, standard.keys));
    std::vector<std::string> failures;
    // The state's trunk holds these, or lacks them, only because an admin accepted a tip from outside.
    std::vector<std::string> accepted;
    Trees trees(objects);
    for (std::size_t at = 0; at < survey.commits.size(); ++at) {
        if (at % remembered_commits_max == 0) {
            trees = Trees(objects);
        }
        const Oid& commit = survey.commits[at];
        const auto filed = notes.find(commit);
        const Checked checked =
            verify_commit(trees, commit, filed == notes.end() ? std::span<const Oid>{} : filed->second, standard);
        if (checked.verdict == Verdict::intact) {
            ++report.landings;
        } else if (has_landed_here(objects, repository.ledger(), commit) ||
                   (filed != notes.end() && !repository.ledger().height_of(commit))) {
            failures.push_back(
                fmt::format("landing {}: {}: {}", commit.hex(), name_of(checked.verdict), checked.reason));
        } else {
            accepted.push_back(fmt::format("{} is on trunk without lineage", commit.hex()));
        }
    }
    for (const Oid& commit : survey.lost) {
        accepted.push_back(fmt::format("landing {} is no longer on trunk", commit.hex()));
    }
    const std::string& name = repository.settings().name;
    add_some(report.damage, name, std::move(failures), restore_hint);
    add_some(report.remarks, name, std::move(accepted),
             "it came with an import or an accepted trunk; git ft verify --all reports it");
}

std::string sha256_of_file(const fs::path& path) {
    const MappedFile file(path);
    Hasher hasher(Hasher::Algorithm::sha256);
    for (std::size_t at = 0; at < file.bytes().size(); at += 16 * mebibyte) {
        hasher.add(file.bytes().substr(at, 16 * mebibyte));
        file.release_pages();
    }
    return hasher.finish();
}

void check_lfs_objects(Repository& repository, CheckReport& report) {
    std::vector<std::string> damaged;
    std::error_code unused;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(repository.lfs().directory(), unused)) {
        if (entry.is_regular_file() && to_hex(sha256_of_file(entry.path())) != entry.path().filename()) {
            damaged.push_back(
                fmt::format("the LFS object {} does not have its hash", entry.path().filename().string()));
        }
    }
    add_some(report.damage, repository.settings().name, std::move(damaged),
             "delete it below lfs/objects, and run git lfs push --all in a clone that has it; or restore a backup");
}

void check_repository(Repository& repository, const SigningKeys& keys, CheckReport& report) {
    using Step = std::function<void()>;
    for (const Step& step :
         {Step([&] { repository.store().flush(); }), Step([&] { check_objects(repository, report); }),
          Step([&] { check_refs(repository, report); }), Step([&] { check_lfs_objects(repository, report); }),
          Step([&] { check_lineage(repository, keys, report); })}) {
        try {
            step();
        } catch (const std::exception& failure) {
            report.damage.push_back({repository.settings().name, failure.what(), restore_hint});
        }
    }
}

void check_copy(const fs::path& copy, CheckReport& report) {
    Storage storage(or_give_up(DataDirectory::open(copy)), {});
    Services services(storage, {}, Services::Use::command);
    // With no writer, what is queued stays queued, and trunk holds still.
    services.pools.stop();
    storage.database.verify();
    const Catalog catalog(services.hosting);
    std::set<fs::path> known;
    for (const std::string& name : catalog.broken()) {
        known.insert(name + ".git");
        report.damage.push_back({name, "it cannot be opened; the line logged above has the cause", restore_hint});
    }
    for (const RepositoryPtr& repository : catalog.all()) {
        known.insert(repository->store().directory().filename());
        check_repository(*repository, storage.keys, report);
    }
    report.repositories = known.size();
    for (const fs::directory_entry& entry : fs::directory_iterator(storage.directory.repositories())) {
        const fs::path packs = entry.path() / "objects/pack";
        if (!known.contains(entry.path().filename()) && fs::is_directory(packs) && !fs::is_empty(packs)) {
            report.damage.push_back({entry.path().stem().string(), "it is in repos, but the state does not know it",
                                     "if it was copied in, move it out and push it; otherwise restore a backup"});
        }
    }
}

/// Hard links need the same file system, so the data's own comes first. A backup has no scratch directory, and is not
/// written to. Running out of room while the copy is recovered would look like damage.
fs::path place_for_copy(const fs::path& root) {
    std::error_code unusable;
    for (const fs::path& place : {root / "scratch", fs::temp_directory_path(unusable)}) {
        if (::access(place.c_str(), W_OK) == 0 && fs::space(place).available >= recovery_bytes) {
            return place;
        }
    }
    give_up(ErrorKind::busy, "there is no room for the copy that is checked",
            fmt::format("free {} MiB, or set TMPDIR to a disk with room for all the data", recovery_bytes / mebibyte));
}

/// The report speaks of the operator's files, and not of their copies.
void name_originals(std::vector<Problem>& problems, const std::string& copy, const std::string& root) {
    for (Problem& problem : problems) {
        boost::replace_all(problem.message, copy, root);
        boost::replace_first(problem.hint, "DIR/", root + '/');
    }
}

}  // namespace

CheckReport check_data(const fs::path& root) {
    CheckReport report;
    if (auto format = check_data_format(root); !format) {
        if (format.error().kind == ErrorKind::unsupported || !fs::exists(root / "state")) {
            throw Failure(format.error());
        }
        report.damage.push_back({{}, "the file format is missing, or holds no version", restore_hint});
        return report;
    }
    // Fails here without git, whose absence would be reported as damage to every repository.
    run_or_throw({.arguments = {"git", "--version"}, .isolate_git = true});
    const FrozenData data(root);
    // Opening the directory would make these anew, and hide their loss.
    for (const char* needed : {"state/CURRENT", "keys/signing"}) {
        if (!fs::exists(data.path() / needed)) {
            report.damage.push_back({{}, fmt::format("{} is missing", needed), restore_hint});
        }
    }
    if (!report.damage.empty()) {
        return report;
    }
    const ScratchDirectory copy(place_for_copy(root));
    share_files(data.path(), copy.path(), data.files());
    try {
        check_copy(copy.path(), report);
    } catch (const std::exception& failure) {
        report.damage.push_back({{}, failure.what(), restore_hint});
    }
    name_originals(report.damage, fs::canonical(copy.path()).string(), root.string());
    return report;
}

}  // namespace ft::cli
