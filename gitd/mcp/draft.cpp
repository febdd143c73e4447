#include "gitd/mcp/draft.hpp"

#include <fmt/core.h>

#include "lanes/merge/clashes.hpp"
#include "lanes/validate/captured_reads.hpp"
#include "lanes/validate/read_syntax.hpp"
#include "lanes/validate/read_tracking.hpp"
#include "lanes/validate/rebase.hpp"
#include "notes/git/commit.hpp"
#include "notes/git/hash.hpp"
#include "notes/git/tree_edit.hpp"

namespace ft {
namespace {

/// The part of a piece of work that was read at one trunk commit.
struct DraftPart {
    Oid commit;
    Oid tree;
    std::vector<Read> reads;
    std::vector<Change> changes;
};

/// Refuses changes that would make one name both a file and a directory in `tree`.
Result<void> check_shape(Trees& trees, const Oid& tree, const std::vector<Change>& changes) {
    std::map<Path, Entry> written;
    for (const Change& change : changes) {
        written[change.path] = change.after;
    }
    for (const auto& [path, entry] : written) {
        for (Path above = path.parent(); entry.exists() && !above.is_root(); above = above.parent()) {
            if ((written.contains(above) ? written.at(above) : trees.find(tree, above).leaf()).exists()) {
                return fail(ErrorKind::invalid,
                            fmt::format("{} cannot be written: {} is not a directory", path.str(), above.str()),
                            "choose another path, or delete that file in the same call");
            }
        }
    }
    return {};
}

class Drafter {
public:
    Drafter(const McpReadSet& read_set, Repository& repository, ObjectSet& made)
        : read_set_(&read_set),
          repository_(&repository),
          made_(&made),
          objects_(made, repository.store()),
          trees_(objects_) {}

    Result<Draft> draft(const std::vector<Change>& changes) {
        const Head& head = read_set_->head();
        for (const auto& [key, observed] : read_set_->all()) {
            if (observed.state == ObservedRead::State::relied_on) {
                add_reads(observed, changes);
            }
        }
        for (const Change& change : changes) {
            const ObservedRead* observed = read_set_->find(change.path);
            if (change.after != change.before) {
                part_at(observed != nullptr ? observed->commit : head.tip).changes.push_back(change);
            }
        }
        // The writer looks for broken references only among the landings since the base, so the oldest is the best.
        const auto base = std::ranges::find_if(parts_, [&](const auto& at) { return all_hold_at(at.second); });
        if (base == parts_.end()) {
            return parts_.empty() ? draft_of({head.tip, head.tree}) : checked_as_seen(carried_forward(changes));
        }
        DraftPart whole{base->second.commit, base->second.tree};
        for (const auto& [place, part] : parts_) {
            std::ranges::copy(part.reads, std::back_inserter(whole.reads));
            std::ranges::copy(part.changes, std::back_inserter(whole.changes));
        }
        return checked_as_seen(draft_of(whole));
    }

private:
    void add_reads(const ObservedRead& observed, const std::vector<Change>& changes) {
        DraftPart& as_read = part_at(observed.commit);
        // A file that was read whole and is written merges from there, whatever was shown of it.
        const bool merges = !observed.is_earlier && observed.search.empty() && observed.symbol.empty() &&
                            observed.lines.empty() && std::ranges::count(changes, observed.path, &Change::path) > 0;
        if (!observed.shown || merges) {
            std::ranges::copy(observed.reads(), std::back_inserter(as_read.reads));
            return;
        }
        std::ranges::copy(observed.reads_since_shown(), std::back_inserter(part_at(observed.shown).reads));
        if (observed.search.empty() && !observed.entry.is_tree()) {
            read_before_notice_.push_back({observed.path, {}, observed.entry});
        }
    }

    DraftPart& part_at(const Oid& commit) {
        DraftPart& part =
            parts_[{Ledger(repository_->state(), read_set_->head()).height_of(commit).value_or(0), commit}];
        if (!part.commit) {
            part = {commit, read_commit(objects_, commit).tree};
        }
        return part;
    }

    /// Whether the agent would have seen just the same in `tree`.
    bool holds(const DraftPart& part, const Oid& tree) {
        Proposal proposal{.base_tree = part.tree, .steps = {Step{{}, part.tree, part.tree}}, .reads = part.reads};
        for (Read& read : proposal.reads) {
            // Lines are counted in one version.
            read = read.is<LinesRead>() ? widen(read) : read;
        }
        for (const Change& change : part.changes) {
            proposal.reads.emplace_back(ContentRead{change.path});
        }
        ValidationCache cache;
        return part.tree == tree || find_stale_reads(proposal, tree, trees_, cache, {syntax_}).empty();
    }

    bool all_hold_at(const DraftPart& base) {
        return Ledger(repository_->state(), read_set_->head()).height_of(base.commit) &&
               std::ranges::all_of(parts_, [&](const auto& at) { return holds(at.second, base.tree); });
    }

    /// The oldest trunk that the agent saw, with the files that it has seen since. None if those make no tree.
    std::optional<Oid> tree_as_seen() {
        std::vector<Change> seen;
        for (const auto& [place, part] : parts_) {
            for (const Read& read : part.reads) {
                if (const Entry entry = trees_.find(part.tree, read.path()); !entry.is_tree()) {
                    seen.push_back({read.path(), {}, entry});
                }
            }
            for (const Change& change : part.changes) {
                seen.push_back({change.path, {}, change.before});
            }
        }
        for (const Change& earlier : read_before_notice_) {
            std::erase_if(seen, [&](const Change& other) { return other.path == earlier.path; });
            seen.push_back(earlier);
        }
        const Oid& oldest = parts_.begin()->second.tree;
        return check_shape(trees_, oldest, seen) ? std::optional(edit_tree(trees_, oldest, seen, *made_))
                                                 : std::nullopt;
    }

    /// Checks the whole work against what landed between the agent's first read and the base of `draft`, which the
    /// writer takes for granted.
    Result<Draft> checked_as_seen(Result<Draft> draft) {
        const DraftPart& oldest = parts_.begin()->second;
        const auto seen = draft && draft->pins.empty() && draft->base != oldest.commit ? tree_as_seen() : std::nullopt;
        std::vector<Change> changes;
        for (const auto& [place, part] : parts_) {
            std::ranges::copy(part.changes, std::back_inserter(changes));
        }
        if (!seen || !check_shape(trees_, *seen, changes)) {
            return draft;
        }
        const MergeTrees sides{*seen, read_commit(objects_, draft->base).tree,
                               edit_tree(trees_, *seen, changes, *made_), draft->tree};
        ReferenceCache cache;
        std::vector<Finding> findings = find_broken_references(sides, {&trees_, syntax_, nullptr, &cache});
        std::ranges::move(find_tree_clashes(trees_, sides, nullptr), std::back_inserter(findings));
        if (findings.empty()) {
            return draft;
        }
        // From the oldest trunk, the writer mostly finds the same, and can say what it is.
        auto failed = draft_of({oldest.commit, oldest.tree, {}, changes});
        return failed ? to_be_returned(std::move(*failed), {.changes = changes}, findings.front()) : failed;
    }

    Result<Draft> draft_of(const DraftPart& part) {
        if (auto sound = check_shape(trees_, part.tree, part.changes); !sound) {
            return pass_on(sound);
        }
        return Draft{part.commit, edit_tree(trees_, part.tree, part.changes, *made_), part.reads};
    }

    /// No one trunk had all that the agent saw. Each part is then decided from its own, by the writer's rules, and
    /// the results are put together on the tip.
    Result<Draft> carried_forward(std::span<const Change> whole_work) {
        const Head& head = read_set_->head();
        const auto policy = repository_->context().screen->policy_at(head.trunk().tree, objects_);
        DraftPart whole{head.tip, head.tree};
        for (const auto& [place, part] : parts_) {
            auto own = draft_of(part);
            if (!own) {
                return own;
            }
            Proposal proposal{
                .base = part.commit, .base_tree = part.tree, .steps = {Step{{}, part.tree, own->tree, part.changes}}};
            ValidationCache cache;
            const auto rebased = rebase(proposal, head.tree, objects_, {true, policy.get(), syntax_}, cache);
            if (!rebased) {
                return to_be_returned(std::move(*own), part, rebased.error().front());
            }
            proposal.reads = proposal.captured = part.reads;
            keep_only_captured(proposal.captured, {});
            if (const auto stale =
                    find_stale_reads(proposal, head.tree, trees_, cache, {syntax_, policy->reads_by(), whole_work});
                !stale.empty()) {
                return to_be_returned(std::move(*own), part, stale.front());
            }
            made_->add_all(rebased->made.all());
            std::ranges::copy(rebased->steps.front().changes, std::back_inserter(whole.changes));
            CapturedReads meanings(trees_, *syntax_, cache.diffs, part.tree, head.tree);
            for (const Read& read : part.reads) {
                whole.reads.push_back(carry_to_tip(read, meanings));
            }
        }
        return draft_of(whole);
    }

    /// A read that still holds, with its path and its lines as the tip has them.
    static Read carry_to_tip(const Read& read, CapturedReads& meanings) {
        if (read.is<ListingRead>() || read.is<SearchRead>()) {
            return read;
        }
        const Path place = meanings.place_of(read.path());
        if (const auto* symbol = read.as<SymbolRead>()) {
            return SymbolRead{place, symbol->name};
        }
        return (read.is<LinesRead>() ? meanings.carry(read) : std::nullopt).value_or(ContentRead{place});
    }

    /// A part that fails still goes to the writer, whose refusal is what earns a turn and is heard in the feed. It
    /// must not land alone if trunk moves back meanwhile, so it relies on a version that no file can have.
    Draft to_be_returned(Draft draft, const DraftPart& failed, const Finding& failure) {
        if (failed.changes.empty()) {
            // The writer would call the part empty without looking at its reads.
            const Change mark{Path(draft.base.hex()), {}, {Mode::file, add_object(*made_, ObjectType::blob, {})}};
            draft.tree = edit_tree(trees_, draft.tree, {&mark, 1}, *made_);
        }
        draft.pins.emplace_back(VersionRead{failure.moved, draft.base});
        // With these, the refusal names every file that has moved, and a turn covers them all.
        for (const auto& [place, part] : parts_) {
            const auto pin = [&, &other = part](const Path& path) {
                if (other.commit != draft.base) {
                    draft.pins.emplace_back(VersionRead{path, trees_.find(other.tree, path).id});
                }
            };
            for (const Change& change : part.changes) {
                pin(change.path);
            }
            for (const Read& read : part.reads) {
                if (read.is<ContentRead>()) {
                    pin(read.path());
                }
            }
        }
        return draft;
    }

    const McpReadSet* read_set_;
    Repository* repository_;
    const SyntaxCache* syntax_ = repository_->context().syntax;
    ObjectSet* made_;
    LayeredObjects objects_;
    Trees trees_;
    std::map<std::pair<std::uint64_t, Oid>, DraftPart> parts_;  ///< Oldest first.
    /// References are checked from these versions, in case the agent has passed over a notice.
    std::vector<Change> read_before_notice_;
};

}  // namespace

Result<Draft> find_draft(const std::vector<Change>& changes, const McpReadSet& read_set, Repository& repository,
                         ObjectSet& made) {
    return Drafter(read_set, repository, made).draft(changes);
}

}  // namespace ft
