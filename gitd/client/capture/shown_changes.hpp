#pragma once

#include "ft/objects.hpp"
#include "gitd/client/capture/read_log.hpp"

namespace ft::client {

/// What notices have told an agent of the files that it read.
class ShownChanges {
public:
    ShownChanges() = default;
    explicit ShownChanges(std::vector<PreparedNotice> notices) : notices_(std::move(notices)) {}

    /// Those of the log's notices that the model has had before it. An agent may run a proposal in the same batch of
    /// calls as the one that got a notice, and the model has then not seen that yet.
    [[nodiscard]] static ShownChanges heard_in(const ReadLog& log);

    /// The version that the whole diffs of `path` have led to from `version`, which is `version` if there were none.
    [[nodiscard]] Oid carried(const Path& path, Oid version, Time since = {}) const;
    /// Whether the last notice of the path told of that very version, with its diff or without.
    [[nodiscard]] bool has_told_of(const Change& change) const;
    /// Of a diff that is begun and not yet whole.
    [[nodiscard]] std::size_t parts_shown(const Change& change) const;

private:
    std::vector<PreparedNotice> notices_;
};

/// False if the model has not answered since the read, as when one answer both reads a file and proposes.
[[nodiscard]] bool has_model_seen(const LoggedRead& record);

}  // namespace ft::client
