#include "gitd/cluster/trimmer.hpp"

#include "gitd/operate/snapshot.hpp"
#include "gitd/os/crash_point.hpp"
#include "gitd/os/log.hpp"

namespace ft::cluster {
namespace {

/// A snapshot's directory, which is kept from other takers and then deleted.
class Claimed {
public:
    explicit Claimed(fs::path directory) : directory_(std::move(directory)), lock_(try_lock_directory(directory_)) {}
    Claimed(const Claimed&) = delete;
    Claimed& operator=(const Claimed&) = delete;

    ~Claimed() {
        std::error_code left_for_the_next_start;
        fs::remove_all(directory_, left_for_the_next_start);
    }

private:
    fs::path directory_;
    Descriptor lock_;
};

}  // namespace

/// A node that is only a moment behind should not need the snapshot.
void Trimmer::wait_for_followers(std::uint64_t sequence, const GiveUp& give_up) const {
    const auto is_behind = [&](const Hello& hello) { return hello.sequence < sequence; };
    for (const Moment deadline = steady_now() + patience;
         std::ranges::any_of(roster_->present(), is_behind) && steady_now() < deadline && !give_up();) {
        std::this_thread::sleep_for(retry_pause);
    }
}

Result<ClusterSnapshot> Trimmer::store_snapshot() {
    const std::scoped_lock lock(storing_);
    const std::uint64_t term = journal_->term();
    const GiveUp give_up = [&] { return journal_->term() != term || catalog_->facilities().stopping; };
    if (term == 0) {
        return std::unexpected(not_leading());
    }
    // Taken first, this is no later than the snapshot's own place.
    const std::uint64_t sequence = journal_->first_needed() - 1;
    auto taken = take_snapshot(*catalog_);
    if (!taken) {
        return pass_on(taken);
    }
    const Claimed claimed(taken->directory);
    auto manifest = snapshots_.store(taken->directory, journal_->place().cluster, sequence, give_up);
    if (!manifest) {
        return pass_on(manifest);
    }
    crash_point("snapshot-stored");
    is_joinable_ = true;
    wait_for_followers(sequence, give_up);
    // The entry at `sequence` stays, so that the stream always says whose it is.
    if (auto trimmed = journal_->stream().trim(sequence); !trimmed) {
        return pass_on(trimmed);
    }
    log_info("snapshot stored", {{"sequence", std::to_string(sequence)}, {"bytes", std::to_string(manifest->bytes)}});
    return ClusterSnapshot{sequence, manifest->bytes};
}

void Trimmer::review(const Extent& extent) {
    const bool is_long = extent.bytes > catalog_->facilities().limits.journal_bytes_max && !journal_->is_uploading();
    if ((is_joinable_ && !is_long) || steady_now() < rests_until_) {
        return;
    }
    const auto latest = snapshots_.latest(journal_->place().cluster);
    if (!latest) {
        return;
    }
    if (!is_joinable_) {
        const auto first = *latest || extent.first > 1 ? std::nullopt : journal_->stream().read(1);
        is_joinable_ = *latest || (first && codec::decode<Entry>(*first).kind == Entry::Kind::founding);
    }
    // Storing a large snapshot for a little journal would cost more than it frees.
    if (is_joinable_ && (!is_long || extent.bytes <= latest->value_or(Manifest{}).bytes)) {
        rests_until_ = steady_now() + (is_long ? heartbeat : 0ms);
        return;
    }
    const auto stored = store_snapshot();
    if (!stored) {
        log_warning("no snapshot could be stored", {{"cause", stored.error().message}});
    }
    // The next extent must be from after the trimming.
    rests_until_ = steady_now() + (stored ? 1s : patience);
}

}  // namespace ft::cluster
