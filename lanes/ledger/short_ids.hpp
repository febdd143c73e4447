#pragma once

#include <set>
#include <string_view>

#include "lanes/ledger/ledger.hpp"

namespace ft {

/// Adds a few of the commits whose ids start with `digits` to `found`. Those that a branch shares with trunk are in
/// trunk's ledger. Under four digits match nothing.
void find_by_short_id(const Ledger& ledger, std::string_view digits, std::set<Oid>& found);

}  // namespace ft
