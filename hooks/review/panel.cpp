#include "hooks/review/panel.hpp"

#include <random>
#include <thread>

#include <fmt/core.h>

#include "hooks/review/model_api.hpp"
#include "notes/git/hash.hpp"

namespace ft {
namespace {

using namespace std::chrono_literals;

// To wait longer would keep the push waiting too. A person is asked instead.
constexpr auto retry_wait_max = 120s;

/// Doubles from half a second to eight, less up to a quarter so that calls which failed together are retried apart.
std::chrono::milliseconds backoff(std::uint32_t attempt) {
    const std::chrono::milliseconds whole = 500ms * (1 << std::min(attempt, 4U));
    std::random_device random;
    return whole - whole * static_cast<int>(random() % 250) / 1000;
}

void wait(std::chrono::milliseconds pause, const std::function<bool()>& abandon) {
    const auto end = std::chrono::steady_clock::now() + pause;
    while (!abandon() && std::chrono::steady_clock::now() < end) {
        std::this_thread::sleep_until(std::min(end, std::chrono::steady_clock::now() + 50ms));
    }
}

std::string action_for(const ModelVerdict& verdict, const Model& model) {
    if (verdict.kind == ModelVerdict::Kind::unsure ||
        verdict.confidence_thousandths < model.confidence_min_thousandths) {
        return "unsure";
    }
    return verdict.kind == ModelVerdict::Kind::approve ? "approve" : "reject";
}

}  // namespace

Result<ModelVerdict> consult(Model model, std::string_view instructions, const std::string& question,
                             const Spender& spender, Budgets& budgets, const std::function<bool()>& abandon,
                             ModelUse& use) {
    bool has_other_field = false;
    for (std::uint32_t attempt = 0;;) {
        http_client::Request request = request_for(model, instructions, question);
        request.is_cancelled = abandon;
        // No token is shorter than a byte.
        const std::uint64_t input_max = request.body.size();
        auto reservation = budgets.reserve(spender, input_max + model.answer_tokens);
        if (!reservation) {
            return pass_on(reservation);
        }
        ModelReply reply;
        try {
            reply = read_reply(model, question, http_client::Client().send(request));
        } catch (const std::exception& failure) {
            reply.verdict = fail(ErrorKind::internal, failure.what());
        }
        budgets.settle(*reservation,
                       reply.input_tokens.value_or(input_max) + reply.output_tokens.value_or(model.answer_tokens));
        use.input_tokens += reply.input_tokens.value_or(0);
        use.output_tokens += reply.output_tokens.value_or(0);
        if (reply.wants_other_limit_field && !std::exchange(has_other_field, true)) {
            model.takes_max_completion_tokens = !model.takes_max_completion_tokens;
            continue;
        }
        const auto pause = reply.retry_after.value_or(backoff(attempt));
        if (!reply.may_retry || attempt++ == model.retries || pause > retry_wait_max) {
            return reply.verdict;
        }
        wait(pause, abandon);
        if (abandon()) {
            return reply.verdict;
        }
    }
}

std::optional<ModelsAnswer> ask_models(const ModelQuestion& asked, std::span<const Model> models, Budgets& budgets,
                                       const std::function<bool()>& abandon) {
    if (!asked.brief.omission.empty()) {
        return ModelsAnswer{.why_undecided = "no model was asked, because " + asked.brief.omission};
    }
    const std::string question = question_for(asked.review.question, asked.purpose, asked.brief.text);
    Shown shown = asked.review.question;
    shown.digest = to_hex(sha256(question));
    shown.bytes = question.size();
    ModelsAnswer answer{.why_undecided = models.size() == 1 ? "the model is unsure" : "the models are unsure"};
    for (const Model& model : models) {
        const auto is_own = [&](const Decision& made) {
            return made.layer == layer::llm && made.by == model.name && made.action == "unsure";
        };
        if (std::ranges::any_of(asked.review.decisions, is_own)) {
            continue;
        }
        ModelUse use{model.name};
        const auto verdict = consult(model, review_instructions(), question, asked.spender, budgets, abandon, use);
        if (abandon()) {
            return std::nullopt;
        }
        if (!verdict && verdict.error().kind == ErrorKind::too_large) {
            return ModelsAnswer{std::move(answer.decisions), "it waits for a budget: " + verdict.error().message, true};
        }
        use.confidence_thousandths = verdict ? verdict->confidence_thousandths : 0;
        const std::string action = verdict ? action_for(*verdict, model) : "fail";
        answer.decisions.push_back({layer::llm, action, model.name, asked.head,
                                    verdict ? verdict->reason : verdict.error().message, shown, use});
        if (!verdict) {
            answer.why_undecided = fmt::format("{} gave no verdict ({})", model.name, verdict.error().message);
        }
        if (action != "unsure") {
            break;
        }
    }
    return answer;
}

}  // namespace ft
