#include "gitd/mcp/defaults.hpp"

#include <fmt/core.h>

#include "ft/text.hpp"
#include "gitd/api/call.hpp"
#include "gitd/host/intent_commands.hpp"
#include "notes/text/encoding.hpp"

namespace ft {

/// Public repositories count only for a caller that has none of its own.
std::string only_repository(const Catalog& catalog, const std::optional<Caller>& caller) {
    std::vector<std::string> own;
    std::vector<std::string> open;
    for (const RepositoryPtr& repository : catalog.all()) {
        if (belongs_to(caller, *repository) || repository->settings().is_public) {
            (belongs_to(caller, *repository) ? own : open).push_back(repository->settings().name);
        }
    }
    const std::vector<std::string>& names = own.empty() ? open : own;
    if (names.size() != 1) {
        std::string list;
        for (const std::string& name : names) {
            list.append(list.empty() ? "" : ", ").append(name);
        }
        invalid(fmt::format("\"repo\" is missing, and you can reach {} repositories", names.size()),
                names.empty() ? "call with a token that covers one" : "name one of: " + clip(list, 1000));
    }
    return names.front();
}

std::string branch_of_held_intent(Repository& repository, const std::optional<Caller>& caller) {
    if (repository.head().branches == 0 || !belongs_to(caller, repository)) {
        return {};
    }
    const std::vector<IntentView> held = intents_held_by(repository, caller->pusher);
    return held.size() == 1 ? held.front().intent.spec.branch : "";
}

}  // namespace ft
