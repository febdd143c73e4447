#include "lanes/ledger/gather.hpp"

#include <fmt/core.h>

#include "notes/git/commit.hpp"
#include "notes/git/hash.hpp"
#include "notes/git/tree_diff.hpp"

namespace ft {
namespace {

struct Wanted {
    Oid id;
    std::optional<ObjectType> type;
    Oid earlier;
    std::uint64_t depth = 0;
};

std::unexpected<Error> damaged(const Wanted& wanted, ObjectType type, std::string_view cause) {
    return fail(ErrorKind::invalid, fmt::format("{} {} is damaged: {}", name_of(type), wanted.id.hex(), cause));
}

class Gatherer {
public:
    Gatherer(const Objects& source, const Objects& present, const Limits& limits)
        : source_(&source), present_(&present), limits_(&limits) {}

    Result<ObjectSet> run(std::span<const Oid> tips) {
        for (const Oid& tip : tips) {
            history_.push_back({tip, std::nullopt, {}, 0});
        }
        // Commits and tags come first, so that every tree can be compared with its parent commit's.
        for (std::vector<Wanted>* waiting : {&history_, &content_}) {
            while (!waiting->empty()) {
                const Wanted wanted = waiting->back();
                waiting->pop_back();
                if (auto taken = take(wanted); !taken) {
                    return pass_on(taken);
                }
            }
            want_commit_trees();
        }
        return std::move(gathered_);
    }

private:
    Result<void> take(const Wanted& wanted) {
        auto type = gathered_.type_of(wanted.id);
        type = type ? type : present_->type_of(wanted.id);
        const ObjectPtr object = type ? nullptr : find_new(wanted.id);
        if (!type && !object) {
            return fail(ErrorKind::not_found, fmt::format("object {} is missing", wanted.id.hex()));
        }
        type = type ? type : object->type;
        if (wanted.type && wanted.type != type) {
            return damaged(wanted, *wanted.type, fmt::format("it is a {}", name_of(*type)));
        }
        if (!object) {
            return {};
        }
        gathered_.add({wanted.id, object, wanted.earlier});
        if (gathered_.size_bytes() > limits_->proposal_bytes_max) {
            return fail(ErrorKind::too_large,
                        fmt::format("the new objects take more than {} bytes (proposal_bytes_max)",
                                    limits_->proposal_bytes_max));
        }
        return follow(wanted, object);
    }

    /// Git treats the empty tree as always present, so clients need not send it.
    [[nodiscard]] ObjectPtr find_new(const Oid& id) const {
        static const Oid empty_tree = hash_object(ObjectType::tree, {});
        return id == empty_tree ? make_object(ObjectType::tree, {}) : source_->find(id);
    }

    Result<void> follow(const Wanted& wanted, const ObjectPtr& object) {
        if (object->type == ObjectType::tree) {
            return follow_tree(wanted, object);
        }
        if (object->type == ObjectType::tag) {
            const auto target = parse_tag_target(object->data);
            if (!target) {
                return damaged(wanted, object->type, target.error().message);
            }
            history_.push_back({target->id, target->type, {}, 0});
        } else if (object->type == ObjectType::commit) {
            const auto commit = parse_commit(object);
            if (!commit) {
                return damaged(wanted, object->type, commit.error().message);
            }
            for (const Oid& parent : commit->parents) {
                history_.push_back({parent, ObjectType::commit, {}, 0});
            }
            commit_trees_.emplace_back(commit->tree, commit->first_parent());
        }
        return {};
    }

    /// Newest first, so that the oldest is taken first, and so each tree after the one that it replaces.
    void want_commit_trees() {
        for (const auto& [tree, parent] : std::exchange(commit_trees_, {})) {
            content_.push_back({tree, ObjectType::tree, tree_of_commit(known_, parent), 0});
        }
    }

    /// What the earlier version has too needs no look: that version was taken, or present, before this one.
    Result<void> follow_tree(const Wanted& wanted, const ObjectPtr& object) {
        if (wanted.depth > limits_->tree_depth_max) {
            return fail(ErrorKind::too_large, fmt::format("directories are nested more than {} deep (tree_depth_max)",
                                                          limits_->tree_depth_max));
        }
        const ObjectPtr earlier = wanted.earlier && wanted.earlier != wanted.id ? known_.find(wanted.earlier) : nullptr;
        const Tree before =
            earlier && earlier->type == ObjectType::tree ? parse_tree(earlier).value_or(Tree{}) : Tree{};
        const auto tree = parse_tree(object, before);
        if (!tree) {
            return damaged(wanted, object->type, tree.error().message);
        }
        for_each_difference(before, *tree, [&](std::string_view /*name*/, const Entry& old_entry, const Entry& entry) {
            if (entry.is_tree() || entry.is_blob()) {
                const Oid replaced = old_entry.mode == Mode::submodule ? Oid{} : old_entry.id;
                content_.push_back(
                    {entry.id, entry.is_tree() ? ObjectType::tree : ObjectType::blob, replaced, wanted.depth + 1});
            }
            return true;
        });
        return {};
    }

    const Objects* source_;
    const Objects* present_;
    const Limits* limits_;
    ObjectSet gathered_;
    LayeredObjects known_{gathered_, *present_};
    std::vector<Wanted> history_;
    std::vector<Wanted> content_;
    /// Each new commit's tree and first parent.
    std::vector<std::pair<Oid, Oid>> commit_trees_;
};

}  // namespace

Result<ObjectSet> gather(const Objects& source, const Objects& present, std::span<const Oid> tips,
                         const Limits& limits) {
    return Gatherer(source, present, limits).run(tips);
}

}  // namespace ft
