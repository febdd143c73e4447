#include "gitd/cluster/shared_journal.hpp"

#include "gitd/auth/credentials.hpp"
#include "gitd/os/crash_point.hpp"
#include "gitd/os/log.hpp"
#include "gitd/store/pack_file.hpp"

namespace ft::cluster {
namespace {

// The last sequence of each term that has ended.
constexpr std::string_view terms_scope = "t";

/// For an entry that changes nothing on its own, so that it does not matter whether it turns up.
std::unexpected<Error> without_effect(const Error& error) {
    return std::unexpected(error.kind == ErrorKind::busy ? error : no_quorum());
}

}  // namespace

std::uint64_t draw_id() {
    std::uint64_t id = 0;
    for (const char byte : random_bytes(sizeof id)) {
        id = (id << 8) | static_cast<unsigned char>(byte);
    }
    return id | 1;
}

bool has_passed(const Database& database, const JournalPlace& place) {
    const JournalPlace own = database.place().value();
    const auto end =
        own.term == place.term ? codec::encode(own.sequence) : database.get(terms_scope, codec::encode(place.term));
    return own.cluster == place.cluster && end && place.sequence <= codec::decode<std::uint64_t>(*end);
}

/// The sole right to move the place.
class SharedJournal::Turn {
public:
    /// A turn for an append is given up when its `term` ends: the thread that follows the next leader may be waiting
    /// for the writer that waits here.
    explicit Turn(SharedJournal& journal, std::optional<std::uint64_t> term = {}) : journal_(&journal) {
        const auto is_over = [&] { return term && (*term == 0 || *term != journal.term_); };
        std::unique_lock lock(journal.mutex_);
        journal.turns_.push_back(this);
        journal.turn_passed_.wait(lock, [&] { return journal.turns_.front() == this || is_over(); });
        is_held_ = !is_over();
    }

    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;

    ~Turn() {
        const std::scoped_lock lock(journal_->mutex_);
        std::erase(journal_->turns_, this);
        journal_->turn_passed_.notify_all();
    }

    [[nodiscard]] bool is_held() const { return is_held_; }

private:
    SharedJournal* journal_;
    bool is_held_ = false;
};

OnExit SharedJournal::protect_chunks() {
    const std::scoped_lock lock(mutex_);
    return OnExit([this, mark = uploads_from_.insert(place_.sequence + 1)] {
        const std::scoped_lock ending(mutex_);
        uploads_from_.erase(mark);
    });
}

SharedJournal::SharedJournal(const Nats& nats, Database& database, GiveUp give_up, std::function<void()> moved)
    : nats_(&nats),
      stream_(nats, std::string(journal_stream), entry_kind),
      database_(&database),
      give_up_(std::move(give_up)),
      moved_(std::move(moved)),
      place_(database.place().value()) {}

JournalPlace SharedJournal::place() const {
    const std::scoped_lock lock(mutex_);
    return place_;
}

std::uint64_t SharedJournal::first_needed() const {
    const std::scoped_lock lock(mutex_);
    return uploads_from_.empty() ? place_.sequence + 1 : *uploads_from_.begin();
}

bool SharedJournal::is_uploading() const {
    const std::scoped_lock lock(mutex_);
    return !uploads_from_.empty();
}

void SharedJournal::move_to(const JournalPlace& place) {
    {
        const std::scoped_lock lock(mutex_);
        place_ = place;
    }
    moved_();
}

void SharedJournal::note_end_of_term(const JournalPlace& before, const JournalPlace& after) {
    if (before.term != after.term) {
        const Row row{codec::encode(before.term), codec::encode(before.sequence), {}};
        or_throw(database_->write_at(before, terms_scope, {&row, 1}));
    }
}

Result<void> SharedJournal::put(Entry entry, const Keep& keep) {
    const JournalPlace before = place();
    entry.cluster = before.cluster;
    entry.previous_term = before.term;
    switch (stream_.append_after(before.sequence, entry_kind, codec::encode(entry), give_up_)) {
        case Appended::yes:
            break;
        case Appended::overtaken:
            return std::unexpected(not_leading());
        case Appended::no:
            return std::unexpected(no_quorum());
        case Appended::no_room:
            log_error(no_room().message);
            return std::unexpected(no_room());
        case Appended::unknown:
            return fail(ErrorKind::uncertain,
                        "the journal lost its quorum during a write, which may or may not take effect",
                        "push the same commit again in a few seconds; it lands at most once");
    }
    crash_point("journal-replicated");
    const JournalPlace after{before.cluster, before.sequence + 1, entry.term};
    if (!guarded("a record is in the journal, but not on this node's disk", {}, [&] {
            note_end_of_term(before, after);
            or_throw(keep(after));
        })) {
        return fail(ErrorKind::uncertain, "the leader's disk failed a write, which the other nodes may yet carry out",
                    "push the same commit again in a few seconds; it lands at most once");
    }
    move_to(after);
    return {};
}

Result<void> SharedJournal::append_in(std::uint64_t term, Entry entry, const Keep& keep) {
    const Turn turn(*this, term);
    if (!turn.is_held()) {
        return std::unexpected(not_leading());
    }
    entry.term = term;
    auto appended = put(std::move(entry), keep);
    if (!appended) {
        end_term(appended.error().message);
    }
    return appended;
}

Result<Upload> SharedJournal::upload(std::uint64_t term, std::string_view bytes, const std::function<void()>& sent) {
    Upload made{draw_id(), {}};
    const Keep note = [&](const JournalPlace& place) {
        made.chunks.push_back(place.sequence);
        return database_->write_at(place);
    };
    for (std::size_t at = 0; at < bytes.size(); at += nats_->piece_bytes()) {
        Entry chunk{.kind = Entry::Kind::chunk,
                    .bytes = std::string(bytes.substr(at, nats_->piece_bytes())),
                    .upload = made.id};
        if (auto appended = append_in(term, std::move(chunk), note); !appended) {
            return without_effect(appended.error());
        }
        crash_point("journal-chunk-appended");
        sent();
    }
    return made;
}

Result<void> SharedJournal::append(const SharedRecord& record, const Keep& keep) {
    const std::uint64_t term = term_;
    std::string bytes = codec::encode(record);
    if (bytes.size() <= nats_->piece_bytes()) {
        return append_in(term, {.bytes = std::move(bytes)}, keep);
    }
    const OnExit uploading = protect_chunks();
    auto uploaded = upload(term, bytes, [] {});
    return uploaded ? append_in(term, {.kind = Entry::Kind::uploaded_record, .uploads = {std::move(*uploaded)}}, keep)
                    : pass_on(uploaded);
}

Result<void> SharedJournal::append_files(const SharedFiles& files, const Keep& keep) {
    const std::uint64_t term = term_;
    const OnExit uploading = protect_chunks();
    const Entry::Kind kind = files.kind == SharedFiles::Kind::pack ? Entry::Kind::pack : Entry::Kind::lfs_object;
    Entry entry{.kind = kind, .bytes = files.name, .scope = files.scope};
    for (const fs::path& path : files.paths) {
        const MappedFile file(path);
        auto uploaded = upload(term, file.bytes(), [&] { file.release_pages(); });
        if (!uploaded) {
            return pass_on(uploaded);
        }
        entry.uploads.push_back(std::move(*uploaded));
    }
    const auto appended = append_in(term, std::move(entry), keep);
    return appended ? appended : without_effect(appended.error());
}

Result<void> SharedJournal::begin_term(const SharedRecord& first) {
    const Turn turn(*this);
    const std::uint64_t term = draw_id();
    auto appended = put({.term = term, .bytes = codec::encode(first)},
                        [&](const JournalPlace& place) { return database_->write_at(place, first.scope, first.rows); });
    if (appended) {
        term_ = term;
        log_info("this node leads", {{"sequence", std::to_string(place().sequence)}});
    }
    return appended;
}

void SharedJournal::end_term(std::string_view why) {
    const std::scoped_lock lock(mutex_);
    if (term_.exchange(0) != 0) {
        log_info("this node no longer leads", {{"cause", why}});
    }
    turn_passed_.notify_all();
}

void SharedJournal::yield_to(std::uint64_t last) {
    const Turn turn(*this);
    if (last > place().sequence) {
        end_term("another node has appended to the journal");
    }
}

bool SharedJournal::follow(std::uint64_t sequence, const Entry& entry,
                           const std::function<void(const JournalPlace&)>& apply) {
    const Turn turn(*this);
    const JournalPlace before = place();
    if (sequence != before.sequence + 1) {
        return true;
    }
    end_term("another node has appended to the journal");
    if (entry.cluster != before.cluster || entry.previous_term != before.term) {
        return false;
    }
    const JournalPlace after{before.cluster, sequence, entry.term};
    note_end_of_term(before, after);
    apply(after);
    move_to(after);
    return true;
}

}  // namespace ft::cluster
