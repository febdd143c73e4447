#pragma once

#include <string>
#include <tuple>
#include <vector>

#include "ft/event.hpp"
#include "ft/journal.hpp"

namespace ft {

/// A proposal whose commits are sealed: what is left to record once they are trunk.
struct Landing {
    ProposalId proposal = ProposalId::none;
    std::vector<LandedCommit> commits;
    std::vector<std::string> remarks;
    std::vector<Path> written;  ///< Sorted.
    IntentId intent = IntentId::none;
    bool agrees_to_lose_tests = false;
    std::vector<LandedCommit> backports;  ///< From another branch's commit to the one that repeats it.

    static auto fields(auto& self) {
        return std::tie(self.proposal, self.commits, self.remarks, self.written, self.intent, self.agrees_to_lose_tests,
                        self.backports);
    }
};

/// A cycle that is not trunk until the upstream has it. It holds only what nothing but a landing changes, so
/// other cycles can be committed while it waits.
struct SealedCycle {
    Oid from;
    Oid tip;
    Oid notes;
    std::vector<NewObject> objects;
    std::vector<Oid> borrowed;
    std::vector<NewObject> note_objects;
    std::vector<Row> rows;
    std::vector<Event> events;  ///< One for each commit.
    std::vector<Landing> landings;
    /// How many parts the cycle could be pushed in. What has passed the gate together is one part.
    std::uint64_t parts = 0;

    static auto fields(auto& self) {
        return std::tie(self.from, self.tip, self.notes, self.objects, self.borrowed, self.note_objects, self.rows,
                        self.events, self.landings, self.parts);
    }
};

}  // namespace ft
