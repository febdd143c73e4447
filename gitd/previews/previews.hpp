#pragma once

#include "gitd/http/message.hpp"
#include "gitd/previews/preview.hpp"

namespace ft {

/// The server's running previews. Each has a host name of its own, which is random and never used again, and so shares
/// no storage or cookie with FastTrunk's pages or with another preview. Safe to call from any thread.
class Previews {
public:
    /// `address` has a `*` for each preview's name. If it is empty, none can be opened.
    Previews(std::string address, const Limits& limits, Dispatcher& checks);
    ~Previews() { pool_.stop(); }

    /// Starts the preview of `order`'s tree unless it runs already. Gives a link that admits one browser as `caller`.
    [[nodiscard]] Result<std::string> open(const RepositoryPtr& repository, RunOrder order, const Caller& caller);
    void stop_idle();

    /// Whether the request is for a preview's host. Such a request must reach nothing else of the server.
    [[nodiscard]] bool takes(const HttpRequest& request) const { return name_in(request).has_value(); }
    /// An `HttpHandler`.
    [[nodiscard]] std::unique_ptr<Input> serve(const HttpRequest& request, const std::shared_ptr<HttpReply>& reply);

private:
    using PreviewPtr = std::shared_ptr<Preview>;

    [[nodiscard]] std::optional<std::string> name_in(const HttpRequest& request) const;
    [[nodiscard]] PreviewPtr find(const std::string& name);
    void admit(Preview& preview, const HttpRequest& request, HttpReply& reply) const;

    const std::string address_;
    const std::string host_suffix_;
    const Limits* limits_;
    Dispatcher* checks_;
    std::mutex mutex_;
    std::map<std::string, PreviewPtr> by_name_;
    Pool pool_{"preview", 32};  ///< Waits for the apps.
};

}  // namespace ft
