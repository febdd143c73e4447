#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "tests/fuzz/targets/targets.hpp"

namespace {

const ft::fuzz::Target& chosen_target() {
    const char* name = std::getenv("FT_FUZZ_TARGET");
    for (const ft::fuzz::Target& target : ft::fuzz::targets) {
        if (name != nullptr && target.name == name) {
            return target;
        }
    }
    std::fputs("Set FT_FUZZ_TARGET to one of:", stderr);
    for (const ft::fuzz::Target& target : ft::fuzz::targets) {
        std::fprintf(stderr, " %.*s", static_cast<int>(target.name.size()), target.name.data());
    }
    std::fputs("\n", stderr);
    std::_Exit(2);
}

}  // namespace

/// An exception that leaves a target ends the process, which libFuzzer reports as a finding.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    static const ft::fuzz::Target& target = chosen_target();
    target.run({reinterpret_cast<const char*>(data), size});
    return 0;
}
