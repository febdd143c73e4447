#pragma once

#include <atomic>
#include <memory>

namespace ft {

/// A value that is worked out from its constant owner on first use, and then kept. Safe to call from any thread.
template <typename Value>
class Lazy {
public:
    Lazy() = default;
    Lazy(const Lazy&) = delete;
    Lazy& operator=(const Lazy&) = delete;
    ~Lazy() { delete value_.load(std::memory_order_relaxed); }

    /// Null until it is set.
    [[nodiscard]] const Value* get() const { return value_.load(std::memory_order_acquire); }

    /// Of threads that set it at once, the first counts.
    void set(Value value) const {
        auto made = std::make_unique<const Value>(std::move(value));
        if (const Value* unset = nullptr; value_.compare_exchange_strong(unset, made.get())) {
            std::ignore = made.release();
        }
    }

private:
    mutable std::atomic<const Value*> value_ = nullptr;
};

}  // namespace ft
