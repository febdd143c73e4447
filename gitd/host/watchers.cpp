#include "gitd/host/watchers.hpp"

#include "gitd/os/log.hpp"

namespace ft {

void Watchers::add(Watcher watcher) {
    {
        const std::scoped_lock lock(mutex_);
        added_.push_back(std::move(watcher));
        has_any_ = true;
    }
    ring();
}

void Watchers::ring() {
    const std::scoped_lock lock(mutex_);
    rung_ = true;
    if (has_any_ && !std::exchange(calling_, true)) {
        pool_->post([self = shared_from_this()] { self->call_all(); });
    }
}

void Watchers::call_all() {
    std::unique_lock lock(mutex_);
    rung_ = false;
    std::ranges::move(std::exchange(added_, {}), std::back_inserter(watching_));
    lock.unlock();
    std::erase_if(watching_, [](const Watcher& watcher) {
        try {
            return !watcher();
        } catch (const std::exception& failure) {
            log_error("the event feed cannot be followed", {{"cause", failure.what()}});
            return true;
        }
    });
    lock.lock();
    has_any_ = !watching_.empty() || !added_.empty();
    calling_ = has_any_ && rung_;
    if (calling_) {
        pool_->post([self = shared_from_this()] { self->call_all(); });
    }
}

}  // namespace ft
