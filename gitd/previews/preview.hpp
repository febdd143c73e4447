#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <thread>

#include "gitd/checks/dispatcher.hpp"
#include "gitd/host/repository.hpp"

namespace ft {

/// One app, running in a sandbox on a thread of its own until this is destroyed. Safe to call from any thread.
class Preview {
public:
    /// `order` has the tree, and the policy's `[preview]` as its check.
    Preview(const RepositoryPtr& repository, RunOrder order, Dispatcher& checks);

    [[nodiscard]] bool is_of(const Repository& repository, const Oid& tree) const;
    /// Whether the app listens yet.
    [[nodiscard]] bool is_ready();
    /// Why the app has ended, with the end of its log. None while it starts or runs.
    [[nodiscard]] std::optional<std::string> ending();
    /// An unconnected socket of the sandbox's network. Closed if the app has gone.
    [[nodiscard]] Descriptor new_socket();

    /// A secret with which `caller` can become a visitor, once and soon.
    [[nodiscard]] std::string issue_ticket(const Caller& caller);
    /// Gives the visitor's secret.
    [[nodiscard]] std::optional<std::string> redeem(const std::string& ticket);
    /// Whether the secret is that of a visitor whose token still holds. That counts as use.
    [[nodiscard]] bool admits(const std::string& secret);
    [[nodiscard]] Time last_used() const { return last_used_; }

private:
    struct Grant {
        Pusher pusher;
        Time expires;
        std::optional<Time> token_expires;
    };

    void run(const RepositoryPtr& repository, RunOrder order, Dispatcher& checks, const std::stop_token& stop);

    std::weak_ptr<Repository> repository_;
    Oid tree_;
    std::atomic<Time> last_used_;
    std::mutex mutex_;
    std::map<std::string, Grant> tickets_;  ///< By their hashes, as are the visitors.
    std::map<std::string, Grant> visitors_;
    std::optional<std::string> ending_;
    std::mutex channel_mutex_;
    Descriptor channel_;
    Descriptor helpers_channel_;
    std::atomic<bool> is_ready_{false};
    std::jthread thread_;
};

}  // namespace ft
