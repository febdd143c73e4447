#include "gitd/client/capture/follower_signs.hpp"

#include <thread>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

namespace ft::client {
namespace {

// A follower that cannot work, as without a server, is not started at every call.
constexpr std::chrono::seconds restart_pause{10};
constexpr std::chrono::seconds dismissal_patience{3};

std::optional<fs::file_time_type> time_of(const fs::path& file) {
    std::error_code absent;
    const fs::file_time_type time = fs::last_write_time(file, absent);
    return absent ? std::nullopt : std::optional(time);
}

Descriptor open_sign(const fs::path& file) {
    return Descriptor(::open(file.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0666));
}

}  // namespace

bool FollowerSigns::note_call() const {
    if (const Descriptor sign = open_sign(called_); sign.get() >= 0) {
        ::futimens(sign.get(), nullptr);
    }
    const auto started = time_of(lock_);
    if (started && std::chrono::abs(fs::file_time_type::clock::now() - *started) < restart_pause) {
        return false;
    }
    const Descriptor free = try_lock();
    return free && ::futimens(free.get(), nullptr) == 0;
}

std::optional<fs::file_time_type> FollowerSigns::last_call() const {
    return time_of(called_);
}

Descriptor FollowerSigns::try_lock() const {
    Descriptor lock = open_sign(lock_);
    return lock && ::flock(lock.get(), LOCK_EX | LOCK_NB) == 0 ? std::move(lock) : Descriptor{};
}

void FollowerSigns::dismiss() const {
    std::error_code absent;
    const auto deadline = std::chrono::steady_clock::now() + dismissal_patience;
    for (const bool was_called = fs::remove(called_, absent);
         was_called && !try_lock() && std::chrono::steady_clock::now() < deadline;) {
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
}

}  // namespace ft::client
