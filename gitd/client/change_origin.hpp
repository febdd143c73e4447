#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gitd/client/blame.hpp"
#include "gitd/client/terminal.hpp"
#include "notes/verify.hpp"

namespace ft::client {

/// What is known of the commit behind some lines.
struct ChangeOrigin {
    enum class State {
        landed,
        imported,  ///< On trunk from before the first landing.
        adopted,   ///< It came from the upstream, as the server has signed.
        unlanded,  ///< Not on this clone's copy of trunk.
        uncommitted,
        unverified,  ///< Should have lineage, but it is absent or does not hold.
    };

    State state = State::uncommitted;
    std::vector<LineRange> lines;  ///< Empty where the question was not about lines.
    Oid id;
    std::optional<Commit> commit;
    Oid local_original;  ///< The commit in the user's branch that `id` is the landed copy of.
    Checked checked;
    bool history_ends = false;  ///< The clone is shallow here, so the lines may be older than the commit.
};

void say_origin(const Path& path, const ChangeOrigin& origin);
[[nodiscard]] Json origin_to_json(const ChangeOrigin& origin);

}  // namespace ft::client
