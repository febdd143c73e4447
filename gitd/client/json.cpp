#include "gitd/client/json.hpp"

#include <nlohmann/json.hpp>

namespace ft::client {
namespace {

// Writing JSON takes a stack frame for each level.
constexpr int depth_max = 200;

std::string as_ascii(const nlohmann::json& value) {
    return value.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

}  // namespace

Json::Json(std::string_view text) : text_(as_ascii(text)) {}

Json Json::object(std::initializer_list<Member> members) {
    Json object;
    object.text_ = "{}";
    for (const auto& [name, value] : members) {
        object.add(name, value);
    }
    return object;
}

Json& Json::add(std::string_view name, const Json& value) {
    ensure(text_.ends_with('}'), "only an object has members");
    text_.pop_back();
    text_.append(text_.size() > 1 ? "," : "").append(as_ascii(name)).append(":").append(value.text_) += '}';
    return *this;
}

JsonView JsonView::parse(std::string_view text) {
    bool too_deep = false;
    const auto measure = [&too_deep](int depth, nlohmann::json::parse_event_t, nlohmann::json&) {
        too_deep = too_deep || depth > depth_max;
        return !too_deep;
    };
    auto value = std::make_shared<const nlohmann::json>(nlohmann::json::parse(text, measure, false));
    return too_deep || value->is_discarded() ? JsonView() : JsonView(std::move(value));
}

JsonView::operator bool() const {
    return value_ && !value_->is_null();
}

JsonView JsonView::operator[](const char* name) const {
    return value_ && value_->contains(name) ? JsonView({value_, &value_->at(name)}) : JsonView();
}

std::vector<JsonView> JsonView::items() const {
    std::vector<JsonView> views;
    if (value_ && value_->is_array()) {
        for (const nlohmann::json& item : *value_) {
            views.push_back(JsonView({value_, &item}));
        }
    }
    return views;
}

std::string JsonView::str() const {
    if (value_ && value_->is_string()) {
        return value_->get<std::string>();
    }
    return value_ && value_->is_number() ? value_->dump() : "";
}

bool JsonView::is_true() const {
    return value_ != nullptr && value_->is_boolean() && value_->get<bool>();
}

Json JsonView::json() const {
    Json copy;
    copy.text_ = value_ ? as_ascii(*value_) : "null";
    return copy;
}

}  // namespace ft::client
