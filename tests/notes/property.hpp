#pragma once

#include <sstream>

#include <doctest/doctest.h>
#include <rapidcheck.h>

namespace ft {

struct SilentListener final : rc::detail::TestListener {
    void onTestCaseFinished(const rc::detail::CaseDescription&) override {}
    void onShrinkTried(const rc::detail::CaseDescription&, bool) override {}
    void onTestFinished(const rc::detail::TestMetadata&, const rc::detail::TestResult&) override {}
};

/// Checks that `property` holds for `runs` generated inputs. The seed is fixed, so a failure can be repeated.
template <typename Property>
void for_all(int runs, const Property& property) {
    using Repeats = std::unordered_map<std::string, rc::detail::Reproduce>;
    rc::detail::TestParams parameters;
    parameters.seed = 1;
    parameters.maxSuccess = runs;
    SilentListener listener;
    const auto result =
        rc::detail::checkTestable(property, rc::detail::TestMetadata{}, parameters, listener, Repeats{});
    std::ostringstream report;
    rc::detail::printResultMessage(result, report);
    CHECK_MESSAGE(result.template is<rc::detail::SuccessResult>(), report.str());
}

}  // namespace ft
