#include "hooks/checks/reports.hpp"

#include <fmt/core.h>
#include <pugixml.hpp>

#include "hooks/screen/pattern.hpp"
#include "notes/encoding.hpp"
#include "notes/secrets.hpp"

namespace ft {
namespace {

constexpr std::size_t failing_names_max = 50;
constexpr std::size_t name_bytes_max = 200;

enum class Fate { passed, failed, skipped };

void count(TestReport& report, Fate fate, std::string_view name) {
    ++(fate == Fate::skipped ? report.counts.skipped : report.counts.ran);
    if (fate == Fate::failed && ++report.counts.failed <= failing_names_max) {
        report.failing.push_back(clip(printable(mask_secrets(name)), name_bytes_max));
    }
}

class JunitWalker final : public pugi::xml_tree_walker {
public:
    explicit JunitWalker(TestReport& report) : report_(&report) {}

    bool for_each(pugi::xml_node& node) override {
        const std::string_view tag = node.name();
        if (tag == "testcase") {
            const std::string_view group = node.attribute("classname").value();
            const std::string_view name = node.attribute("name").value();
            count(*report_, fate_of(node),
                  group.empty() || group == name ? std::string(name) : fmt::format("{} {}", group, name));
        } else if (tag == "error" && std::string_view(node.parent().name()) == "testsuite") {
            count(*report_, Fate::failed, node.parent().attribute("name").value());
        }
        return true;
    }

private:
    static Fate fate_of(const pugi::xml_node& test) {
        const std::string_view status = test.attribute("status").value();
        if (!test.child("failure").empty() || !test.child("error").empty() || status == "fail") {
            return Fate::failed;
        }
        return !test.child("skipped").empty() || status == "notrun" || status == "disabled" ? Fate::skipped
                                                                                            : Fate::passed;
    }

    TestReport* report_;
};

/// Gives what is wrong with it, if anything is.
std::string add_junit(TestReport& report, std::string_view text) {
    pugi::xml_document document;
    if (const pugi::xml_parse_result parsed = document.load_buffer(text.data(), text.size()); !parsed) {
        return fmt::format("is not sound XML: {}", parsed.description());
    }
    JunitWalker walker(report);
    document.traverse(walker);
    return {};
}

std::optional<std::uint64_t> plan_in(std::string_view line) {
    return line.starts_with("1..") ? parse_number<std::uint64_t>(trim(cut(line.substr(3), '#').first)) : std::nullopt;
}

/// A line of TAP that follows more deeply indented ones sums those up, and is no test of its own unless it alone fails.
class TapReader {
public:
    explicit TapReader(TestReport& report) : report_(&report) {}

    void add(std::string_view line) {
        const std::string_view text = trim(line);
        const std::size_t depth = line.find_first_not_of(' ');
        if (in_yaml_ && depth > 0) {
            in_yaml_ = text != "...";
            return;
        }
        in_yaml_ = depth > 0 && text == "---";
        bailed_ = bailed_ || text.starts_with("Bail out!");
        if (const auto plan = plan_in(line)) {
            planned_ += *plan;
            has_plan_ = true;
        }
        static const Pattern result(R"(^(?:not )?ok(?: +\d+\b|$| +- ))");
        if (result.found_in(text)) {
            add_result(text, depth);
        }
    }

    [[nodiscard]] std::string flaw() const {
        return bailed_            ? "bails out"
               : !has_plan_       ? "is neither JUnit XML nor TAP with a plan"
               : planned_ != top_ ? fmt::format("plans {} tests and has {}", planned_, top_)
                                  : "";
    }

private:
    void add_result(std::string_view text, std::size_t depth) {
        // "# skipped" is an old way to say it, and is not trusted to excuse a failure.
        static const Pattern skip(R"((?i)^ok.*[^\\]#\s*(skip|todo)|\s#\s*(skip|todo)\b)");
        static const Pattern opening(R"(^(?:not )?ok *\d* *(?:- )?)");
        const Fate fate = skip.found_in(text) ? Fate::skipped : text.starts_with("ok") ? Fate::passed : Fate::failed;
        const bool sums_up = depth < last_depth_;
        if (!sums_up || (fate == Fate::failed && report_->counts.failed == 0)) {
            count(*report_, fate, opening.replaced(text, ""));
        }
        top_ += depth == 0 ? 1 : 0;
        last_depth_ = depth;
    }

    TestReport* report_;
    bool has_plan_ = false;
    std::uint64_t planned_ = 0;
    std::uint64_t top_ = 0;
    std::size_t last_depth_ = 0;
    bool in_yaml_ = false;
    bool bailed_ = false;
};

std::string add_tap(TestReport& report, std::string_view text) {
    TapReader reader(report);
    std::ranges::for_each(split(text, '\n'), [&](std::string_view line) { reader.add(line); });
    return reader.flaw();
}

}  // namespace

void TestReport::add(std::string_view name, std::string_view text) {
    const std::size_t start = text.find_first_not_of(" \t\r\n\xef\xbb\xbf");
    const bool is_xml = start != std::string_view::npos && text[start] == '<';
    const std::string found = is_xml ? add_junit(*this, text) : add_tap(*this, text);
    if (flaw.empty() && !found.empty()) {
        flaw = fmt::format("{} {}", clip(printable(name), name_bytes_max), found);
    }
}

bool has_tap_plan(std::string_view log) {
    static const Pattern plan(R"((?m)^1\.\.\d+ *(#.*)?\r?$)");
    return plan.found_in(log);
}

}  // namespace ft
