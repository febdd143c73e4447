#pragma once

#include <set>
#include <string>

#include "gitd/auth/push_rates.hpp"
#include "gitd/host/counters.hpp"
#include "gitd/host/cycle_effects.hpp"
#include "gitd/host/storage.hpp"
#include "gitd/os/pool.hpp"
#include "gitd/parsers/parser_pool.hpp"

namespace ft {

class UpstreamFiles;

/// What a catalog and its repositories are made with. They keep it to themselves, and it outlives them.
struct Hosting {
    Storage& storage;
    CycleEffects& effects;
    Pool& writers;  ///< Runs the writers, which wait for the journal's sync.
    Pool& replies;  ///< The `requests` pool, on which the callers of a large cycle get their answers.
    Pool& calls;    ///< For what follows from a cycle, and may park its thread.
    Pool& alarms;
    const ParserPool& parsers;
    const UpstreamFiles& upstream_files;
    bool has_models = false;
    std::set<std::string> repositories_with_release;
    PushRates push_rates;
    Counters counters;
};

}  // namespace ft
