#include "gitd/previews/preview.hpp"

#include <array>
#include <cstring>

#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>

#include "gitd/auth/credentials.hpp"
#include "gitd/os/system_clock.hpp"
#include "hooks/checks/app_protocol.hpp"
#include "notes/git/hash.hpp"

namespace ft {
namespace {

constexpr std::chrono::minutes ticket_lifetime{10};
constexpr std::size_t grants_max = 1'000;
constexpr timeval helper_patience{.tv_sec = 5};

std::string new_secret() {
    return to_hex(random_bytes(24));
}

/// The app can stand in for the helper, so this takes one descriptor at most, and only a stream socket.
Descriptor receive_socket(const Descriptor& channel) {
    char byte = 0;
    iovec data{&byte, 1};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
    msghdr message{
        .msg_iov = &data, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = CMSG_LEN(sizeof(int))};
    const cmsghdr* header =
        ::recvmsg(channel.get(), &message, MSG_CMSG_CLOEXEC) == 1 ? CMSG_FIRSTHDR(&message) : nullptr;
    if (header == nullptr || header->cmsg_type != SCM_RIGHTS || header->cmsg_len != CMSG_LEN(sizeof(int))) {
        return {};
    }
    int number = -1;
    std::memcpy(&number, CMSG_DATA(header), sizeof number);
    Descriptor socket(number);
    int type = 0;
    socklen_t size = sizeof type;
    return ::getsockopt(number, SOL_SOCKET, SO_TYPE, &type, &size) == 0 && type == SOCK_STREAM ? std::move(socket)
                                                                                               : Descriptor{};
}

}  // namespace

Preview::Preview(const RepositoryPtr& repository, RunOrder order, Dispatcher& checks)
    : repository_(repository), tree_(order.run.tree), last_used_(repository->now()) {
    std::array<int, 2> ends{};
    if (::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
        throw_system_fault("starting a preview");
    }
    channel_ = Descriptor(ends[0]);
    helpers_channel_ = Descriptor(ends[1]);
    ::setsockopt(channel_.get(), SOL_SOCKET, SO_RCVTIMEO, &helper_patience, sizeof helper_patience);
    thread_ = std::jthread([this, repository, order = std::move(order), &checks](const std::stop_token& stop) mutable {
        run(repository, std::move(order), checks, stop);
    });
}

void Preview::run(const RepositoryPtr& repository, RunOrder order, Dispatcher& checks, const std::stop_token& stop) {
    RunResult result;
    order.on_result = [&](RunResult given) { result = std::move(given); };
    order.run.check.run = fmt::format("exec /tmp/{} relay /tmp/{}", given_file::helper, given_file::serve);
    order.run.check.timeout_seconds = 0;
    Assignment assignment(repository, std::move(order), {});
    try {
        const Execution execution = checks.serve_here(assignment, helpers_channel_, [&] {
            return stop.stop_requested() || repository->closed() || repository->is_server_stopping();
        });
        if (execution.ending == Execution::Ending::abandoned || !execution.problem.empty()) {
            result.summary = execution.problem.empty() ? "was stopped" : "could not be run: " + execution.problem;
        } else if (result.summary.empty()) {
            assignment.conclude(execution);
        }
    } catch (const std::exception& failure) {
        assignment.give_up(failure.what());
    }
    helpers_channel_.close();
    const std::scoped_lock lock(mutex_);
    ending_ = fmt::format("The preview {}.\n\n{}", result.summary,
                          result.log_end.substr(0, result.log_end.rfind(app_protocol::result_prefix)));
}

bool Preview::is_of(const Repository& repository, const Oid& tree) const {
    return tree_ == tree && repository_.lock().get() == &repository;
}

bool Preview::is_ready() {
    // The helper's first message has no socket.
    if (pollfd readable{channel_.get(), POLLIN, 0}; !is_ready_ && ::poll(&readable, 1, 0) == 1) {
        const std::scoped_lock lock(channel_mutex_);
        if (!is_ready_) {
            std::ignore = receive_socket(channel_);
            is_ready_ = true;
        }
    }
    return is_ready_;
}

std::optional<std::string> Preview::ending() {
    const std::scoped_lock lock(mutex_);
    return ending_;
}

Descriptor Preview::new_socket() {
    const std::scoped_lock lock(channel_mutex_);
    return ::send(channel_.get(), ".", 1, MSG_NOSIGNAL | MSG_DONTWAIT) == 1 ? receive_socket(channel_) : Descriptor{};
}

std::string Preview::issue_ticket(const Caller& caller) {
    const Time now = last_used_ = SystemClock().now();
    std::string ticket = new_secret();
    const std::scoped_lock lock(mutex_);
    if (tickets_.size() >= grants_max) {
        tickets_.erase(tickets_.begin());
    }
    tickets_[sha256(ticket)] = {caller.pusher, now + ticket_lifetime, caller.expires};
    return ticket;
}

std::optional<std::string> Preview::redeem(const std::string& ticket) {
    const std::scoped_lock lock(mutex_);
    const auto found = tickets_.extract(sha256(ticket));
    if (!found || found.mapped().expires <= SystemClock().now()) {
        return std::nullopt;
    }
    if (visitors_.size() >= grants_max) {
        visitors_.erase(visitors_.begin());
    }
    std::string secret = new_secret();
    visitors_[sha256(secret)] = {found.mapped().pusher, found.mapped().token_expires.value_or(Time::max())};
    return secret;
}

bool Preview::admits(const std::string& secret) {
    const Time now = SystemClock().now();
    const RepositoryPtr repository = repository_.lock();
    const std::scoped_lock lock(mutex_);
    const auto visitor = visitors_.find(sha256(secret));
    if (!repository || visitor == visitors_.end() || visitor->second.expires <= now ||
        !repository->context().screen->still_allowed(visitor->second.pusher)) {
        return false;
    }
    last_used_ = now;
    return true;
}

}  // namespace ft
