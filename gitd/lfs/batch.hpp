#pragma once

#include <optional>
#include <string>

#include "gitd/host/catalog.hpp"

namespace ft {

struct BatchRequest {
    std::string repository;
    std::optional<Caller> caller;
    std::string authorization;  ///< The request's own header, which each transfer is to carry too.
    std::string objects_url;
    std::string body;
};

/// The JSON that tells a client which objects to transfer, and where. It parks the thread.
[[nodiscard]] Result<std::string> answer_batch(const Catalog& catalog, const BatchRequest& request);

}  // namespace ft
