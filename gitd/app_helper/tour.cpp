#include "gitd/app_helper/tour.hpp"

#include <cmath>
#include <map>

#include <fmt/core.h>

#include "ft/text.hpp"
#include "gitd/app_helper/tab.hpp"
#include "hooks/checks/app_protocol.hpp"
#include "notes/text/counted.hpp"
#include "notes/text/encoding.hpp"

namespace ft::app_helper {
namespace {

constexpr std::size_t pages_max = 50;
constexpr std::size_t forms_max = 20;
constexpr std::size_t screenshots_max = 10;

double percentile_95(std::vector<double> values) {
    std::ranges::sort(values);
    return values.empty() ? 0 : values[(values.size() * 95 + 99) / 100 - 1];
}

/// Visits the pages nearest to the first, and then submits their forms, which may change what the pages show.
class Tour {
public:
    void run() {
        try {
            visit_pages();
            submit_forms();
        } catch (const BrowserLost& lost) {
            problems_.push_back(fmt::format("{}: {}", step_, lost.cause));
        }
        for (const std::string& remark : tab_.remarks()) {
            fmt::print("note: {}\n", without_origin(remark));
        }
    }

    [[nodiscard]] TourResult result(std::uint64_t p95_ms_max) const {
        const auto p95 = static_cast<std::uint64_t>(std::ceil(percentile_95(tab_.response_ms())));
        const std::string figures =
            fmt::format("{}{} and {}; 95% of {} took at most {} ms", has_more_pages_ ? "the first " : "",
                        counted(pages_.size(), "page"), counted(forms_.size(), "form"),
                        counted(tab_.response_ms().size(), "response"), p95);
        std::ranges::for_each(problems_, [](const std::string& problem) { fmt::print("FAILED {}\n", problem); });
        if (!problems_.empty()) {
            fmt::print("It used {}.\n", figures);
            return {1, fmt::format("found {}: {}", counted(problems_.size(), "problem"), problems_.front())};
        }
        return p95_ms_max > 0 && p95 > p95_ms_max
                   ? TourResult{1, fmt::format("is slower than {} ms on {}", p95_ms_max, figures)}
                   : TourResult{0, "passed on " + figures};
    }

private:
    struct Form {
        std::string page;
        std::string name;
    };

    void visit_pages() {
        for (std::size_t at = 0; at < pages_.size(); ++at) {
            const std::string page = pages_[at];
            take_step("loading " + page, [&] {
                tab_.load(page);
                if (at > 0 && !tab_.has_problems() && is_missing(page)) {
                    tab_.add_problem(
                        fmt::format("the link on {} is dead: {} shows the same as an address that does not exist",
                                    linked_from_[page], page));
                }
            });
            if (at == 0) {
                tab_.save_screenshot(fs::path(app_protocol::screenshots) / "first-page.png");
            }
            note_forms(page);
            for (const std::string& link : new_links()) {
                linked_from_[link] = page;
                reload(page);
                take_step(fmt::format("clicking {} on {}", link, page), [&] { tab_.act("click", link); });
            }
        }
    }

    /// A client-side router answers 200 for any address. A page may speak of 404 for other reasons, so it is compared
    /// with an address that cannot exist, and with the first page, which such an address may lead to.
    bool is_missing(const std::string& page) {
        const Json shown = tab_.ask("absence");
        if (!shown.is_string() || shown.get<std::string>().empty()) {
            return false;
        }
        const std::size_t fragment = page.find('#');
        const std::string base =
            fragment == std::string::npos ? app_origin() : page.substr(0, page.find('/', fragment));
        const auto is_like = [&](const std::string& other) {
            tab_.load(other);
            return tab_.ask("absence") == shown;
        };
        const bool is_like_none = is_like(base + "/no-such-page-0f3c") && !is_like(pages_.front());
        tab_.load(page);
        std::ignore = tab_.take_problems();
        return is_like_none;
    }

    void submit_forms() {
        for (const Form& form : forms_) {
            reload(form.page);
            tab_.is_submitting = true;
            take_step(fmt::format("submitting the form {} on {}", form.name, form.page),
                      [&] { tab_.act("submit", form.name); });
            tab_.is_submitting = false;
        }
    }

    /// The page's own problems are known already.
    void reload(const std::string& page) {
        if (step_ != without_origin("loading " + page)) {
            tab_.load(page);
            std::ignore = tab_.take_problems();
        }
    }

    std::vector<std::string> new_links() {
        std::vector<std::string> found;
        for (const Json& link : tab_.ask("links")) {
            if (link.is_string() && link.get<std::string>().starts_with(app_origin() + '/') &&
                std::ranges::count(pages_, link.get<std::string>()) == 0) {
                has_more_pages_ = pages_.size() == pages_max;
                if (!has_more_pages_) {
                    found.push_back(pages_.emplace_back(link));
                }
            }
        }
        return found;
    }

    void note_forms(const std::string& page) {
        for (const Json& found : tab_.ask("forms")) {
            const std::string name = found.is_string() ? found.get<std::string>() : "";
            if (!name.empty() && forms_.size() < forms_max && std::ranges::count(forms_, name, &Form::name) == 0) {
                forms_.push_back({page, name});
            }
        }
    }

    void take_step(const std::string& step, const std::function<void()>& action) {
        step_ = without_origin(step);
        fmt::print("{}\n", step_);
        std::ignore = std::fflush(stdout);
        action();
        if (const Json failure = tab_.has_problems() ? Json() : tab_.ask("failure");
            failure.is_string() && !failure.get<std::string>().empty()) {
            tab_.add_problem(clip(failure.get<std::string>(), 300));
        }
        const std::size_t known = problems_.size();
        for (const std::string& problem : tab_.take_problems()) {
            if (seen_problems_.insert(problem).second) {
                problems_.push_back(fmt::format("{}: {}", step_, without_origin(problem)));
            }
        }
        if (problems_.size() > known && ++screenshots_ <= screenshots_max) {
            const fs::path file = fs::path(app_protocol::screenshots) / fmt::format("problem-{}.png", screenshots_);
            tab_.save_screenshot(file);
            problems_.back() += "; see " + file.string();
        }
    }

    Tab tab_;
    std::vector<std::string> pages_{app_origin() + '/'};
    bool has_more_pages_ = false;
    std::map<std::string, std::string> linked_from_;
    std::vector<Form> forms_;
    std::string step_;
    std::set<std::string> seen_problems_;
    std::vector<std::string> problems_;
    std::size_t screenshots_ = 0;
};

}  // namespace

TourResult tour_app(std::uint64_t p95_ms_max) {
    try {
        Tour tour;
        tour.run();
        return tour.result(p95_ms_max);
    } catch (const BrowserLost& /*lost*/) {
        return {app_protocol::exit_without_browser,
                "could not be run: no browser starts; install chromium on the machine that runs checks"};
    }
}

}  // namespace ft::app_helper
