#pragma once

#include "gitd/cli/commands.hpp"

namespace ft::cli {

/// Makes the repository `name` on the running server from the current branch of the clone that `--from` names, and
/// sets that clone up for it with an admin's token.
int create_from_clone(const Arguments& arguments, const std::string& name);

}  // namespace ft::cli
