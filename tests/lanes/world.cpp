#include "tests/lanes/world.hpp"

#include <fmt/core.h>

#include "lanes/branches/backports.hpp"
#include "lanes/ledger/gather.hpp"
#include "notes/git/commit.hpp"
#include "notes/git/hash.hpp"
#include "notes/git/tree_diff.hpp"
#include "notes/git/tree_edit.hpp"

namespace ft::test {
namespace {

Files files_in(const Oid& tree, const Objects& objects) {
    Trees trees(objects);
    Files files;
    for (const Change& change : diff_trees(trees, {}, tree)) {
        files[change.path.str()] = objects.read(change.after.id, ObjectType::blob)->data;
    }
    return files;
}

}  // namespace

std::string lock_for(const Files& files) {
    std::string lock;
    for (const auto& [path, content] : files) {
        lock += path.starts_with("deps/") ? path + '\n' : "";
    }
    return lock;
}

World::World(const Files& files) : context_{"repo", "main", this, this, this, this, this, this, &limits, this} {
    context_.log_fault = [this](std::string_view cause) { logged_faults.emplace_back(cause); };
    restart();
    root_ = make_commit(files, {}, "Start");
    ensure(writer_->set_trunk({root_, {{{context_.trunk_ref(), {}, root_}, clones_.all(), {}}}}, clones_).has_value(),
           "the import works");
}

Oid World::change(const Files& files, const Oid& parent, const std::string& message) {
    return make_commit(files, parent ? parent : root_, message);
}

Oid World::make_commit(const Files& files, const Oid& parent, const std::string& message) {
    std::vector<Change> changes;
    for (const auto& [path, content] : files) {
        changes.push_back(
            {Path(path), {}, content ? Entry{Mode::file, add_object(clones_, ObjectType::blob, *content)} : Entry{}});
    }
    Trees trees(everything_);
    const Oid tree = edit_tree(trees, parent ? read_commit(everything_, parent).tree : Oid{}, changes, clones_);
    time += std::chrono::seconds(1);
    return add_object(
        clones_, ObjectType::commit,
        fmt::format("tree {0}\n{1}author A <a@example.com> {2} +0000\ncommitter A <a@example.com> {2} +0000\n\n{3}\n",
                    tree.hex(), parent ? "parent " + parent.hex() + '\n' : "", unix_seconds(time), message));
}

Pending World::push(const Oid& head, const std::string& pusher, const Options& options, const std::string& branch) {
    // Like git, it leaves out what is in the repository or is advertised as kept.
    const Pusher who{pusher, pusher, pusher == "admin" ? Role::admin : Role::agent};
    const Ledger rows = ledger(branch);
    const KeptObjects kept(rows, repository_);
    const ObjectSet advertised = gather(kept, repository_, kept_heads(rows, who, time), limits).value();
    const ObjectSet sent = gather(clones_, LayeredObjects(advertised, repository_), {&head, 1}, limits).value();

    return submit(Submission{who, head, {}, options, time, kept.oldest_chain(time), sent.all(), {}, branch}, rows);
}

Pending World::backport(const Oid& source, const std::string& branch) {
    const Ledger rows = ledger(branch);
    auto submission = make_backport(source, {"agent", "agent", Role::agent}, {}, rows, context_);
    if (submission) {
        share(submission->objects);
    }
    return submit(std::move(submission), rows);
}

Pending World::submit(Refusable<Submission> submission, const Ledger& rows) {
    auto pending = std::make_shared<std::optional<Outcome>>();
    auto push = submission ? prepare(std::move(*submission), context_, rows.head) : pass_on(submission);
    if (push) {
        writer_->submit(std::move(*push), [pending](const Outcome& outcome) {
            ensure(!pending->has_value(), "a push is answered once");
            *pending = outcome;
        });
    } else {
        *pending = Outcome{.refusal = push.error()};
    }
    return pending;
}

void World::make_branch(const std::string& name, const Oid& commit) {
    const RefEdit edit{{{{ref_of_branch(name), {}, commit}, {}, {}}}, "admin"};
    ensure(writer_->edit_refs({edit}).has_value(), "the branch is made");
}

Oid World::merge(const Files& files, const Oid& first, const Oid& second) {
    const Oid alone = make_commit(files, {}, "Merge");
    std::string commit = clones_.read(alone, ObjectType::commit)->data;
    commit.insert(commit.find('\n') + 1,
                  fmt::format("parent {}\n{}", first.hex(), second ? "parent " + second.hex() + '\n' : ""));
    return add_object(clones_, ObjectType::commit, std::move(commit));
}

Ledger World::ledger(const std::string& branch) const {
    Ledger trunk(*this, Ledger::load_head(*this));
    return branch.empty() ? std::move(trunk) : Ledger(*this, trunk.head.on(trunk.branch_head(branch).value()));
}

Oid World::trunk_before(const Oid& commit) const {
    return trunks_before_.contains(commit) ? trunks_before_.at(commit) : Oid{};
}

Oid World::target_of(const std::string& name) const {
    return refs_.contains(name) ? refs_.at(name) : Oid{};
}

std::vector<std::string> World::names_from(const std::string& prefix) const {
    std::vector<std::string> names;
    for (const auto& [name, id] : refs_) {
        if (id && name.starts_with(prefix)) {
            names.push_back(name);
        }
    }
    return names;
}

Outcome World::land(const Oid& head, const std::string& pusher, const Options& options) {
    const Pending pending = push(head, pusher, options);
    settle();
    return pending->value();
}

void World::cycle() {
    draft_cycle();
    while (!in_flight_.empty()) {
        commit_cycle();
    }
}

bool World::draft_cycle() {
    const bool may_draft = in_flight_.empty() || in_flight_.back().record;
    if (may_draft) {
        in_flight_.push_back(writer_->draft_cycle());
    }
    for (const auto& [id, live] : writer_->proposals()) {
        if (const auto& sealed = writer_->branch(writer_->branch_of(id))->branch.upstream.outbox().sealed()) {
            trunks_before_.try_emplace(sealed->tip, writer_->head().tip);
        }
    }
    return may_draft;
}

void World::commit_cycle() {
    if (const auto committed = in_flight_.front().commit(*this); !committed) {
        take_result(writer_->on_failed(std::exchange(in_flight_, {}), committed.error()));
        return;
    }
    CycleResult result = in_flight_.front().take_result();
    in_flight_.erase(in_flight_.begin());
    writer_->on_committed();
    take_result(std::move(result));
}

void World::take_result(CycleResult result) {
    std::ranges::move(result.effects.runs_to_start, std::back_inserter(effects.runs_to_start));
    std::ranges::copy(result.effects.runs_to_cancel, std::back_inserter(effects.runs_to_cancel));
    std::ranges::move(result.effects.questions_for_models, std::back_inserter(effects.questions_for_models));
    if (result.effects.upstream_operation) {
        ensure(!effects.upstream_operation, "a repository has one operation on its upstream at a time");
        effects.upstream_operation = std::move(result.effects.upstream_operation);
    }
    for (Answer& answer : result.answers) {
        answer();
    }
}

void World::restart() {
    effects = {};
    in_flight_.clear();
    writer_.emplace(context_);
}

void World::change_leader() {
    if (std::exchange(effects, {}).upstream_operation) {
        writer_->on_upstream_operation_ended(std::nullopt);
    }
    take_result(writer_->start_over({ErrorKind::busy, "another node has led"}, true));
}

void World::settle() {
    for (writer_->retry(); writer_->has_work();) {
        cycle();
    }
}

Files World::with_dependency(Files files, const std::string& name) {
    files["deps/" + name] = "";
    return {{"deps/" + name, ""}, {"deps.lock", lock_for(files)}};
}

void World::finish_generator(const RunOrder& order) {
    auto made = std::make_shared<MadeFiles>();
    made->entries[Path("deps.lock")] = {Mode::file,
                                        add_object(made->blobs, ObjectType::blob, lock_for(files_of(order)))};
    writer_->on_run_finished(order.run.id, {.status = RunResult::Status::passed, .made = std::move(made)});
}

void World::fetch(const Oid& commit) {
    repository_.add_all(gather(clones_, repository_, {&commit, 1}, limits).value().all());
}

Files World::files_of(const Oid& commit) const {
    return files_in(read_commit(everything_, commit).tree, everything_);
}

Files World::files_of(const RunOrder& order) const {
    const ObjectSet none;
    return files_in(order.run.tree, LayeredObjects(order.objects ? *order.objects : none, repository_));
}

std::vector<std::pair<Oid, Note>> World::lineage() const {
    const Oid notes_tip = ledger().head.notes;
    const auto notes = list_notes(repository_, notes_tip ? read_commit(repository_, notes_tip).tree : Oid{});
    std::vector<std::pair<Oid, Note>> landings;
    for (Oid id = tip(); id != root_; id = read_commit(repository_, id).first_parent()) {
        landings.emplace_back(id, parse_note(repository_.read(notes.at(id), ObjectType::blob)->data).value());
    }
    ensure(landings.size() == notes.size(), "every note has its commit on trunk");
    ensure(gather(repository_, ObjectSet{}, std::vector{tip()}, limits).has_value(),
           "the repository has all that trunk reaches");
    std::ranges::reverse(landings);
    return landings;
}

std::optional<std::string> World::get(std::string_view key) const {
    const auto found = rows_.find(key);
    return found == rows_.end() || found->second.expires.value_or(time) < time ? std::nullopt : found->second.value;
}

void World::scan(std::string_view prefix, std::string_view start, const Visitor& visit) const {
    for (auto row = rows_.lower_bound(std::string(prefix).append(start));
         row != rows_.end() && row->first.starts_with(prefix); ++row) {
        if (const auto value = get(row->first); value && !visit(row->first, *value)) {
            return;
        }
    }
}

Result<void> World::commit(const Record& record) {
    const Disk fate = std::exchange(disk, Disk::sound);
    if (fate == Disk::sound || fate == Disk::fails_and_keeps) {
        ++records;
        for (const RefMove& move : record.moves) {
            trunks_before_.try_emplace(move.update.to, target_of(context_.trunk_ref()));
            ensure(std::exchange(refs_[move.update.name], move.update.to) == move.update.from,
                   "refs move by compare-and-swap");
            repository_.add_all(move.objects);
        }
        for (const Row& row : record.rows) {
            rows_[row.key] = row;
        }
    }
    if (fate == Disk::sound) {
        return {};
    }
    return fail(fate == Disk::refuses ? ErrorKind::busy : ErrorKind::uncertain, "the disk failed");
}

std::shared_ptr<const Policy> World::policy_at(const Oid& tree, const Objects& objects) const {
    Trees trees(objects);
    std::set<std::string> files;
    std::ranges::copy_if(policy_file::all, std::inserter(files, files.end()),
                         [&](const char* file) { return tree && trees.find(tree, Path(file)).leaf().is_blob(); });
    return {std::shared_ptr<void>{}, &policies_.try_emplace(files, rules, files).first->second};
}

ObjectPtr World::find(const Oid& id) const {
    ObjectPtr object = repository_.find(id);
    if (object && object->type == unreadable) {
        throw Fault("the disk cannot be read");
    }
    return object;
}

}  // namespace ft::test
