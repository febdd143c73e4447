#pragma once

#include <map>

#include "gitd/cluster/entry.hpp"
#include "gitd/cluster/stream.hpp"
#include "gitd/host/catalog.hpp"

namespace ft::cluster {

/// Carries out the entries that other nodes have appended, in their order. For one thread at a time.
class Applier {
public:
    Applier(Catalog& catalog, const Stream& stream) : catalog_(&catalog), stream_(&stream) {}

    /// Fetches the chunks of `entry` that this node has not seen since it started. False if NATS does not give them.
    [[nodiscard]] bool prepare(const Entry& entry, const GiveUp& give_up);
    /// For an entry that has been prepared. Throws `Fault` if the disk fails.
    void apply(const Entry& entry, const JournalPlace& place);

private:
    /// The chunks of one upload, joined.
    struct Gathered {
        explicit Gathered(const fs::path& scratch) : directory(scratch), file(directory.path() / "chunks", 0600) {}

        ScratchDirectory directory;
        NewFile file;
        std::size_t chunks = 0;
    };

    void gather(const Entry& chunk);
    void install_pack(const Entry& entry);

    Catalog* catalog_;
    const Stream* stream_;
    std::uint64_t term_ = 0;
    std::map<std::uint64_t, Gathered> gathered_;  ///< By upload.
};

}  // namespace ft::cluster
