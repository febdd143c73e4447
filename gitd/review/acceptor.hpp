#pragma once

#include <mutex>
#include <set>

#include "gitd/checks/dispatcher.hpp"
#include "gitd/host/catalog.hpp"
#include "gitd/review/model_reviewer.hpp"
#include "lanes/requests/request_view.hpp"

namespace ft {

/// Judges the criteria of each request whose tasks have landed, while it exists. It keeps nothing, so after a restart
/// it judges again what had no result.
class Acceptor {
public:
    Acceptor(Catalog& catalog, Dispatcher& checks, ModelReviewer& models);
    ~Acceptor();

private:
    using Key = std::pair<std::uint64_t, RequestId>;

    void look_at(const RepositoryPtr& repository);
    void judge(const RepositoryPtr& repository, RequestView view);
    [[nodiscard]] Criterion run_command(const RepositoryPtr& repository, Criterion command,
                                        const std::function<bool()>& abandon);

    Dispatcher* checks_;
    ModelReviewer* models_;
    std::mutex mutex_;
    std::set<Key> under_way_;  ///< By repository.
    std::atomic<bool> is_ending_{false};
    Pool pool_{"accept", 4};
    std::optional<Ticker> ticker_;
};

}  // namespace ft
