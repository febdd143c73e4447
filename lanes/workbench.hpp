#pragma once

#include "lanes/checks/runs.hpp"
#include "lanes/work/intents.hpp"

namespace ft {

/// What the writer lends to those that work in its cycle, for the length of one call.
struct Workbench {
    Cycle& cycle;
    Runs& runs;
    Intents intents;
    const Board& board;
};

}  // namespace ft
