// Inputs that once broke a fuzz target.

#include <doctest/doctest.h>

#include "hooks/screen/policy_file.hpp"
#include "notes/note.hpp"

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

TEST_CASE("a note with a mode that git does not know is malformed") {
    const auto with_mode = [](const std::string& mode) {
        return parse_note(R"({"schema": "firetrident.lineage/v1", "proposals": [{"writeSet": [{"mode": ")" + mode +
                          R"("}]}]})");
    };
    CHECK(with_mode("100755").value().proposals.at(0).write_set.at(0).entry.mode == Mode::executable);
    CHECK(with_mode("201510").error().kind == ErrorKind::invalid);
}

}  // namespace
}  // namespace ft
