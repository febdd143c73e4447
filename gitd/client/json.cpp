#include "gitd/client/json.hpp"

#include <nlohmann/json.hpp>

namespace ft::client {
namespace {

std::string as_ascii(const nlohmann::json& value) {
    return value.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

}  // namespace

Json::Json(std::string_view text) : text_(as_ascii(text)) {}

Json Json::object(std::initializer_list<Member> members) {
    Json object;
    object.text_ = "{";
    for (const auto& [name, value] : members) {
        object.text_.append(object.text_.size() > 1 ? "," : "").append(as_ascii(name)).append(":").append(value.text_);
    }
    object.text_ += '}';
    return object;
}

std::optional<Json> Json::parse_object(std::string_view text) {
    const auto value = nlohmann::json::parse(text, nullptr, false);
    if (!value.is_object()) {
        return std::nullopt;
    }
    Json object;
    object.text_ = as_ascii(value);
    return object;
}

}  // namespace ft::client
