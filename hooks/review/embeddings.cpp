#include "hooks/review/embeddings.hpp"

#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "hooks/http_client/client.hpp"
#include "notes/git/hash.hpp"
#include "notes/json.hpp"

namespace ft {
namespace {

constexpr std::size_t texts_in_a_call_max = 32;
constexpr std::size_t known_vectors_max = 4'000;
constexpr std::size_t dimensions_max = 8'192;
// A person waits for all the calls. What they have brought by then is remembered for the next request.
constexpr std::chrono::seconds embedding_patience{10};

/// Scaled to a length of 1. Empty if `given` is no vector.
std::vector<float> unit_vector_of(const nlohmann::json& given) {
    if (!given.is_array() || given.size() > dimensions_max || !std::ranges::all_of(given, &nlohmann::json::is_number)) {
        return {};
    }
    auto vector = given.get<std::vector<float>>();
    const float length = std::sqrt(std::inner_product(vector.begin(), vector.end(), vector.begin(), 0.0F));
    std::ranges::for_each(vector, [&](float& part) { part /= length; });
    return std::isnormal(length) ? vector : std::vector<float>{};
}

Result<std::vector<std::vector<float>>> embed(const EmbeddingModel& model, const std::vector<std::string>& texts,
                                              std::chrono::seconds patience) {
    const nlohmann::json body{{"model", model.name}, {"input", texts}};
    http_client::Request request{.method = "POST",
                                 .url = model.url,
                                 .headers = {"Content-Type: application/json"},
                                 .body = body.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace),
                                 .total_timeout = patience,
                                 .response_bytes_max = 16 * mebibyte};
    if (!model.key.empty()) {
        request.headers.push_back("Authorization: Bearer " + model.key);
    }
    const http_client::Response response = http_client::Client().send(std::move(request));
    if (response.error || response.status != 200) {
        return fail(ErrorKind::busy,
                    response.error ? response.error->message : fmt::format("its server answered {}", response.status));
    }
    const auto answer = json_or_null(response.body);
    std::vector<std::vector<float>> vectors(texts.size());
    std::size_t place = 0;
    for (const nlohmann::json& item : json_member(answer, "data")) {
        const nlohmann::json& index = json_member(item, "index");
        if (const std::size_t at = index.is_number_unsigned() ? index.get<std::size_t>() : place; at < vectors.size()) {
            vectors[at] = unit_vector_of(json_member(item, "embedding"));
        }
        ++place;
    }
    if (std::ranges::any_of(vectors, &std::vector<float>::empty)) {
        return fail(ErrorKind::invalid, "its answer lacks a vector for some text");
    }
    return vectors;
}

}  // namespace

Result<std::vector<TextMeanings::Vector>> TextMeanings::vectors_of(const std::vector<std::string>& texts) {
    const auto deadline = std::chrono::steady_clock::now() + embedding_patience;
    std::vector<Vector> vectors(texts.size());
    std::vector<std::size_t> unknown;
    std::unique_lock lock(mutex_);
    for (std::size_t at = 0; at < texts.size(); ++at) {
        const auto found = known_.find(sha256(texts[at]));
        found != known_.end() ? void(vectors[at] = found->second) : unknown.push_back(at);
    }
    for (std::span left(unknown); !left.empty();) {
        const auto places = left.first(std::min(left.size(), texts_in_a_call_max));
        left = left.subspan(places.size());
        std::vector<std::string> asked;
        std::ranges::transform(places, std::back_inserter(asked), [&](std::size_t at) { return texts[at]; });
        lock.unlock();
        const auto patience = std::chrono::ceil<std::chrono::seconds>(deadline - std::chrono::steady_clock::now());
        auto made = patience.count() > 0 ? embed(model_, asked, patience) : fail(ErrorKind::busy, "it takes too long");
        if (!made) {
            return pass_on(made);
        }
        lock.lock();
        for (std::size_t at = 0; at < places.size(); ++at) {
            if (known_.size() >= known_vectors_max) {
                known_.erase(known_.begin());
            }
            vectors[places[at]] = known_[sha256(asked[at])] =
                std::make_shared<const std::vector<float>>(std::move((*made)[at]));
        }
    }
    return vectors;
}

Result<std::vector<std::size_t>> TextMeanings::find_alike(const std::string& text,
                                                          std::span<const std::string> others) {
    std::vector texts(others.begin(), others.end());
    texts.push_back(text);
    auto vectors = vectors_of(texts);
    if (!vectors) {
        return pass_on(vectors);
    }
    const std::vector<float>& own = *vectors->back();
    std::multimap<float, std::size_t, std::greater<>> by_cosine;
    for (std::size_t at = 0; at < others.size(); ++at) {
        const std::vector<float>& other = *(*vectors)[at];
        const float cosine =
            other.size() == own.size() ? std::inner_product(own.begin(), own.end(), other.begin(), 0.0F) : 0;
        if (std::lround(cosine * 1000) >= model_.similarity_min_thousandths) {
            by_cosine.emplace(cosine, at);
        }
    }
    std::vector<std::size_t> places;
    std::ranges::transform(by_cosine, std::back_inserter(places), [](const auto& entry) { return entry.second; });
    return places;
}

}  // namespace ft
