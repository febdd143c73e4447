#include "gitd/host/removed_refs.hpp"

#include <fmt/format.h>

#include "hooks/receive/ref_rules.hpp"
#include "hooks/screen/trunk_policy.hpp"

namespace ft {
namespace {

constexpr const char* other_name_hint = "bring it back under another name, with \"as\" or --as";

/// A restore is held to the rules of a push.
Result<void> check_restore(const RefUpdate& update, const Pusher& by, Repository& repository) {
    const Ledger ledger = repository.ledger();
    const auto policy = repository.policy_at(ledger.head.tree);
    const auto purpose = judge_ref(update, by, {repository.settings().trunk, &ledger, policy.get()});
    if (!purpose || purpose->kind != RefPurpose::Kind::ordinary) {
        return fail(ErrorKind::conflict,
                    purpose ? "only a branch, a tag or the like can be brought back" : purpose.error().message,
                    other_name_hint);
    }
    if (const auto obstacle = repository.store().refs().obstacles({&update, 1}).front()) {
        return fail(ErrorKind::conflict,
                    fmt::format("{} cannot be set: {}", update.name,
                                update.from ? *obstacle : "it, or a ref in its way, exists"),
                    other_name_hint);
    }
    if (update.name.starts_with(branch_refs_prefix) && repository.store().type_of(update.to) != ObjectType::commit) {
        return fail(ErrorKind::conflict, "what was removed is no commit, so it cannot be a branch",
                    "name a ref below refs/tags/");
    }
    return {};
}

}  // namespace

Result<RefUpdate> restore_ref(Repository& repository, std::uint64_t id, const std::string& as, const Pusher& by) {
    const auto removed = repository.ledger().get<RemovedRef>(Table::removed_refs, removal_key(id));
    if (!removed) {
        return fail(ErrorKind::not_found, "there is no such removal", "git ft restore lists those of the last 30 days");
    }
    RefUpdate update{as.empty()                                          ? removed->update.name
                     : as.starts_with("refs/")                           ? as
                     : removed->update.name.starts_with(tag_refs_prefix) ? std::string(tag_refs_prefix) + as
                                                                         : ref_of_branch(as),
                     {},
                     removed->update.from};
    auto restored = repository.ref_pushes().add_and_wait({update.name}, [&]() -> Result<RefEdit> {
        const Oid present = repository.store().target_of(update.name);
        update.from = as.empty() || present == update.to ? present : Oid{};
        if (update.from == update.to) {
            return RefEdit{};
        }
        auto allowed = check_restore(update, by, repository);
        return allowed ? Result<RefEdit>(RefEdit{{{update}}, by.user}) : pass_on(allowed);
    });
    return restored ? Result<RefUpdate>(update) : pass_on(restored);
}

}  // namespace ft
