#pragma once

#include "gitd/client/push/base_changes.hpp"

namespace ft::client {

/// The rebases that Jujutsu has made of the work in `head`. It writes no reflog of them, but keeps a ref to every
/// earlier version of a change.
[[nodiscard]] std::vector<BaseChange> find_jujutsu_rebases(const Clone& clone, const Objects& objects, const Oid& head,
                                                           const Oid& trunk);

}  // namespace ft::client
