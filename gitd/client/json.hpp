#pragma once

#include <concepts>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ft/oid.hpp"

namespace ft::client {

/// A JSON value for output, held as its text: one line of ASCII, which is safe on any terminal.
/// It keeps the JSON library, which is slow to compile, out of the commands.
class Json {
public:
    using Member = std::pair<std::string_view, Json>;

    Json() = default;
    Json(std::string_view text);
    Json(const std::string& text) : Json(std::string_view(text)) {}
    Json(const char* text) : Json(std::string_view(text)) {}
    Json(bool value) : text_(value ? "true" : "false") {}
    Json(std::integral auto number) : text_(std::to_string(number)) {}
    Json(const Oid& id) : Json(id ? Json(id.hex()) : Json()) {}

    template <typename Value>
    Json(const std::optional<Value>& value) : Json(value ? Json(*value) : Json()) {}

    [[nodiscard]] static Json object(std::initializer_list<Member> members);

    /// The array of `convert(item)` for each item.
    template <typename Items, typename Convert = std::identity>
    [[nodiscard]] static Json array(const Items& items, const Convert& convert = {}) {
        Json list;
        list.text_ = "[";
        for (const auto& item : items) {
            list.text_.append(list.text_.size() > 1 ? "," : "").append(Json(convert(item)).text_);
        }
        list.text_ += ']';
        return list;
    }

    /// None unless `text` is a JSON object.
    [[nodiscard]] static std::optional<Json> parse_object(std::string_view text);

    /// Null for an empty text.
    [[nodiscard]] static Json unless_empty(std::string_view text) { return text.empty() ? Json() : Json(text); }

    [[nodiscard]] const std::string& text() const { return text_; }

private:
    std::string text_ = "null";
};

}  // namespace ft::client
