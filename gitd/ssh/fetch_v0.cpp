#include "gitd/os/log.hpp"
#include "gitd/ssh/fetch.hpp"
#include "gitd/wire/pkt_line.hpp"

namespace ft {
namespace {

constexpr std::size_t logged_bytes_max = 4096;

/// Carries the client's input to git, a piece at a time. The request pool may not wait for a full pipe, so it leaves
/// each piece here for a thread that may.
class Relay {
public:
    explicit Relay(std::shared_ptr<SshReply> reply) : reply_(std::move(reply)) {}

    void put(std::string_view bytes) {
        reply_->pause_input();
        const std::scoped_lock lock(mutex_);
        piece_ += bytes;
        changed_.notify_one();
    }

    void close() {
        const std::scoped_lock lock(mutex_);
        closed_ = true;
        changed_.notify_one();
    }

    void copy_to(Descriptor pipe, const std::stop_token& stop) {
        for (std::string piece = take(stop); !piece.empty() && pipe.write_all(piece); piece = take(stop)) {
            reply_->resume_input();
        }
    }

private:
    /// Empty at the end.
    std::string take(const std::stop_token& stop) {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, stop, [this] { return closed_ || !piece_.empty(); });
        return std::exchange(piece_, {});
    }

    std::shared_ptr<SshReply> reply_;
    std::mutex mutex_;
    std::condition_variable_any changed_;
    std::string piece_;
    bool closed_ = false;
};

/// Drops git's own list of refs. The client has had the server's, which also has the refs that are not on disk.
class AdvertisementFilter {
public:
    /// The part of `piece` that comes after the list.
    std::string pass(std::string_view piece) {
        if (passed_) {
            return std::string(piece);
        }
        std::string_view rest = carried_.append(piece);
        for (auto packet = take_packet(rest); packet && *packet; packet = take_packet(rest)) {
            if ((*packet)->kind == Packet::Kind::flush) {
                passed_ = true;
                return std::string(rest);
            }
        }
        carried_.erase(0, carried_.size() - rest.size());
        return {};
    }

private:
    std::string carried_;
    bool passed_ = false;
};

void run_git(const SshAccess::Granted& granted, std::string_view opening, Relay& relay, SshReply& reply) {
    if (granted.repository->is_server_stopping() || !reply.wait_for_room()) {
        return;
    }
    ++granted.repository->counters().fetches_by_git;
    const ReturnedObjects returned(*granted.repository, granted.caller, opening);
    // Declared first, so that git is dead, and no write to it can block, by the time that this thread is joined.
    std::jthread writer;
    Child git(UploadPack::command_for(*granted.repository, granted.caller, Protocol::v0, {}, returned));
    writer = std::jthread([&relay, pipe = git.take_input()](const std::stop_token& stop) mutable {
        relay.copy_to(std::move(pipe), stop);
    });
    AdvertisementFilter filter;
    std::string errors;
    const int status = git.communicate(
        {},
        [&](std::string_view piece) {
            reply.write(filter.pass(piece));
            return !granted.repository->is_server_stopping() && reply.wait_for_room();
        },
        [&](std::string_view piece) {
            errors += piece.substr(0, logged_bytes_max - errors.size());
            return true;
        });
    if (status == 0) {
        reply.finish({});
    } else if (!errors.empty()) {
        log_warning("git upload-pack failed",
                    {{"repository", granted.repository->settings().name}, {"cause", trim(errors)}});
        reply.refuse(
            {ErrorKind::invalid, "git upload-pack could not serve that request; the server's log has the cause"});
    }
}

class Negotiation final : public Input {
public:
    Negotiation(SshAccess access, Pool& git_pool, std::shared_ptr<SshReply> reply)
        : access_(std::move(access)), git_pool_(&git_pool), reply_(std::move(reply)) {}
    Negotiation(const Negotiation&) = delete;
    Negotiation& operator=(const Negotiation&) = delete;
    ~Negotiation() override {
        if (relay_) {
            relay_->close();
        }
    }

    bool feed(std::string_view bytes) override {
        const Limits& limits = access_.catalog->limits();
        read_bytes_ += bytes.size();
        if (read_bytes_ > limits.request_bytes_max) {
            reply_->refuse(fetch_too_large(limits));
            return false;
        }
        if (!relay_) {
            return opening_.append(bytes).size() < flush_packet.size() || begin();
        }
        if (!bytes.empty()) {
            relay_->put(bytes);
        }
        return true;
    }

    void end() override {
        if (!relay_) {
            opening_.empty() ? reply_->finish({}) : reply_->refuse({ErrorKind::invalid, "the request is cut short"});
        }
    }

private:
    /// Returns whether git has been asked to go on.
    bool begin() {
        if (opening_.starts_with(flush_packet)) {
            reply_->finish({});
            return false;
        }
        auto granted = access_.check();
        if (!granted) {
            reply_->refuse(granted.error());
            return false;
        }
        relay_ = std::make_shared<Relay>(reply_);
        relay_->put(opening_);
        std::string user = granted->caller.pusher.user;
        git_pool_->post_for(std::move(user), [granted = std::move(*granted), opening = std::exchange(opening_, {}),
                                              relay = relay_, reply = reply_] {
            guarded("a fetch failed", {}, [&] { run_git(granted, opening, *relay, *reply); });
            // The input still holds the reply, so dropping it here would not end a fetch that git left unfinished.
            reply->break_off();
        });
        return true;
    }

    SshAccess access_;
    Pool* git_pool_;
    std::shared_ptr<SshReply> reply_;
    std::shared_ptr<Relay> relay_;
    std::string opening_;
    std::uint64_t read_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Input> fetch_v0(SshAccess access, Pool& git_pool, std::shared_ptr<SshReply> reply) {
    return std::make_unique<Negotiation>(std::move(access), git_pool, std::move(reply));
}

}  // namespace ft
