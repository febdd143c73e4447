#include "bench/drive/wait.hpp"

#include <thread>

#include <fmt/core.h>

#include "bench/audit/wrong.hpp"
#include "bench/drive/interrupt.hpp"
#include "bench/stopwatch.hpp"

namespace ft::bench {
namespace {

constexpr double patience_seconds = 60;
constexpr std::chrono::milliseconds look_interval{50};

}  // namespace

void wait_until(std::string_view what, const std::function<bool()>& holds) {
    for (const Stopwatch waited; !holds(); std::this_thread::sleep_for(look_interval)) {
        stop_if_interrupted();
        if (waited.seconds() > patience_seconds) {
            throw Wrong(fmt::format("gave up waiting for {}", what));
        }
    }
}

}  // namespace ft::bench
