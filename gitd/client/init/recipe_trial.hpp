#pragma once

#include "gitd/client/api/trial.hpp"
#include "gitd/client/init/recipe.hpp"

namespace ft::client {

/// What came of trying a recipe on the server.
struct RecipeTrial {
    TrialResult result;  ///< Of the check that passed, or else of the first that was tried.
    Words lacks;         ///< What the server lacks, each with how to mend that.
    bool generator_works = false;
};

/// Tries the recipe's checks in turn, and leaves the first that passes in `recipe.check`. Fails if the server cannot be
/// asked.
[[nodiscard]] Result<RecipeTrial> try_recipe(const Server& server, Recipe& recipe);

}  // namespace ft::client
