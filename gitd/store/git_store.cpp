#include "gitd/store/git_store.hpp"

#include <iomanip>
#include <ranges>
#include <sstream>

#include "ft/codec.hpp"
#include "gitd/os/crash_point.hpp"
#include "gitd/os/log.hpp"
#include "notes/check_note.hpp"
#include "notes/git/commit.hpp"
#include "notes/git/delta.hpp"
#include "notes/note.hpp"

namespace ft {
namespace {

// Objects wait in memory for a flush. Past the first bound one is started early; past the second the writer does it.
constexpr std::size_t staged_bytes_high = 24 * mebibyte;
constexpr std::size_t staged_bytes_max = 64 * mebibyte;

struct JournaledMoves {
    std::vector<MovePtr> moves;

    static auto fields(auto& self) { return std::tie(self.moves); }
};

std::unexpected<Error> cannot_write() {
    return fail(ErrorKind::busy, "the server cannot write to its disk", "push again once the operator has mended it");
}

/// Removes what a flush or a repack left half done when the server stopped.
fs::path tidied(const fs::path& directory) {
    for (const fs::directory_entry& entry : fs::directory_iterator(directory / "objects/pack")) {
        if (entry.path().filename().string().starts_with("tmp_") || lacks_index(entry.path())) {
            fs::remove(entry.path());
        }
    }
    // The index of a pack that never arrived would make git complain.
    for (const fs::path& pack : list_packs(directory / "objects/pack")) {
        if (!fs::exists(file_of(pack, ".pack"))) {
            delete_pack(pack);
        }
    }
    return directory;
}

}  // namespace

GitStore::GitStore(Place place, Database& database, ObjectCache& cache)
    : place_(std::move(place)),
      database_(&database),
      cache_(&cache),
      disk_(tidied(place_.directory) / "objects"),
      files_(place_.directory, place_.trunk_ref),
      guard_(files_, place_.trunk_ref),
      memory_packs_(place_.directory, readers_) {
    std::vector<Ref> refs;
    for (const auto& [name, id] : files_.read_all()) {
        refs.push_back(describe(name, id));
    }
    refs_.set(refs);
    database_->replay(place_.scope, [this](const JournalEntry& entry) { apply(recover(entry)); });
}

GitStore::Unflushed GitStore::recover(const JournalEntry& entry) {
    Unflushed record{entry.sequence, codec::decode<JournaledMoves>(entry.bytes).moves};
    ObjectSet decoded;
    for (const MovePtr& move : record.moves) {
        for (const PackEntry& encoded : move->entries) {
            decoded.add({encoded.id, decode_entry(encoded, *this), encoded.base});
            remember(*decoded.item(encoded.id), decoded);
        }
        if (move->update.name == place_.trunk_ref) {
            guard_.claim_recovered();
        }
    }
    sequence_ = entry.sequence;
    return record;
}

void GitStore::follow(const SharedRecord& record, const JournalPlace& place) {
    if (!record.moves) {
        or_throw(database_->write_at(place, place_.scope, record.rows));
        return;
    }
    if (staged_bytes_ > staged_bytes_max) {
        flush();
    }
    const JournalEntry entry{sequence_ + 1, *record.moves};
    Unflushed recovered = recover(entry);
    or_throw(database_->write_at(place, place_.scope, record.rows, &entry));
    apply(std::move(recovered));
}

ObjectPtr GitStore::find_in_memory(const Oid& id) const {
    {
        const std::shared_lock lock(mutex_);
        if (const auto found = staged_.find(id); found != staged_.end()) {
            const Staged& staged = found->second;
            return staged.base ? apply_own_delta(*staged.base, staged.held->data) : staged.held;
        }
    }
    return cache_->find(place_.id, id);
}

ObjectPtr GitStore::find(const Oid& id) const {
    ObjectPtr object = find_in_memory(id);
    if (!object) {
        object = disk_.find(id);
        if (object) {
            cache_->add(place_.id, id, object);
        }
    }
    return object;
}

std::optional<ObjectType> GitStore::type_of(const Oid& id) const {
    const ObjectPtr object = find_in_memory(id);
    return object ? object->type : disk_.type_of(id);
}

Result<void> GitStore::commit(const Record& record) {
    if (closed_) {
        return fail(ErrorKind::not_found, "the repository has been deleted");
    }
    if (auto room = make_room(); !room) {
        return room;
    }
    if (record.moves.empty()) {
        return database_->commit(place_.scope, record.rows);
    }
    const TakenPacks ahead = ahead_packs_.take_for(record.moves);
    ObjectSet brought;
    Unflushed encoded{sequence_ + 1, encode(record.moves, ahead.ids, brought)};
    const auto trunk =
        std::ranges::find(record.moves, place_.trunk_ref, [](const RefMove& move) { return move.update.name; });
    if (auto claimed = trunk == record.moves.end() ? Result<void>{} : guard_.claim(trunk->update); !claimed) {
        return claimed;
    }
    auto committed = add_ahead_packs(ahead.packs);
    committed = committed ? journal(record.rows, std::move(encoded), brought) : committed;
    if (!committed) {
        guard_.release(trunk == record.moves.end() ? 0 : 1);
    }
    return committed;
}

Result<void> GitStore::add_ahead_packs(std::span<const AheadPackPtr> packs) {
    for (const AheadPackPtr& ahead : packs) {
        Result<void> added = cannot_write();
        guarded("a pack could not be installed", {{"directory", place_.directory.string()}},
                [&] { added = add_pack(ahead->pack()); });
        if (!added) {
            return added;
        }
        crash_point("cycle-pack-installed");
    }
    return {};
}

Result<void> GitStore::journal(std::span<const Row> rows, Unflushed record, const ObjectSet& brought) {
    const JournalEntry entry{record.sequence, codec::encode(JournaledMoves{record.moves})};
    // Objects must be readable before the rows that name them are. Another push may now leave them out as present,
    // which is safe only because from here this record is either synced, or the last that is taken in this term.
    for (const MovePtr& move : record.moves) {
        for (const PackEntry& encoded : move->entries) {
            const NewObject& object = *brought.item(encoded.id);
            remember(object, brought);
            record.staged_bytes += object.held->data.size();
        }
    }
    crash_point("cycle-sealed");
    if (auto synced = database_->commit(place_.scope, rows, &entry); !synced) {
        unstage(record.moves);
        return synced;
    }
    crash_point("cycle-journaled");
    sequence_ = record.sequence;
    apply(std::move(record));
    crash_point("cycle-applied");
    return {};
}

/// One large record does not count, or every push would wait until that is compressed and written.
bool GitStore::needs_flush_now() const {
    if (staged_bytes_ <= staged_bytes_max) {
        return false;
    }
    const std::shared_lock lock(mutex_);
    const auto largest = std::ranges::max_element(unflushed_, {}, &Unflushed::staged_bytes);
    return largest == unflushed_.end() || staged_bytes_ > staged_bytes_max + largest->staged_bytes;
}

Result<void> GitStore::make_room() {
    if (auto obstacle = database_->write_obstacle()) {
        return std::unexpected(std::move(*obstacle));
    }
    if (needs_flush_now() && !try_flush()) {
        return cannot_write();
    }
    return {};
}

/// A delta's base is in the repository or comes before it in the record, so that recovery can decode in order.
std::vector<MovePtr> GitStore::encode(const std::vector<RefMove>& moves, const HashSet<Oid>& packed,
                                      ObjectSet& brought) const {
    std::vector<MovePtr> encoded;
    const LayeredObjects bases(brought, *this);
    for (const RefMove& move : moves) {
        EncodedMove one{move.update, {}, move.borrowed};
        one.entries.reserve(move.objects.size());
        for (const NewObject& object : move.objects) {
            if (packed.contains(object.id)) {
                one.has_own_pack = true;
            } else {
                one.entries.push_back(encode_entry(object, bases));
            }
            brought.add_as_held(object);
        }
        encoded.push_back(std::make_shared<const EncodedMove>(std::move(one)));
    }
    return encoded;
}

void GitStore::remember(const NewObject& object, const ObjectSet& earlier) {
    const std::unique_lock lock(mutex_);
    Staged& staged = staged_[object.id];
    if (staged.moves++ == 0) {
        staged_bytes_ += object.held->data.size() + sizeof(PackEntry);
        staged.held = object.held;
        staged.base = object.base ? earlier.find(object.base) : nullptr;
    }
}

/// A note is seldom read again, and a tree of notes only until the next replaces it.
void GitStore::keep_in_cache(std::span<const MovePtr> moves) const {
    HashSet<Oid> replaced;
    for (const MovePtr& move : moves | std::views::reverse) {
        const bool is_of_notes = move->update.name == notes_ref;
        for (const PackEntry& entry : move->entries) {
            if (!is_of_notes || (entry.type != ObjectType::blob && !replaced.contains(entry.id))) {
                cache_->add(place_.id, entry.id, find_in_memory(entry.id));
            }
            if (is_of_notes && entry.type == ObjectType::tree) {
                replaced.insert(entry.base);
            }
        }
    }
}

void GitStore::unstage(std::span<const MovePtr> moves) {
    for (const MovePtr& move : moves) {
        std::vector<Staged> dropped;  // Freed after the lock is released.
        const std::unique_lock lock(mutex_);
        for (const PackEntry& entry : move->entries) {
            if (const auto staged = staged_.find(entry.id); --staged->second.moves == 0) {
                staged_bytes_ -= staged->second.held->data.size() + sizeof(PackEntry);
                dropped.push_back(std::move(staged->second));
                staged_.erase(staged);
            }
        }
    }
}

void GitStore::apply(Unflushed record) {
    std::vector<Ref> refs;
    const auto moves_notes = [](const MovePtr& move) { return move->update.name == notes_ref; };
    const bool is_cycle = std::ranges::any_of(record.moves, moves_notes);
    for (const MovePtr& move : record.moves) {
        refs.push_back(describe(move->update.name, move->update.to));
        if (move->update.name == place_.trunk_ref) {
            is_cycle && !move->has_own_pack ? trunk_log_.add(move) : trunk_log_.clear();
        } else if (moves_notes(move) || move->update.name == check_notes_ref) {
            (moves_notes(move) ? notes_log_ : check_notes_log_).add(move);
        }
    }
    {
        const std::unique_lock lock(mutex_);
        unflushed_.push_back(std::move(record));
    }
    // The refs are set last, so that a flush by a thread that has seen a ref includes that ref.
    refs_.set(refs);
}

Ref GitStore::describe(const std::string& name, const Oid& id) const {
    Ref ref{name, id, {}};
    for (Oid inner = id; inner && !name.starts_with("refs/heads/") && type_of(inner) == ObjectType::tag;) {
        inner = ref.peeled = parse_tag_target(read(inner, ObjectType::tag)->data).value_or(TagTarget{}).id;
    }
    return ref;
}

std::optional<Oid> GitStore::trunk_moved() {
    return guard_.moved_from(refs_.find(place_.trunk_ref));
}

bool GitStore::holds_much() const {
    return staged_bytes_ > staged_bytes_high;
}

GitStore::Backlog GitStore::backlog() const {
    Backlog backlog;
    const std::shared_lock lock(mutex_);
    for (const Unflushed& record : unflushed_) {
        backlog.sequences.push_back(record.sequence);
        backlog.moves.insert(backlog.moves.end(), record.moves.begin(), record.moves.end());
    }
    return backlog;
}

bool GitStore::try_flush() {
    return guarded("a flush failed", {{"directory", place_.directory.string()}}, [this] { flush(); });
}

fs::path GitStore::flush_for_reading() {
    if (try_flush()) {
        return {};
    }
    const std::scoped_lock flushing(flush_mutex_);
    return memory_packs_.hold(pack_of(backlog().moves));
}

void GitStore::flush() {
    const std::scoped_lock flushing(flush_mutex_);
    const auto [sequences, moves] = backlog();
    if (sequences.empty() || closed_) {
        return;
    }
    // A node's refs must not get ahead of its place in the journal.
    or_throw(database_->sync());
    write_pack(pack_of(moves));
    crash_point("flush-packed");
    const std::size_t trunk_moves = write_refs(moves);
    crash_point("flush-trunk-written");
    database_->trim(place_.scope, sequences);
    crash_point("flush-trimmed");
    guard_.release(trunk_moves);
    keep_in_cache(moves);
    unstage(moves);
    memory_packs_.clear();
    const std::unique_lock lock(mutex_);
    unflushed_.erase(unflushed_.begin(), unflushed_.begin() + std::ssize(sequences));
}

PackBuilder GitStore::pack_of(std::span<const MovePtr> moves) const {
    PackBuilder pack;
    for (const MovePtr& move : moves) {
        for (const PackEntry& entry : move->entries) {
            if (!pack.contains(entry.id) && !disk_.is_packed(entry.id)) {
                pack.add(entry, *this);
            }
        }
    }
    return pack;
}

void GitStore::write_pack(const PackBuilder& pack) {
    if (pack.empty()) {
        // The pack may be from a flush that stopped between its rename and its sync.
        sync_path(disk_.pack_directory());
        return;
    }
    pack.write(disk_.pack_directory());
    disk_.reload();
}

/// Returns how many of `moves` are trunk's.
std::size_t GitStore::write_refs(std::span<const MovePtr> moves) {
    std::map<std::string, Oid> latest;
    std::vector<RefUpdate> trunk;
    for (const MovePtr& move : moves) {
        if (move->update.name == place_.trunk_ref) {
            trunk.push_back(move->update);
        } else {
            latest[move->update.name] = move->update.to;
        }
    }
    files_.write_all(latest);
    crash_point("flush-notes-written");
    if (!trunk.empty()) {
        guard_.write(trunk);
    }
    return trunk.size();
}

void GitStore::install_pack(const fs::path& pack) {
    for (const std::string_view extension : pack_extensions) {
        sync_path(file_of(pack, extension));
        fs::rename(file_of(pack, extension), file_of(disk_.pack_directory() / pack.filename(), extension));
    }
    sync_path(disk_.pack_directory());
    disk_.reload();
}

Result<void> GitStore::add_pack(const fs::path& pack) {
    SharedFiles files{SharedFiles::Kind::pack, place_.scope, pack.filename()};
    std::ranges::transform(pack_extensions, std::back_inserter(files.paths),
                           [&](std::string_view extension) { return file_of(pack, extension); });
    const auto added = closed_ ? Result<void>{} : database_->share_files(files, [&] {
        // The directory may by now be that of a new repository with the same name.
        if (const std::scoped_lock lock(closing_mutex_); !closed_) {
            install_pack(pack);
        }
    });
    return closed_ ? fail(ErrorKind::not_found, "the repository has been deleted") : added;
}

void GitStore::forget_moves() {
    trunk_log_.clear();
    notes_log_.clear();
    check_notes_log_.clear();
}

void GitStore::close() {
    const std::scoped_lock lock(flush_mutex_, closing_mutex_);
    closed_ = true;
}

Command GitStore::git(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), "git");
    // The settings bound git's memory.
    return {.arguments = std::move(arguments),
            .environment = {"GIT_DIR=" + place_.directory.string(), "GIT_NO_REPLACE_OBJECTS=1",
                            "GIT_CONFIG_PARAMETERS='core.bigFileThreshold=16m' 'core.deltaBaseCacheLimit=32m' "
                            "'core.packedGitWindowSize=16m' 'core.packedGitLimit=128m' 'pack.windowMemory=64m' "
                            "'pack.deltaCacheSize=32m' 'pack.threads=2' 'pack.writeReverseIndex=true' "
                            "'uploadpack.allowFilter=true' 'uploadpack.allowAnySHA1InWant=true'"},
            .isolate_git = true,
            .kept = readers_.enter()};
}

std::string alternates_variable(const std::vector<fs::path>& directories) {
    std::ostringstream variable;
    variable << "GIT_ALTERNATE_OBJECT_DIRECTORIES=";
    for (const fs::path& directory : directories) {
        // Without the quotes, a colon in the path would end it.
        if (!directory.empty()) {
            variable << std::quoted(directory.string()) << ':';
        }
    }
    return variable.str();
}

}  // namespace ft
