#pragma once

#include <array>

#include "gitd/client/remote.hpp"
#include "gitd/client/terminal.hpp"

namespace ft::client {

/// One thing that `git ft doctor` has looked at.
struct Diagnosis {
    /// A `note` is no fault, and may be what the user wants.
    enum class State { ok, note, problem };
    static constexpr auto state_names = std::to_array<std::string_view>({"ok", "note", "problem"});

    State state = State::ok;
    std::string message;
    std::string hint;
};

using Diagnoses = std::vector<Diagnosis>;

[[nodiscard]] Diagnoses diagnose_clone(const Clone& clone, const Arguments& arguments);
[[nodiscard]] Diagnoses diagnose_hooks(const Clone& clone);
[[nodiscard]] Diagnoses diagnose_server(const Clone& clone, const Arguments& arguments);

}  // namespace ft::client
