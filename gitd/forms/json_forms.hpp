#pragma once

#include <functional>

#include <nlohmann/json.hpp>

#include "ft/event.hpp"
#include "ft/intent.hpp"
#include "lanes/ledger/history.hpp"

/// The JSON of the values that the API, MCP, pushes and webhooks all show.
namespace ft {

using Json = nlohmann::json;

[[nodiscard]] inline std::string one_line(const Json& value) {
    return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

[[nodiscard]] inline std::string indented(const Json& value) {
    return value.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

/// `trunk` is the name of the repository's.
[[nodiscard]] Json to_json(const Outcome& outcome, const std::string& trunk);
[[nodiscard]] Json to_json(const Event& event);
[[nodiscard]] Json to_json(const IntentView& view);
[[nodiscard]] Json to_json(const RecentLanding& landing);
[[nodiscard]] Json to_json(const Spend& spend);
[[nodiscard]] Json to_json(Time time);
[[nodiscard]] Json to_json(const Oid& id);

[[nodiscard]] inline Json text_or_null(const std::string& text) {
    return text.empty() ? Json() : Json(text);
}

/// A numeric id as a string. Null for zero, which stands for none.
template <typename Id>
[[nodiscard]] Json id_or_null(Id id) {
    using std::to_string;
    return id == Id{} ? Json() : Json(to_string(id));
}

/// An array with what `form` makes of each of `items`.
template <typename Items, typename Form>
[[nodiscard]] Json json_list(const Items& items, Form form) {
    Json list = Json::array();
    for (const auto& item : items) {
        list.push_back(std::invoke(form, item));
    }
    return list;
}

template <typename Items>
[[nodiscard]] Json json_list(const Items& items) {
    return json_list(items, [](const auto& item) { return to_json(item); });
}

}  // namespace ft
