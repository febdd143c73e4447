#include "gitd/store/trunk_guard.hpp"

#include <fmt/core.h>

#include "gitd/os/log.hpp"

namespace ft {

Result<void> TrunkGuard::claim(const RefUpdate& update) {
    const std::scoped_lock lock(mutex_);
    if (claims_ > 0 && !moved_to_) {
        ++claims_;
        return {};
    }
    if (!locked_ && !files_->lock_trunk()) {
        return fail(ErrorKind::busy, fmt::format("another program holds {}.lock on the server's disk", trunk_ref_),
                    "push again; if no git is running there, the operator can delete that file");
    }
    locked_ = true;
    const Oid on_disk = files_->read(trunk_ref_);
    if (on_disk == update.from || on_disk == update.to) {
        moved_to_.reset();
        ++claims_;
        return {};
    }
    note_moved(on_disk);
    if (claims_ == 0) {
        files_->unlock_trunk();
        locked_ = false;
    }
    return fail(
        ErrorKind::busy,
        fmt::format("landings have stopped: something other than the server moved trunk on disk, from {} to {}",
                    update.from.abbreviated(), on_disk.abbreviated()),
        fmt::format("an admin moves it back, or accepts it: POST /api/v1/repos/NAME/trunk/accept {{\"tip\": \"{}\"}}",
                    on_disk.hex()));
}

void TrunkGuard::claim_recovered() {
    const std::scoped_lock lock(mutex_);
    locked_ = locked_ || files_->lock_trunk();
    ++claims_;
}

void TrunkGuard::release(std::size_t claims) {
    const std::scoped_lock lock(mutex_);
    claims_ -= claims;
    if (claims_ == 0 && locked_) {
        files_->unlock_trunk();
        locked_ = false;
    }
}

void TrunkGuard::write(std::span<const RefUpdate> updates) {
    const Oid on_disk = files_->read(trunk_ref_);
    const auto passes = [&](const RefUpdate& update) { return update.from == on_disk || update.to == on_disk; };
    if (std::ranges::any_of(updates, passes)) {
        files_->write(trunk_ref_, updates.back().to);
        return;
    }
    const std::scoped_lock lock(mutex_);
    note_moved(on_disk);
}

std::optional<Oid> TrunkGuard::moved_from(const Oid& tip) {
    const std::scoped_lock lock(mutex_);
    if (claims_ == 0) {
        const Oid on_disk = files_->read(trunk_ref_);
        if (on_disk == tip) {
            moved_to_.reset();
        } else {
            note_moved(on_disk);
        }
    }
    return moved_to_;
}

void TrunkGuard::note_moved(const Oid& on_disk) {
    if (std::exchange(moved_to_, on_disk) != on_disk) {
        log_error("trunk was moved on disk by something else; landings stop until an admin accepts it or moves it back",
                  {{"directory", files_->directory().string()}, {"tip", on_disk.hex()}});
    }
}

}  // namespace ft
