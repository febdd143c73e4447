// gitd-app, which gitd puts into a sandbox: it starts a project's app, and uses it in a browser or serves a preview.

#include <tuple>

#include <fmt/core.h>

#include "ft/text.hpp"
#include "gitd/app_helper/app.hpp"
#include "gitd/app_helper/tour.hpp"
#include "hooks/checks/app_protocol.hpp"

namespace {

using namespace ft;
using namespace ft::app_helper;

TourResult run(const std::vector<std::string>& words) {
    const bool browses = words.size() == 3 && words[0] == "browse";
    if (!browses && (words.size() != 2 || words[0] != "relay")) {
        return {2, "was not run: only gitd starts gitd-app"};
    }
    auto done = start_app(words[1]);
    if (done && browses) {
        return tour_app(parse_number<std::uint64_t>(words[2]).value_or(0));
    }
    done = done ? relay_connections() : done;
    return done ? TourResult{0, "has ended"} : TourResult{1, "failed: " + done.error().message};
}

}  // namespace

int main(int argc, char** argv) {
    try {
        const TourResult result = run({argv + 1, argv + argc});
        fmt::print("\n{}{}\n", app_protocol::result_prefix, result.summary);
        return result.exit_code;
    } catch (const std::exception& failure) {
        std::ignore = std::fputs(failure.what(), stderr);
        return 1;
    }
}
