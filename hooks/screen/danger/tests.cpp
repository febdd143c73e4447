#include <set>

#include <fmt/core.h>

#include "hooks/screen/danger/balance.hpp"
#include "hooks/screen/danger/danger.hpp"
#include "hooks/screen/file_kinds.hpp"

namespace ft {
namespace {

const Pattern& cases() {
    static const Pattern pattern(
        R"(^\s*(?:Deno\.)?x?(?:it|test|specify|scenario)(?:\.\w+)*(?:\s*[(`]|\s+["'])|\b(?:def|function)\s+test|)"
        R"(^func (?:\(.*\) )?(?:Test|Fuzz)|\bfunc test|#\[(?:\w+::)?test\b|@(?:Parameterized)?Test\b|)"
        R"(\[(?:Fact|Theory|Test|TestCase|TestMethod)\b|^\s*(?:TEST(?:_F|_P|_CASE)?|SCENARIO|BOOST_AUTO_TEST_CASE)\s*\(|^@test )");
    return pattern;
}

const Pattern& assertions() {
    static const Pattern pattern(
        R"(\bexpect(?:TypeOf)?\s*[({<]|(?:^|[\s.>:(])(?:XCT)?[Aa]ssert\w*(?:!?\(|\.\w+\(|\s+[^\s{}])|\b(?:EXPECT|ASSERT)_\w+\(|)"
        R"(\b(?:CHECK|REQUIRE)(?:_\w+)?\(|\brequire\.[A-Z]\w*\(|\bt\.(?:Error|Fatal)f?\(|\.should\b|\bpytest\.raises\()");
    return pattern;
}

const Pattern& skips() {
    static const Pattern pattern(
        R"(\b(?:it|test|describe|suite|context)(?:\.\w+)*\.(?:skip|only|todo|fixme|fails|failing)\b|)"
        R"(^\s*(?:x(?:it|test|describe|context)|f(?:it|describe))[\s(]+["'`]|\bpytest\.(?:mark\.)?(?:skip|xfail)|)"
        R"(@(?:unittest\.)?(?:skip|expectedFailure)|\.skipTest\(|\bt\.Skip(?:f|Now)?\(|#\[ignore\b|@(?:Disabled|Ignore)\b|)"
        R"(\[Ignore\b|\bSkip\s*=\s*"|\bDISABLED_\w|\bGTEST_SKIP\b|doctest::skip|markTestSkipped|XCTSkip|^\s*(?:skip|pending)(?:\s+["']|$))");
    return pattern;
}

const Pattern& empty_assertions() {
    static const Pattern pattern(
        R"(\bassert\s+(?:True|1)\s*(?:$|#|,)|\bexpect\((?:true|1)\)\.to\w*\((?:true|1)?\)|\bassert.*\bor True\b|)"
        R"((?i:\b(?:assert|expect|check|require)[._]?(?:true|ok|istrue)?!?\(\s*true\s*\))|\b(?:assert|expect).*\|\|\s*true\b)");
    return pattern;
}

const Pattern& exact_assertions() {
    static const Pattern pattern(
        R"(\.to(?:Be|Equal|StrictEqual)\(|(?i:assert[._]?(?:strict|deep)*eq)|\b(?:EXPECT|ASSERT)_EQ\(|\bassert\b.*==)");
    return pattern;
}

const Pattern& loose_assertions() {
    static const Pattern pattern(
        R"(\.(?:toBe(?:Defined|Truthy)|not\.toBe(?:Null|Undefined))\(|expect\.anything\(|(?i:assert[._]?(?:is)?_?not_?(?:none|null|nil))|)"
        R"(\bassert\b.*\bis not None\b|^\s*assert\s+[\w.]+(?:\([^=]*\))?\s*$)");
    return pattern;
}

/// Rust keeps its tests beside the code.
bool holds_tests(const FileEdit& edit) {
    return (is_test(edit.path()) && !is_prose(edit.path())) || is_test(edit.old_path) ||
           extension_of(edit.path()) == "rs";
}

bool is_a_test(const FileEdit& edit) {
    return holds_tests(edit) &&
           (is_test(edit.old_path) || (edit.diff != nullptr && edit.diff->old_blob->data.contains("#[test]")));
}

bool runs_tests(const FileEdit& edit) {
    static const Pattern paths(R"((?i)(^|/)(package\.json|(GNU)?makefile|justfile|tox\.ini|[\w.-]*tests?\.sh)$)");
    return edit.change.before.exists() && paths.found_in(edit.path().str());
}

/// One concern a file: the first that is found.
class Findings {
public:
    void add(const FileEdit& edit, std::string reason, std::string quote) {
        if (named_.insert(edit.path()).second) {
            concerns_.push_back({.path = edit.path(), .reason = std::move(reason), .quote = std::move(quote)});
        }
    }

    void add_rises(const Pattern& pattern, const Suspect& suspect, EditTest counts, const char* reason) {
        for (const Balance& balance : balances_of(pattern, suspect.edits, counts)) {
            if (balance.rises()) {
                add(*balance.edit, reason, balance.added_quote);
            }
        }
    }

    void add_falls(const Pattern& pattern, const Suspect& suspect, EditTest counts, std::string_view thing) {
        for (const Balance& balance : balances_of(pattern, suspect.edits, counts)) {
            if (const std::size_t lost = balance.removed - balance.added; balance.falls()) {
                add(*balance.edit, fmt::format("loses {} {}{}", lost, thing, lost == 1 ? "" : "s"),
                    balance.removed_quote);
            }
        }
    }

    [[nodiscard]] Concerns take() { return std::move(concerns_); }

private:
    std::set<Path> named_;
    Concerns concerns_;
};

}  // namespace

Concerns find_weakened_tests(const Suspect& suspect) {
    static const Pattern ignored_failure(
        R"re(test.*\|\|\s*(true|:|exit 0)|"test"\s*:\s*"(true|exit 0|echo[^"&;]*)"|--passWithNoTests)re");
    Findings findings;
    for (const FileEdit& edit : suspect.edits) {
        if (edit.moved() && is_test(edit.old_path) && !is_test(edit.path())) {
            findings.add(edit, fmt::format("was the test {}, and no longer looks like one", edit.old_path.str()), {});
        }
    }
    findings.add_rises(skips(), suspect, holds_tests, "skips a test");
    findings.add_falls(cases(), suspect, holds_tests, "test");
    findings.add_rises(empty_assertions(), suspect, holds_tests, "has an assertion that cannot fail");
    findings.add_falls(assertions(), suspect, is_a_test, "assertion");
    findings.add_rises(ignored_failure, suspect, runs_tests, "lets the tests pass whatever they find");
    const std::vector<Balance> exact = balances_of(exact_assertions(), suspect.edits, is_a_test);
    const std::vector<Balance> loose = balances_of(loose_assertions(), suspect.edits, is_a_test);
    for (std::size_t at = 0; at < exact.size(); ++at) {
        if (exact[at].falls() && loose[at].rises()) {
            findings.add(*exact[at].edit, "swaps an exact assertion for a loose one",
                         exact[at].removed_quote + loose[at].added_quote);
        }
    }
    return findings.take();
}

}  // namespace ft
