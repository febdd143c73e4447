#pragma once

#include <optional>
#include <string>

#include "gitd/store/git_store.hpp"
#include "gitd/wire/fetch_request.hpp"

namespace ft {

/// The whole answer to a version 2 fetch that only catches up on trunk and notes, put together from the entries that
/// the writer encoded. None for any other fetch, which git then answers.
[[nodiscard]] std::optional<std::string> quick_fetch(const GitStore& store, const FetchRequest& request);

}  // namespace ft
