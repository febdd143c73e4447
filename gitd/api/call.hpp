#pragma once

#include <nlohmann/json.hpp>

#include "ft/intent.hpp"
#include "gitd/api/api.hpp"
#include "gitd/forms/json_forms.hpp"
#include "gitd/host/catalog.hpp"
#include "gitd/host/status.hpp"
#include "lanes/checks/releases.hpp"
#include "lanes/work/intent_spec.hpp"

namespace ft {

/// Ends a call with an error, from any depth of its handler.
struct CallFailed {
    Error error;
};

[[noreturn]] void invalid(std::string message, std::string hint);

template <typename Value>
Value or_fail(Result<Value> result) {
    if (!result) {
        throw CallFailed{std::move(result.error())};
    }
    if constexpr (!std::is_void_v<Value>) {
        return std::move(*result);
    }
}

template <typename Value>
Value or_not_found(std::optional<Value> found, std::string message, std::string hint) {
    if (!found) {
        throw CallFailed{{ErrorKind::not_found, std::move(message), std::move(hint)}};
    }
    return std::move(*found);
}

/// The enumerator that `names` calls `name`. Any other name ends the call with `message` and `hint`.
template <typename Enum>
Enum enum_or_invalid(std::span<const std::string_view> names, std::string_view name, std::string message,
                     std::string hint) {
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) {
        invalid(std::move(message), std::move(hint));
    }
    return static_cast<Enum>(found - names.begin());
}

/// A call's JSON body. A field of the wrong type is an error, and so is one that the call does not take: a mistyped
/// `repos` must not make a token for every repository.
class Body {
public:
    Body(std::string_view text, std::initializer_list<std::string_view> fields);

    [[nodiscard]] bool has(const char* name) const { return object_.contains(name); }
    [[nodiscard]] std::string required_text(const char* name) const;
    /// Each of these gives none for a field that is absent or null.
    [[nodiscard]] std::optional<std::string> text(const char* name) const;
    [[nodiscard]] std::optional<bool> flag(const char* name) const;
    [[nodiscard]] std::optional<std::uint64_t> count(const char* name, std::uint64_t most,
                                                     std::uint64_t least = 1) const;
    [[nodiscard]] std::optional<std::vector<std::string>> texts(const char* name) const;
    [[nodiscard]] std::optional<Role> role(const char* name) const;
    [[nodiscard]] std::optional<std::chrono::milliseconds> seconds(const char* name, std::chrono::seconds most) const;
    /// An object with no other fields than `fields`, and a list of such.
    [[nodiscard]] std::optional<Body> object(const char* name, std::initializer_list<std::string_view> fields) const;
    [[nodiscard]] std::optional<std::vector<Body>> objects(const char* name,
                                                           std::initializer_list<std::string_view> fields) const;

private:
    [[nodiscard]] const Json* field(const char* name, bool (Json::*is_right)() const noexcept,
                                    std::string_view wanted) const;

    Json object_;
};

/// What a handler is given.
class Call {
public:
    /// Fails unless the caller has `permit`.
    Call(Catalog& in, const ApiServices& reached, const ApiRequest& asked, std::vector<std::string> chosen,
         const Permit& permit);

    /// Fails unless someone has signed in.
    [[nodiscard]] const Caller& caller() const;
    [[nodiscard]] const std::string& user() const { return caller().pusher.user; }
    /// The repository that the route's permit is for.
    [[nodiscard]] const RepositoryPtr& repository() const;
    /// For a call whose role depends on what it asks: the repository that the first of `parts` names.
    [[nodiscard]] RepositoryPtr open_repository(Role role) const;
    [[nodiscard]] Body body(std::initializer_list<std::string_view> fields) const { return {request.body, fields}; }

    /// The number that the second of `parts` is, or 0.
    [[nodiscard]] std::uint64_t id_in_path() const { return parse_number<std::uint64_t>(parts[1]).value_or(0); }
    /// Empty if the query has no such parameter.
    [[nodiscard]] std::string query(const std::string& name) const;
    /// The rows of the branch that the query names, which is trunk by default.
    [[nodiscard]] Ledger ledger() const;
    /// As `ledger`, but by default those of whichever branch has `commit`.
    [[nodiscard]] Ledger ledger_with(const Oid& commit) const;
    [[nodiscard]] std::size_t page_size() const;
    /// For a list whose cursor is an id.
    [[nodiscard]] std::optional<std::uint64_t> cursor() const;
    /// The page of the array `list` that the query asks for. Its items are in the order of their field `key`, which is
    /// the cursor.
    [[nodiscard]] ApiAnswer page(const Json& list, const char* key) const;
    /// As `page`, for a list that runs from the number `newest` down to 1. `item` gives the JSON for one number.
    [[nodiscard]] Json page_downwards(std::uint64_t newest, const std::function<Json(std::uint64_t)>& item) const;

    Catalog& catalog;
    const ApiServices& services;
    const ApiRequest& request;
    std::vector<std::string> parts;  ///< What stood at each `*` of the route.

private:
    RepositoryPtr repository_;
};

/// Reads an intent's fields except "after", whose items differ from call to call.
[[nodiscard]] IntentSpecEdit spec_without_order_in(const Body& body);
[[nodiscard]] Path typed_path(const std::string& typed);
/// Gives a discarded value for text that is not JSON, or is nested too deep to be walked safely.
[[nodiscard]] Json parse_json(std::string_view text);
/// Runs `work`, and gives what it throws to `responder`. `name` is for the log.
void answer_failures(std::string_view name, const Responder& responder, const std::function<void()>& work);
/// The outcome of the proposal that the second of the call's `parts` names.
[[nodiscard]] Outcome find_outcome(const Call& call, Repository& repository);
[[nodiscard]] Reviewer reviewer_of(const Call& call, const Repository& repository);
/// What a commit message says after its subject, to be shown.
[[nodiscard]] std::string body_of(std::string_view message);
/// Answers a call with the outcome of the proposal that it has made.
[[nodiscard]] Reply reply_with_outcome(const Responder& responder, const Repository& repository);

[[nodiscard]] ApiAnswer answer(const Json& body, unsigned status = 200);
/// The part of a repository's status that its checks give.
[[nodiscard]] Json to_json(const CheckStatus& checks);
[[nodiscard]] Json upstream_json(const Call& call, const UpstreamStatus& upstream);
/// What `body` does not say is as in `present`.
[[nodiscard]] UpstreamSettings upstream_in(const Body& body, const std::optional<UpstreamSettings>& present = {});
[[nodiscard]] Json to_json(const std::optional<UpstreamSettings>& settings);
[[nodiscard]] Json to_json(const std::optional<Pause>& pause);
[[nodiscard]] Json to_json(const Release& release);

}  // namespace ft
