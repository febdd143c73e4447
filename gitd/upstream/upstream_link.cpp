#include "gitd/upstream/upstream_link.hpp"

namespace ft {

Listing listing_of(const std::vector<NamedId>& refs) {
    Listing listing;
    for (const NamedId& ref : refs) {
        listing.emplace(ref.name, ref.id);
    }
    return listing;
}

Forge& UpstreamLink::forge() const {
    if (!*known_forge) {
        *known_forge = connect_to_forge(client->web_access_to(settings.url));
    }
    return **known_forge;
}

void UpstreamLink::push(std::vector<PushedRef> refs, std::span<const NewObject> objects) const {
    if (refs.empty()) {
        return;
    }
    const RemoteResult result = client->push(
        *repository, {.kind = RemoteCall::Kind::push, .url = settings.url, .refs = std::move(refs)}, objects);
    if (auto problem = problem_in(result)) {
        // The usual hints speak to someone whose proposal waits.
        if (result.problem == RemoteResult::Problem::refused || result.problem == RemoteResult::Problem::host_fault) {
            problem->hint =
                "nothing is lost, and the server tries again; if the host objects, an admin there allows it";
        }
        throw HostTrouble{std::move(*problem)};
    }
}

}  // namespace ft
