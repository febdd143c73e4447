#include "notes/verify_history.hpp"

#include <algorithm>
#include <limits>
#include <unordered_set>

#include "ft/text.hpp"

namespace ft {
namespace {

struct Link {
    Oid id;
    std::optional<std::uint64_t> landing;
    bool noted = false;
    bool claims = false;
    bool adopted = false;

    [[nodiscard]] bool poses_as_landing() const { return noted || claims; }
};

/// A run of first parents, newest first.
struct Chain {
    std::vector<Link> links;
    Oid joins;  ///< The commit below the last, if an earlier chain has it.
    bool cut = false;
};

/// Where a note says that its commit has landed.
struct Place {
    std::string branch;
    std::optional<std::uint64_t> landing;
    std::uint64_t branch_id = 0;
};

/// Those from the last time that a branch of one name was protected. Before that, anyone may have pushed to it.
struct BranchNotes {
    std::uint64_t id = 0;
    std::unordered_set<Oid> notes;  ///< The commits that have yet to be found on the branch.
    std::uint64_t newest = 0;       ///< The last landing that has been.
    bool is_cut = false;
};

class HistoryVerifier {
public:
    HistoryVerifier(const Objects& objects, const Tips& tips, const FiledNotes& notes, const Adoptions& adoptions)
        : objects_(&objects), tips_(&tips), notes_(&notes), adoptions_(&adoptions) {}

    Survey run() {
        const Chain trunk = follow(tips_->trunk);
        read_notes_off_trunk();
        add_trunk(trunk);
        for (const auto& [name, tip] : tips_->branches) {
            add_branch(name, tip);
        }
        add_side(follow(tips_->named), true);
        for (const Oid& tip : tips_->local) {
            add_side(follow(tip), false);
        }
        sort_out_other_notes();
        return std::move(survey_);
    }

private:
    Chain follow(Oid id) {
        Chain chain;
        while (id && !walked_.contains(id)) {
            if (!chain.links.empty() && !objects_->type_of(id)) {
                chain.cut = true;
                return chain;
            }
            const Commit commit = read_commit(*objects_, id);
            const auto claim = claim_of(commit);
            const auto adoption = adoptions_->find(id);
            const bool is_known = adoption != adoptions_->end();
            // An adopted commit may have a landing's trailers, since a cherry-pick keeps them.
            chain.links.push_back(is_known && !notes_->contains(id) ? Link{.id = id, .adopted = true}
                                                                    : Link{id, claim ? claim->landing : std::nullopt,
                                                                           notes_->contains(id), claim.has_value()});
            walked_.insert(id);
            id = is_known && adoption->second.follows ? adoption->second.follows : commit.first_parent();
        }
        chain.joins = id;
        return chain;
    }

    void read_notes_off_trunk() {
        for (const auto& [commit, filed] : *notes_) {
            if (walked_.contains(commit)) {
                continue;
            }
            const Note note = parse_note(objects_->read(filed.front(), ObjectType::blob)->data).value_or(Note{});
            const Place& place =
                off_trunk_[commit] = {note.branch, parse_number<std::uint64_t>(note.landing_id), note.branch_id};
            if (!place.branch.empty() && place.landing) {
                branches_numbers_.insert(*place.landing);
                BranchNotes& branch = branches_[place.branch];
                if (place.branch_id > branch.id) {
                    branch = {place.branch_id};
                }
                if (place.branch_id == branch.id) {
                    branch.notes.insert(commit);
                }
            }
        }
    }

    /// The number of trunk's next landing after `landing`. All branches count their landings together.
    [[nodiscard]] std::uint64_t next_on_trunk(std::uint64_t landing) const {
        while (branches_numbers_.contains(++landing)) {
        }
        return landing;
    }

    /// How many of `links` are the first landing or newer. Imported history may carry another server's trailers, so a
    /// noted landing with trunk's first number settles it; its signature covers all below it.
    [[nodiscard]] std::size_t count_since_first_landing(const std::vector<Link>& links) const {
        const std::uint64_t number = next_on_trunk(0);
        auto first = std::find_if(links.rbegin(), links.rend(),
                                  [&](const Link& link) { return link.noted && link.landing == number; });
        if (first == links.rend()) {
            first =
                std::find_if(links.rbegin(), links.rend(), [](const Link& link) { return link.poses_as_landing(); });
        }
        return static_cast<std::size_t>(links.rend() - first);
    }

    void add_trunk(const Chain& chain) {
        const std::size_t since_first = count_since_first_landing(chain.links);
        for (std::size_t at = 0; at < chain.links.size(); ++at) {
            const Link& link = chain.links[at];
            if (link.adopted || (at >= since_first && !link.noted)) {
                ++(link.adopted ? survey_.adopted : survey_.imported);
                continue;
            }
            survey_.commits.push_back(link.id);
            on_trunk_.insert(link.id);
            newest_landing_ = std::max(newest_landing_, link.landing.value_or(0));
            oldest_landing_ = std::min(oldest_landing_, link.landing.value_or(oldest_landing_));
        }
        if (chain.cut && (chain.links.back().poses_as_landing() || chain.links.back().adopted)) {
            survey_.cut_at = chain.links.back().id;
        }
    }

    /// A branch needs lineage from its first landing on. A merge may have brought all of it to another branch, so it is
    /// followed for as long as it has landings to show, whatever has been walked before.
    void add_branch(const std::string& name, Oid id) {
        BranchNotes& branch = branches_[name];
        std::vector<Oid> line;
        while (id && !branch.notes.empty() && !on_trunk_.contains(id) && objects_->type_of(id)) {
            const auto adoption = adoptions_->find(id);
            const bool is_adopted = adoption != adoptions_->end() && !notes_->contains(id);
            if (!is_adopted && !on_branches_.contains(id)) {
                line.push_back(id);
            }
            if (branch.notes.erase(id) > 0) {
                ++survey_.on_branches[name];
                branch.newest = std::max(branch.newest, off_trunk_.at(id).landing.value());
                on_branches_.insert(line.begin(), line.end());
                walked_.insert(line.begin(), line.end());
                std::ranges::move(std::exchange(line, {}), std::back_inserter(survey_.commits));
            }
            id = is_adopted && adoption->second.follows ? adoption->second.follows
                                                        : read_commit(*objects_, id).first_parent();
        }
        branch.is_cut = id && !objects_->type_of(id);
    }

    void add_side(const Chain& chain, bool needs_lineage) {
        // The chain may come from a newer copy of trunk than the one that is tracked.
        const bool extends_trunk = !tips_->rewound && (chain.joins == tips_->trunk || ahead_.contains(chain.joins));
        for (const Link& link : chain.links) {
            if ((needs_lineage && !link.adopted) || link.poses_as_landing()) {
                survey_.commits.push_back(link.id);
            } else {
                ++survey_.unlanded;
            }
            if (extends_trunk) {
                ahead_.insert(link.id);
            }
        }
    }

    /// Whether the clone holds `commit`, a later landing than any on trunk, and it shows that trunk cannot grow to it.
    [[nodiscard]] bool is_left_behind(const Oid& commit, std::uint64_t landing) const {
        if (objects_->type_of(commit) != ObjectType::commit) {
            return false;
        }
        return tips_->rewound || (landing == next_on_trunk(newest_landing_) &&
                                  read_commit(*objects_, commit).first_parent() != tips_->trunk);
    }

    void sort_out_note_of_branch(const Oid& commit, const Place& place) {
        const BranchNotes& branch = branches_[place.branch];
        if (!tips_->branches.contains(place.branch) || place.branch_id < branch.id ||
            (branch.is_cut && place.landing < branch.newest)) {
            ++survey_.elsewhere;
        } else if (place.landing > branch.newest) {
            ++survey_.notes_ahead;
        } else {
            survey_.lost.push_back(commit);
        }
    }

    void sort_out_other_notes() {
        std::unordered_set<Oid> dropped;
        for (const auto& [commit, adoption] : *adoptions_) {
            dropped.insert(adoption.drops.begin(), adoption.drops.end());
        }
        for (const auto& [commit, place] : off_trunk_) {
            if (on_branches_.contains(commit) || ahead_.contains(commit)) {
                continue;
            }
            if (dropped.contains(commit)) {
                ++survey_.dropped;
                continue;
            }
            const auto& landing = place.landing;
            if (!place.branch.empty()) {
                sort_out_note_of_branch(commit, place);
            } else if (landing && *landing > newest_landing_ && !is_left_behind(commit, *landing)) {
                ++survey_.notes_ahead;
            } else if (!landing || !survey_.cut_at || *landing >= oldest_landing_) {
                survey_.lost.push_back(commit);
            }
        }
        std::ranges::sort(survey_.lost);
    }

    const Objects* objects_;
    const Tips* tips_;
    const FiledNotes* notes_;
    const Adoptions* adoptions_;
    Survey survey_;
    std::unordered_set<Oid> walked_;
    std::unordered_set<Oid> on_trunk_;
    std::unordered_set<Oid> ahead_;
    std::unordered_set<Oid> on_branches_;
    std::unordered_map<Oid, Place> off_trunk_;
    std::unordered_set<std::uint64_t> branches_numbers_;
    std::map<std::string, BranchNotes> branches_;
    std::uint64_t newest_landing_ = 0;
    std::uint64_t oldest_landing_ = std::numeric_limits<std::uint64_t>::max();
};

}  // namespace

Survey survey_history(const Objects& objects, const Tips& tips, const FiledNotes& notes, const Adoptions& adoptions) {
    return HistoryVerifier(objects, tips, notes, adoptions).run();
}

}  // namespace ft
