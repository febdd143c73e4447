#pragma once

#include <optional>
#include <vector>

#include "gitd/host/repository.hpp"

namespace ft {

/// The refs `refs/returned/ID` that `reader` may see: the newest, and any that `prefixes` name in full.
[[nodiscard]] std::vector<Ref> returned_refs(Repository& repository, const Pusher& reader,
                                             const std::vector<std::string>& prefixes);

/// The returned work that one fetch asks for, in an object directory that only its git is shown.
class ReturnedObjects {
public:
    /// `request` is what the client has sent, in either protocol.
    ReturnedObjects(Repository& repository, const std::optional<Caller>& caller, std::string_view request);

    /// Empty if it asks for none.
    [[nodiscard]] fs::path directory() const { return directory_ ? directory_->path() : fs::path{}; }

private:
    std::optional<ScratchDirectory> directory_;
};

}  // namespace ft
