#include "lanes/upstream/bring_back.hpp"

#include <map>
#include <ranges>
#include <set>

#include <fmt/format.h>

#include "ft/text.hpp"
#include "lanes/ledger/gather.hpp"
#include "lanes/upstream/pull_state.hpp"
#include "lanes/validate/patched_tree.hpp"
#include "notes/excerpt.hpp"
#include "notes/git/hash.hpp"
#include "notes/git/tree_diff.hpp"
#include "notes/keys.hpp"
#include "notes/message.hpp"
#include "notes/seal.hpp"
#include "notes/signature.hpp"

namespace ft {
namespace {

using enum PatchedTree::Fallback;

constexpr std::string_view main_trailer = "FT-Brought-Back";
constexpr std::string_view carried_trailer = "FT-Carried";
constexpr std::string_view conflict_trailer = "FT-Conflict";

constexpr std::size_t named_commits_max = 20;
// Landings wait while these are compared with main.
constexpr std::uint64_t compared_landings_max = 2'000;

/// Works out which of main's new content is trunk's own work, and merges the rest.
class MainMerger {
public:
    MainMerger(const Oid& main, const Ledger& ledger, const Context& context)
        : main_(main),
          ledger_(&ledger),
          objects_(context.objects),
          state_(pull_state(ledger)),
          carried_(state_.carried),
          policy_(context.screen->policy_at(ledger.head.tree, *objects_)),
          rules_{.policy = policy_.get(), .syntax = context.syntax} {
        find_new_commits();
        index_landed_versions();
        std::ranges::for_each(new_commits_, [this](const Oid& id) { find_own_work_in(id); });
    }

    /// Trunk's tree with others' changes. Its `made` has all that it needs.
    [[nodiscard]] PatchedTree merge() const {
        PatchedTree expected = main_with_own_work();
        const LayeredObjects objects(expected.made, *objects_);
        Trees trees(objects);
        std::vector<Change> foreign = diff_trees(trees, expected.tree, tree_of(main_));
        // A version that has landed since main was last brought back holds nothing new, however it got there.
        std::erase_if(foreign, [&](const Change& change) {
            return change.after.exists() && landed_at(change) > state_.brought_height;
        });
        PatchedTree merged{ledger_->head.tree};
        merged.apply(expected.tree, std::move(foreign), objects, rules_, keep);
        merged.made.add_all(expected.made.all());
        return merged;
    }

    [[nodiscard]] const std::vector<Oid>& new_commits() const { return new_commits_; }
    [[nodiscard]] Oid newly_carried() const { return carried_ != state_.carried ? carried_ : Oid{}; }

private:
    [[nodiscard]] Oid tree_of(const Oid& commit) const { return tree_of_commit(*objects_, commit); }
    [[nodiscard]] std::uint64_t height_of(const Oid& commit) const { return ledger_->height_of(commit).value_or(0); }

    [[nodiscard]] std::vector<Change> changes_between(const Oid& from, const Oid& to) const {
        Trees trees(*objects_);
        return diff_trees(trees, tree_of(from), tree_of(to));
    }

    void note_carried(const Oid& commit) { carried_ = height_of(commit) > height_of(carried_) ? commit : carried_; }

    /// A commit of trunk that main reaches has got there by a merge, with all before it.
    void find_new_commits() {
        std::set<Oid> seen{main_};
        for (std::vector<Oid> waiting{main_}; !waiting.empty();) {
            const Oid id = waiting.back();
            waiting.pop_back();
            if (ledger_->is_on_line(id)) {
                note_carried(id);
            } else if (!ledger_->height_of(id)) {
                new_commits_.push_back(id);
                std::ranges::copy_if(read_commit(*objects_, id).parents, std::back_inserter(waiting),
                                     [&](const Oid& parent) { return seen.insert(parent).second; });
            }
        }
    }

    void index_landed_versions() {
        const std::uint64_t tip = ledger_->head.height;
        const std::uint64_t from =
            std::max({height_of(carried_), tip - std::min(tip, compared_landings_max), std::uint64_t{1}});
        for (std::uint64_t height = from + 1; height <= tip; ++height) {
            const Oid commit = ledger_->commit_at(height);
            if (!read_brought_back(commit, *objects_)) {
                for (const Change& change : changes_between(ledger_->commit_at(height - 1), commit)) {
                    landed_versions_[{change.path, change.after.mode, change.after.id}] = height;
                }
            }
        }
    }

    /// The height of the last landing that made the file what `change` makes it. Zero if there is none.
    [[nodiscard]] std::uint64_t landed_at(const Change& change) const {
        const auto found = landed_versions_.find({change.path, change.after.mode, change.after.id});
        return found != landed_versions_.end() ? found->second : 0;
    }

    void find_own_work_in(const Oid& id) {
        const auto& pull = state_.open;
        if (pull && (id == pull->head || id == pull->merged_as)) {
            note_carried(pull->commit);
        }
        const Commit commit = read_commit(*objects_, id);
        if (commit.parents.size() != 1) {
            return;
        }
        const std::vector<Change> changes = changes_between(commit.first_parent(), id);
        std::uint64_t newest = 0;
        std::ranges::for_each(changes, [&](const Change& change) { newest = std::max(newest, landed_at(change)); });
        for (const Oid& candidate : {pull ? pull->commit : Oid{}, newest > 0 ? ledger_->commit_at(newest) : Oid{}}) {
            if (height_of(candidate) > height_of(carried_) && is_squash_of(candidate, commit, changes)) {
                note_carried(candidate);
            }
        }
        for (const Trailer& trailer : ft_trailers(commit.message)) {
            // Whoever picked the landing may have left out some of its files, and trunk must not lose those.
            for (const Change& change : height_of(landing_named_by(trailer)) > 1 ? changes : std::vector<Change>{}) {
                picked_[height_of(landing_named_by(trailer))].insert(change.path);
            }
        }
    }

    [[nodiscard]] Oid landing_named_by(const Trailer& trailer) const {
        const Oid named = Oid::from_hex(trailer.value).value_or(Oid{});
        const Oid landing = trailer.name == "FT-Original"  ? ledger_->receipt(named).value_or(Receipt{}).copy
                            : trailer.name == copy_trailer ? named
                                                           : Oid{};
        return landing && ledger_->is_on_line(landing) ? landing : Oid{};
    }

    /// Whether `commit`, which makes `changes`, is all that trunk has up to `candidate` and main lacked.
    [[nodiscard]] bool is_squash_of(const Oid& candidate, const Commit& commit,
                                    const std::vector<Change>& changes) const {
        const Oid base = main_within(candidate, state_.carried, *ledger_, *objects_);
        std::vector<Change> work = changes_between(base, candidate);
        if (!std::ranges::equal(work, changes, {}, &Change::path, &Change::path)) {
            return false;
        }
        PatchedTree squashed{tree_of(commit.first_parent())};
        squashed.apply(tree_of(base), std::move(work), *objects_, rules_, keep);
        return squashed.unmerged.empty() && squashed.tree == commit.tree;
    }

    /// What main would be if it had gained nothing but the work of trunk that was found on it.
    [[nodiscard]] PatchedTree main_with_own_work() const {
        PatchedTree expected{tree_of(state_.brought)};
        if (newly_carried()) {
            const Oid base = main_within(carried_, state_.carried, *ledger_, *objects_);
            expected.apply(tree_of(base), changes_between(base, carried_), *objects_, rules_, take_as_changed);
        }
        for (const auto& picked : std::ranges::subrange(picked_.upper_bound(height_of(carried_)), picked_.end())) {
            const std::uint64_t height = picked.first;
            const Oid parent = ledger_->commit_at(height - 1);
            std::vector<Change> changes = changes_between(parent, ledger_->commit_at(height));
            std::erase_if(changes, [&](const Change& change) { return !picked.second.contains(change.path); });
            expected.apply(tree_of(parent), std::move(changes), *objects_, rules_, keep);
        }
        return expected;
    }

    Oid main_;
    const Ledger* ledger_;
    const Objects* objects_;
    PullState state_;
    Oid carried_;
    std::shared_ptr<const Policy> policy_;
    RebaseRules rules_;
    std::vector<Oid> new_commits_;
    std::map<std::tuple<Path, Mode, Oid>, std::uint64_t> landed_versions_;
    std::map<std::uint64_t, std::set<Path>> picked_;  ///< By a landing's height: the paths of its copies on main.
};

std::string message_for(const Oid& main, const MainMerger& merger, const PatchedTree& merged, const Context& context) {
    std::string message = fmt::format("Bring back the upstream's {} at {}\n\n", context.trunk, main.abbreviated());
    for (const Oid& id : merger.new_commits() | std::views::take(named_commits_max)) {
        message += fmt::format("* {} {}\n", id.abbreviated(),
                               printable(masked_excerpt(subject_of(read_commit(*context.objects, id).message), 100)));
    }
    message += fmt::format("\n{}: {}\n", main_trailer, main.hex());
    if (const Oid carried = merger.newly_carried()) {
        message += fmt::format("{}: {}\n", carried_trailer, carried.hex());
    }
    for (const Path& path : merged.unmerged | std::views::take(named_conflicts_max)) {
        message += fmt::format("{}: {}\n", conflict_trailer, printable(to_utf8(path.str())));
    }
    return message;
}

}  // namespace

std::optional<BroughtBack> read_brought_back(const Oid& commit, const Objects& objects) {
    const Commit merge = read_commit(objects, commit);
    if (merge.parents.size() != 2 || merge.committer.name() != committer_name) {
        return std::nullopt;
    }
    BroughtBack brought;
    for (const auto& [name, value] : ft_trailers(merge.message)) {
        if (name == conflict_trailer) {
            brought.conflicts.emplace_back(value);
        } else if (name == main_trailer || name == carried_trailer) {
            (name == main_trailer ? brought.main : brought.carried) = Oid::from_hex(value).value_or(Oid{});
        }
    }
    return brought.main == merge.parents.back() ? std::optional(brought) : std::nullopt;
}

Oid main_within(const Oid& commit, const Oid& carried, const Ledger& ledger, const Objects& objects) {
    const std::uint64_t floor = ledger.height_of(carried).value_or(0);
    for (std::uint64_t height = ledger.height_of(commit).value(); height > floor; --height) {
        if (const auto brought = read_brought_back(ledger.commit_at(height), objects)) {
            return brought->main;
        }
    }
    return carried;
}

MadeCommit bring_back(const Oid& main, const Ledger& ledger, const Context& context) {
    const MainMerger merger(main, ledger, context);
    PatchedTree merged = merger.merge();
    const Time now = context.clock->now();
    std::string commit = fmt::format("tree {0}\nparent {1}\nparent {2}\nauthor {3}\ncommitter {3}\n", merged.tree.hex(),
                                     ledger.head.tip.hex(), main.hex(), server_person(now));
    const std::size_t end_of_headers = commit.size();
    commit += '\n' + message_for(main, merger, merged, context);
    commit.insert(end_of_headers, commit_signature_header(*context.signers->at(now), commit));
    const Oid id = add_object(merged.made, ObjectType::commit, std::move(commit));
    return {id, gather(merged.made, *context.objects, {&id, 1}, *context.limits).value().all()};
}

}  // namespace ft
