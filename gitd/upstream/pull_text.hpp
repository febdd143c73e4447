#pragma once

#include "gitd/forge/forge.hpp"
#include "lanes/upstream/pull_content.hpp"

namespace ft {

/// The title and the text of the pull request for `content`. It `replaces` an earlier one, unless that is zero.
[[nodiscard]] NewPull describe_pull(const PullContent& content, std::uint64_t replaces, const Ledger& ledger,
                                    const Objects& objects);

}  // namespace ft
