#include "bench/drive/interrupt.hpp"

#include <atomic>
#include <csignal>

#include "ft/error.hpp"

namespace ft::bench {
namespace {

std::atomic<bool> interrupted = false;

}  // namespace

void defer_interrupts() {
    for (const int number : {SIGINT, SIGTERM}) {
        std::signal(number, [](int) { interrupted = true; });
    }
}

void stop_if_interrupted() {
    if (interrupted) {
        throw Fault("interrupted");
    }
}

}  // namespace ft::bench
