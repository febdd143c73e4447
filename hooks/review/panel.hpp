#pragma once

#include <functional>
#include <span>

#include "ft/review.hpp"
#include "hooks/review/brief.hpp"
#include "hooks/review/budgets.hpp"
#include "hooks/review/model_api.hpp"

namespace ft {

/// One proposal, as the models get it.
struct ModelQuestion {
    Oid head;
    Review review;
    Spender spender;
    std::string purpose;
    Brief brief;
};

/// Asks one model, with retries. An error of the kind `too_large` means that a budget has no room.
[[nodiscard]] Result<ModelVerdict> consult(Model model, std::string_view instructions, const std::string& question,
                                           const Spender& spender, Budgets& budgets,
                                           const std::function<bool()>& abandon, ModelUse& use);

/// Asks each of `models` in turn, for as long as they are unsure. A model that has answered for this proposal is not
/// asked again. It blocks the thread, and gives none if `abandon` says so on the way.
[[nodiscard]] std::optional<ModelsAnswer> ask_models(const ModelQuestion& asked, std::span<const Model> models,
                                                     Budgets& budgets, const std::function<bool()>& abandon);

}  // namespace ft
