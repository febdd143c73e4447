#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "ft/clock.hpp"
#include "ft/oid.hpp"
#include "ft/path.hpp"
#include "ft/proposal_id.hpp"

namespace ft {

/// Whom the policy asks about a concern, from the least strict. A person stands in for a model that is not there,
/// except under `model_if_any`, which then only remarks.
enum class Asked { nobody, remark, model_if_any, model, person };

inline constexpr std::array<std::string_view, 5> asked_names{"off", "remark", "model-if-any", "model", "person"};

[[nodiscard]] inline std::string_view name_of(Asked asked) {
    return asked_names.at(static_cast<std::size_t>(asked));
}

/// The checks for which the merged file matters, and not only the change.
inline constexpr std::string_view policy_check = "policy";
inline constexpr std::string_view protect_check = "protect";
/// To approve a concern of this check is to agree to a loss of tests.
inline constexpr std::string_view tests_check = "tests";
/// The checks whose concerns name who may decide: the pusher has asked, a reviewer wants changes, or a path is owned.
inline constexpr std::string_view asked_check = "review";
inline constexpr std::string_view changes_check = "changes";
inline constexpr std::string_view owners_check = "owners";
inline constexpr std::string_view any_colleague = "*";

/// A person who is to decide on a proposal.
struct Reviewer {
    std::string user;
    bool is_admin = false;
    std::vector<std::string> groups;
};

/// Something in a change that screening alone does not let through. Secrets in its texts are masked.
struct Concern {
    std::string check;
    Asked asked = Asked::person;
    Path path;                          ///< The root, for a concern about the change as a whole.
    std::string reason;                 ///< Completes a sentence that starts with the path, or with "it".
    std::string quote;                  ///< The lines in question, each after `+` or `-`.
    std::vector<std::string> deciders;  ///< Who may decide beside an admin: users, `ORG/TEAM`, or `any_colleague`.

    [[nodiscard]] std::string sentence() const { return (path.is_root() ? "it" : path.str()) + ' ' + reason; }
    static auto fields(auto& self) {
        return std::tie(self.check, self.asked, self.path, self.reason, self.quote, self.deciders);
    }
};

/// The concerns that wait for the same people.
struct OpenPart {
    std::vector<std::string> deciders;
    std::vector<std::string> marks;

    static auto fields(auto& self) { return std::tie(self.deciders, self.marks); }
};

/// What a decision was made on, beside the head.
struct Shown {
    Oid base;
    std::vector<Concern> concerns;
    std::vector<Oid> merged;  ///< What protected files became when they were merged with trunk.
    std::string digest;       ///< For a model: the SHA-256, in hex, of the message that it was sent.
    std::uint64_t bytes = 0;  ///< Of that message.
    /// Names each concern that was raised, of which `concerns` may list only the first.
    std::vector<std::string> marks;
    std::vector<OpenPart> parts;  ///< What waits for a person, by who may decide it.

    static auto fields(auto& self) {
        return std::tie(self.base, self.concerns, self.merged, self.digest, self.bytes, self.marks, self.parts);
    }
};

/// One call to a model.
struct ModelUse {
    std::string name;
    std::uint64_t input_tokens = 0;
    std::uint64_t output_tokens = 0;
    std::uint32_t confidence_thousandths = 0;

    static auto fields(auto& self) {
        return std::tie(self.name, self.input_tokens, self.output_tokens, self.confidence_thousandths);
    }
};

namespace layer {
inline constexpr const char* deterministic = "deterministic";
inline constexpr const char* llm = "llm";
inline constexpr const char* human = "human";
}  // namespace layer

/// What one layer made of a proposal; docs/reference/lineage.md lists the actions.
struct Decision {
    std::string layer;
    std::string action;
    std::string by;
    Oid head;
    std::string reason;
    std::optional<Shown> shown;
    std::optional<ModelUse> model;
    bool is_own = false;      ///< An admin has decided on a change of their own user.
    bool is_partial = false;  ///< The approval has left other people's parts open.

    [[nodiscard]] bool approves() const { return action == "approve"; }
    [[nodiscard]] bool rejects() const { return action == "reject"; }
    [[nodiscard]] bool asks_for_changes() const { return action == "request-changes"; }
    static auto fields(auto& self) {
        return std::tie(self.layer, self.action, self.by, self.head, self.reason, self.shown, self.model, self.is_own,
                        self.is_partial);
    }
};

/// How far the review of a proposal has come. Empty for one that screening let through.
struct Review {
    enum class Awaits { nobody, model, budget, person, author };
    static constexpr std::array<std::string_view, 5> awaits_names{"nobody", "model", "budget", "person", "author"};

    Awaits awaits = Awaits::nobody;
    Shown question;
    std::vector<Decision> decisions;

    // A new revision inherits the rest.
    std::vector<ProposalId> earlier;     ///< Its earlier revisions, oldest first.
    std::string reviewer;                ///< As in `Options`.
    std::vector<std::string> objectors;  ///< Who has asked for changes, and has not approved since.

    static auto fields(auto& self) {
        return std::tie(self.awaits, self.question, self.decisions, self.earlier, self.reviewer, self.objectors);
    }
};

/// What came of asking the models about a proposal.
struct ModelsAnswer {
    std::vector<Decision> decisions;  ///< The last settles the review, if it approves or rejects.
    std::string why_undecided;
    bool over_budget = false;
};

/// While a repository has a pause, only reverts and learned rules land.
struct Pause {
    std::string by;
    std::string reason;
    Time since;

    static auto fields(auto& self) { return std::tie(self.by, self.reason, self.since); }
};

}  // namespace ft
