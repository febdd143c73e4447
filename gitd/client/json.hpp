#pragma once

#include <concepts>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <nlohmann/json_fwd.hpp>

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

    /// Gives an object one more member.
    Json& add(std::string_view name, const Json& value);

    /// Null for an empty text.
    [[nodiscard]] static Json unless_empty(std::string_view text) { return text.empty() ? Json() : Json(text); }

    [[nodiscard]] const std::string& text() const { return text_; }

private:
    friend class JsonView;

    std::string text_ = "null";
};

/// A part of a JSON document that came from outside. Whatever is missing or of another type reads as empty.
class JsonView {
public:
    JsonView() = default;

    /// Null unless `text` is JSON.
    [[nodiscard]] static JsonView parse(std::string_view text);

    /// Whether it is there, and not null.
    explicit operator bool() const;
    [[nodiscard]] JsonView operator[](const char* name) const;
    [[nodiscard]] std::vector<JsonView> items() const;
    /// A string, or a number's digits.
    [[nodiscard]] std::string str() const;
    [[nodiscard]] bool is_true() const;
    [[nodiscard]] Json json() const;

private:
    explicit JsonView(std::shared_ptr<const nlohmann::json> value) : value_(std::move(value)) {}

    std::shared_ptr<const nlohmann::json> value_;
};

}  // namespace ft::client
