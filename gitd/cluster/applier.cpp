#include "gitd/cluster/applier.hpp"

#include "gitd/os/crash_point.hpp"

namespace ft::cluster {

void Applier::gather(const Entry& chunk) {
    Gathered& gathered = gathered_.try_emplace(chunk.upload, catalog_->directory().scratch()).first->second;
    gathered.file.write(chunk.bytes);
    ++gathered.chunks;
}

bool Applier::prepare(const Entry& entry, const GiveUp& give_up) {
    // An upload that an earlier leader left unfinished is never finished.
    if (std::exchange(term_, entry.term) != entry.term) {
        gathered_.clear();
        // If that leader was this node, it may not yet show the last that it appended.
        catalog_->wait_for_commits();
    }
    for (const Upload& upload : entry.uploads) {
        const auto found = gathered_.find(upload.id);
        if (found != gathered_.end() && found->second.chunks == upload.chunks.size()) {
            continue;
        }
        gathered_.erase(upload.id);
        for (const std::uint64_t sequence : upload.chunks) {
            const auto bytes = give_up() ? std::nullopt : stream_->read(sequence);
            if (!bytes) {
                return false;
            }
            gather(codec::decode<Entry>(*bytes));
        }
    }
    return true;
}

void Applier::install_pack(const Entry& entry) {
    const RepositoryPtr repository = catalog_->with_scope(entry.scope);
    const ScratchDirectory named(catalog_->directory().scratch());
    const fs::path pack = named.path() / fs::path(entry.bytes).filename();
    for (std::size_t at = 0; at < pack_extensions.size(); ++at) {
        fs::rename(gathered_.at(entry.uploads.at(at).id).file.path(), file_of(pack, pack_extensions.at(at)));
    }
    if (repository) {
        repository->store().install_pack(pack);
    }
}

void Applier::apply(const Entry& entry, const JournalPlace& place) {
    Database& database = catalog_->database();
    switch (entry.kind) {
        case Entry::Kind::record:
            catalog_->follow(codec::decode<SharedRecord>(entry.bytes), place);
            break;
        case Entry::Kind::uploaded_record:
            catalog_->follow(
                codec::decode<SharedRecord>(MappedFile(gathered_.at(entry.uploads.at(0).id).file.path()).bytes()),
                place);
            break;
        case Entry::Kind::chunk:
            gather(entry);
            or_throw(database.write_at(place));
            break;
        case Entry::Kind::pack:
            install_pack(entry);
            or_throw(database.write_at(place));
            break;
        case Entry::Kind::lfs_object:
            if (const RepositoryPtr repository = catalog_->with_scope(entry.scope)) {
                repository->lfs().install(entry.bytes, gathered_.at(entry.uploads.at(0).id).file.path());
            }
            or_throw(database.write_at(place));
            break;
        case Entry::Kind::founding:
        case Entry::Kind::founding_with_data:
            or_throw(database.write_at(place));
            break;
        default:
            throw Fault("an entry was written by a newer version of FastTrunk");
    }
    for (const Upload& upload : entry.uploads) {
        gathered_.erase(upload.id);
    }
    crash_point("journal-followed");
}

}  // namespace ft::cluster
