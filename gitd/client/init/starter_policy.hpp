#pragma once

#include "gitd/client/init/recipe.hpp"

namespace ft::client {

/// The text of a first policy. What `recipe` has is written as comments where it is known not to work.
[[nodiscard]] std::string starter_policy(const Recipe& recipe, bool check_works, bool generator_works);

}  // namespace ft::client
