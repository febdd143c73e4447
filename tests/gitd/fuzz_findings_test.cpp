// Inputs that once broke a fuzz target.

#include <doctest/doctest.h>

#include "hooks/screen/policy_file.hpp"

namespace ft {
namespace {

std::string dotted_key(std::size_t dots) {
    std::string key = "a";
    while (dots-- > 0) {
        key += ".a";
    }
    return key;
}

TEST_CASE("a policy whose keys nest deeper than the stack is refused") {
    for (const std::string& text : {dotted_key(400'000) + " = 1\n", '[' + dotted_key(400'000) + "]\n"}) {
        CHECK(parse_policy(text).error().message == ".fasttrunk/policy.toml holds more than 4096 dots");
    }
    CHECK(parse_policy(dotted_key(4096) + " = 1\n").error().message.contains("unknown key"));
}

}  // namespace
}  // namespace ft
