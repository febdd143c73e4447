#include "gitd/upstream/mirror.hpp"

#include <ranges>

#include <fmt/format.h>

#include "gitd/host/trunk_commands.hpp"
#include "hooks/receive/ref_rules.hpp"
#include "hooks/screen/trunk_policy.hpp"
#include "notes/check_note.hpp"

namespace ft {
namespace {

// Hosts bound the refs of one push, and libgit2 names at most 256 commits to a host.
constexpr std::size_t pushed_refs_max = 100;
constexpr std::size_t known_tips_max = 100;
// The rest waits for the next poll.
constexpr std::size_t pushes_max = 20;

Pusher the_upstream() {
    return {{}, "upstream", Role::admin};
}

/// One ref on both sides.
struct Sides {
    Oid ours;
    Oid theirs;
    std::optional<MirroredRef> stored;  ///< For this upstream. None for a ref that has not been pushed or mirrored.

    [[nodiscard]] Oid agreed() const { return stored ? stored->agreed : Oid{}; }
    [[nodiscard]] bool is_ours() const { return stored && stored->is_ours; }
};

using Differences = std::map<std::string, Sides>;

/// Trunk and the server's own refs go by other ways, and an agent's branches are its scratch space.
bool is_mirrored(const std::string& name, const Repository& repository) {
    return name.starts_with(tag_refs_prefix) ||
           (name.starts_with(branch_refs_prefix) && name != repository.context().trunk_ref() && name != certified_ref &&
            !name.starts_with(own_upstream_refs_prefix) && !name.starts_with("refs/heads/agents/"));
}

/// The refs that differ, or whose row is not up to date.
Differences find_differences(const UpstreamLink& link, const Listing& listing) {
    Repository& repository = *link.repository;
    Differences all;
    for (const Ref& ref :
         repository.store().refs().list(std::array{std::string(branch_refs_prefix), std::string(tag_refs_prefix)})) {
        all[ref.name].ours = ref.id;
    }
    for (const auto& [name, id] : listing) {
        all[name].theirs = id;
    }
    repository.ledger().scan(Table::mirrored_refs, {}, [&](std::string_view name, std::string_view value) {
        const auto stored = codec::decode<MirroredRef>(value);
        if (stored.url.empty() || stored.url == link.settings.url) {
            all[std::string(name)].stored = stored;
        }
        return true;
    });
    std::erase_if(all, [&](const auto& entry) {
        const auto& [name, sides] = entry;
        return !is_mirrored(name, repository) ||
               (sides.ours == sides.theirs && sides.agreed() == sides.ours && sides.ours);
    });
    return all;
}

/// What is to be done about each difference.
class MirrorPlan {
public:
    /// Without `has_objects` it only finds out whether there is work.
    MirrorPlan(const UpstreamLink& link, const Listing& listing, const std::map<std::string, Clash>& known,
               bool has_objects)
        : repository_(link.repository.get()),
          ledger_(repository_->ledger()),
          policy_(repository_->policy_at(ledger_.head.tree)),
          known_(&known),
          has_objects_(has_objects) {
        for (const auto& [name, sides] : find_differences(link, listing)) {
            const std::string certified_of = name_below(std::string(certified_ref) + '-', name);
            if (const std::string branch = name_below(branch_refs_prefix, name); ledger_.branch_head(branch)) {
                judge_protected(name, branch, sides);
            } else if (ledger_.branch_head(certified_of)) {
                judge_certified(name, sides);
            } else {
                judge(name, sides);
            }
        }
    }

    [[nodiscard]] bool has_work() const { return needs_objects_ || !to_follow.empty() || !to_push.empty(); }

    Differences to_follow;  ///< Also those that are equal, and only need their rows.
    Differences to_push;
    std::map<std::string, Clash> clashes;
    std::vector<std::string> moved_branches;  ///< Protected ones, which adopt what the upstream has themselves.

private:
    void judge_protected(const std::string& name, const std::string& branch, const Sides& sides) {
        if (!sides.theirs && !sides.agreed()) {
            to_push[name] = sides;
        } else if (sides.ours != sides.theirs) {
            moved_branches.push_back(branch);
        }
        if (sides.theirs && !sides.agreed()) {
            to_follow[name] = {sides.theirs, sides.theirs};
        }
    }

    void judge_certified(const std::string& name, const Sides& sides) {
        if (sides.ours && sides.ours != sides.theirs) {
            to_push[name] = sides;
        }
    }

    void judge(const std::string& name, const Sides& sides) {
        const bool is_tag = name.starts_with(tag_refs_prefix);
        if (sides.ours == sides.theirs) {
            if (sides.ours || sides.stored) {
                to_follow[name] = sides;
            }
        } else if (!is_allowed_name(name, sides) || (!sides.stored && !sides.theirs)) {
            return;
        } else if (const auto known = known_->find(name); known != known_->end() && known->second.ours == sides.ours &&
                                                          known->second.theirs == sides.theirs && !has_objects_) {
            clashes.insert(*known);
        } else if (!has_objects_) {
            needs_objects_ = true;
        } else if (sides.ours == sides.agreed() ||
                   (!is_tag && sides.theirs != sides.agreed() && contains(sides.theirs, sides.ours))) {
            follow(name, sides);
        } else if ((sides.theirs == sides.agreed() && (!sides.theirs || sides.is_ours())) ||
                   (!is_tag && sides.stored && contains(sides.ours, sides.theirs))) {
            to_push[name] = sides;
        } else {
            clashes[name] = {sides.ours, sides.theirs,
                             sides.theirs == sides.agreed()
                                 ? "was forced or deleted here, and the upstream's is never forced"
                                 : "has changed here and on the upstream",
                             "make it the same on both sides, with a push to one of them"};
        }
    }

    /// Names that are reserved here stay on the upstream alone.
    [[nodiscard]] bool is_allowed_name(const std::string& name, const Sides& sides) const {
        const auto purpose = judge_ref({name, {}, sides.theirs ? sides.theirs : sides.ours}, the_upstream(), rules());
        return purpose && purpose->kind == RefPurpose::Kind::ordinary;
    }

    void follow(const std::string& name, const Sides& sides) {
        const RefUpdate update{name, sides.ours, sides.theirs};
        const auto type = sides.theirs ? repository_->store().type_of(sides.theirs) : ObjectType::commit;
        if (!check_protection(update, the_upstream(), rules())) {
            clashes[name] = {sides.ours, sides.theirs, "is protected here, and was moved or deleted on the upstream",
                             "put it back there"};
        } else if (type == ObjectType::commit || (type && name.starts_with(tag_refs_prefix))) {
            to_follow[name] = sides;
        }
    }

    [[nodiscard]] bool contains(const Oid& tip, const Oid& commit) const {
        return tip && commit &&
               run(repository_->store().git({"merge-base", "--is-ancestor", commit.hex(), tip.hex()})).exit_code == 0;
    }

    [[nodiscard]] RefRules rules() const { return {repository_->settings().trunk, &ledger_, policy_.get()}; }

    Repository* repository_;
    Ledger ledger_;
    std::shared_ptr<const TrunkPolicy> policy_;
    const std::map<std::string, Clash>* known_;
    bool has_objects_;
    bool needs_objects_ = false;
};

/// Moves each ref to where the upstream has it, unless it has been pushed here meanwhile, and notes the agreement.
/// Returns the clashes of those that another ref is in the way of.
std::map<std::string, Clash> follow_all(const UpstreamLink& link, const Differences& refs) {
    Repository& repository = *link.repository;
    std::map<std::string, Clash> clashes;
    const auto names = refs | std::views::keys;
    or_trouble(repository.ref_pushes().add_and_wait({names.begin(), names.end()}, [&] {
        Ledger ledger = repository.ledger();
        const auto policy = repository.policy_at(ledger.head.tree);
        const auto agree = [&](const std::string& name, const Sides& sides) {
            sides.theirs || repository.store().target_of(name) != sides.ours
                ? ledger.put(
                      Table::mirrored_refs, name,
                      MirroredRef{link.settings.url, sides.theirs, sides.is_ours() && sides.ours == sides.theirs})
                : ledger.erase(Table::mirrored_refs, name);
        };
        std::vector<RefUpdate> updates;
        for (const auto& [name, sides] : refs) {
            if (sides.ours == sides.theirs) {
                agree(name, sides);
            } else if (const RefUpdate update{name, sides.ours, sides.theirs};
                       repository.store().target_of(name) == sides.ours &&
                       check_protection(update, the_upstream(), {repository.settings().trunk, &ledger, policy.get()})) {
                updates.push_back(update);
            }
        }
        std::ranges::stable_partition(updates, [](const RefUpdate& update) { return !update.to; });
        const auto obstacles = repository.store().refs().obstacles(updates);
        RefEdit edit{.by = the_upstream().user, .is_from_upstream = true};
        for (std::size_t at = 0; at < updates.size(); ++at) {
            const RefUpdate& update = updates[at];
            if (obstacles[at]) {
                clashes[update.name] = {update.from, update.to, "cannot come here: " + *obstacles[at],
                                        "rename one of the two"};
            } else {
                edit.moves.push_back({update});
                agree(update.name, refs.at(update.name));
            }
        }
        edit.rows = ledger.take_rows();
        return Result<RefEdit>(std::move(edit));
    }));
    return clashes;
}

void push_some(const UpstreamLink& link, const Differences& refs) {
    std::vector<PushedRef> pushed;
    Differences agreed;
    for (const auto& [name, sides] : refs) {
        const bool is_ours = !sides.theirs || sides.is_ours();
        pushed.push_back({name, sides.ours, is_ours && sides.theirs == sides.agreed() ? sides.theirs : Oid{}});
        agreed[name] = {sides.ours, sides.ours, MirroredRef{.is_ours = is_ours && sides.theirs == sides.agreed()}};
    }
    link.push(std::move(pushed));
    follow_all(link, agreed);
}

/// Some hosts refuse a whole push for one ref, so refs that have been refused go alone the next time.
void push_all(const UpstreamLink& link, Differences refs, std::set<std::string>& refused) {
    std::vector<Differences> pushes(1);
    for (auto& [name, sides] : refs) {
        if (refused.contains(name) || pushes.front().size() == pushed_refs_max) {
            pushes.emplace(refused.contains(name) ? pushes.end() : pushes.begin());
        }
        (refused.contains(name) ? pushes.back() : pushes.front())[name] = std::move(sides);
    }
    std::erase_if(pushes, std::ranges::empty);
    std::optional<Error> problem;
    for (const Differences& some : pushes | std::views::take(pushes_max)) {
        try {
            push_some(link, some);
            std::ranges::for_each(some | std::views::keys, [&](const std::string& name) { refused.erase(name); });
        } catch (const HostTrouble& trouble) {
            if (trouble.error.kind == ErrorKind::busy || trouble.error.kind == ErrorKind::uncertain) {
                throw;
            }
            problem = trouble.error;
            std::ranges::copy(some | std::views::keys, std::inserter(refused, refused.end()));
        }
    }
    if (problem) {
        throw HostTrouble{std::move(*problem)};
    }
}

Listing fetch_missing(const UpstreamLink& link) {
    Repository& repository = *link.repository;
    RemoteCall call{.kind = RemoteCall::Kind::fetch_missing, .url = link.settings.url, .trunk = repository.head().tip};
    for (const Ref& ref : repository.store().refs().list(std::array{std::string(branch_refs_prefix)})) {
        if (call.known.size() < known_tips_max && is_mirrored(ref.name, repository)) {
            call.known.push_back(ref.id);
        }
    }
    Listing listing = listing_of(or_trouble(link.client->fetch(link.repository, call)).refs);
    repository.store().flush();
    return listing;
}

void announce_new(const std::map<std::string, Clash>& clashes, const std::map<std::string, Clash>& known,
                  Repository& repository) {
    std::vector<Event> events;
    for (const auto& [name, clash] : clashes) {
        if (const auto found = known.find(name);
            found == known.end() || found->second.ours != clash.ours || found->second.theirs != clash.theirs) {
            events.push_back({.kind = Event::Kind::upstream_clash,
                              .text = fmt::format("{} {}; {}", name, clash.reason, clash.hint)});
        }
    }
    if (!events.empty()) {
        or_trouble(note_for_upstream(repository, [&](IntentEditor& intents) {
            std::ranges::for_each(events, [&](const Event& event) { intents.cycle().announce(event); });
        }));
    }
}

}  // namespace

void Mirror::update(const UpstreamLink& link, const Listing* seen) {
    Repository& repository = *link.repository;
    // An upstream that has lost its trunk may have lost everything, and that is not followed.
    const auto is_whole = [&](const Listing& listing) {
        return repository.head().tip && listing.contains(repository.context().trunk_ref());
    };
    std::optional<MirrorPlan> plan;
    if (seen != nullptr && is_whole(*seen)) {
        plan.emplace(link, *seen, clashes_, false);
    }
    if (seen == nullptr || (plan && plan->has_work())) {
        const Listing listing = fetch_missing(link);
        plan.reset();
        if (is_whole(listing)) {
            plan.emplace(link, listing, clashes_, true);
        }
    }
    if (!plan) {
        return;
    }
    std::ranges::for_each(plan->moved_branches,
                          [&](const std::string& branch) { fetch_upstream_soon(repository, branch); });
    if (!plan->to_follow.empty()) {
        plan->clashes.merge(follow_all(link, plan->to_follow));
    }
    announce_new(plan->clashes, clashes_, repository);
    clashes_ = plan->clashes;
    push_all(link, std::move(plan->to_push), refused_);
}

}  // namespace ft
