#include "gitd/git/receive_pack.hpp"

#include "gitd/git/push.hpp"
#include "gitd/os/log.hpp"

namespace ft {
namespace {

class ReceivePack final : public Input {
public:
    ReceivePack(RepositoryPtr repository, Pusher pusher, std::shared_ptr<Output> output)
        : repository_(std::move(repository)),
          pusher_(std::move(pusher)),
          output_(std::move(output)),
          reader_(repository_->facilities().limits) {}

    bool feed(std::string_view bytes) override {
        started_ = started_ || !bytes.empty();
        if (!push_) {
            if (auto read = reader_.feed(bytes); !read) {
                return fail(read.error());
            }
            if (!reader_.complete() || !begin()) {
                return !reader_.complete();
            }
        }
        if (auto read = feed_pack(bytes); !read) {
            return fail(read.error());
        }
        if (!pack_->complete()) {
            return true;
        }
        push_->start(std::move(pack_));
        return false;
    }

    void end() override {
        if (!started_ || (!push_ && reader_.request().shallow && reader_.request().updates.empty())) {
            output_->finish({});
            return;
        }
        fail({ErrorKind::invalid, push_ ? "the pack is cut short" : "the push is cut short", "push again"});
    }

private:
    /// Returns whether a pack is to be read.
    bool begin() {
        // Git sends a push with no commands to try its credentials before a large one, and when all is up to date.
        if (reader_.request().updates.empty()) {
            output_->finish({});
            return false;
        }
        make_push();
        if (!push_->wants_objects()) {
            push_->start(nullptr);
            return false;
        }
        const Facilities& facilities = repository_->facilities();
        pack_ = std::make_shared<PackReader>(facilities.limits, facilities.directory.scratch());
        return true;
    }

    void make_push() { push_ = std::make_shared<Push>(repository_, pusher_, reader_.request(), output_); }

    Result<void> feed_pack(std::string_view bytes) {
        try {
            auto read = pack_->feed(bytes);
            // A large pack must not use up the room that acknowledged landings need.
            const auto obstacle = read && !pack_->spooled_file().empty()
                                      ? repository_->facilities().database.write_obstacle()
                                      : std::nullopt;
            return obstacle ? std::unexpected(*obstacle) : read;
        } catch (const std::exception& failure) {
            log_error("a pack could not be stored",
                      {{"repository", repository_->settings().name}, {"cause", failure.what()}});
            return ft::fail(ErrorKind::internal, "the server could not store the pack");
        }
    }

    bool fail(const Error& error) {
        if (!push_) {
            make_push();
        }
        pack_.reset();
        push_->fail(error);
        return false;
    }

    RepositoryPtr repository_;
    Pusher pusher_;
    std::shared_ptr<Output> output_;
    PushRequestReader reader_;
    bool started_ = false;
    std::shared_ptr<Push> push_;
    std::shared_ptr<PackReader> pack_;
};

}  // namespace

std::unique_ptr<Input> receive_pack(RepositoryPtr repository, Pusher pusher, std::shared_ptr<Output> output) {
    return std::make_unique<ReceivePack>(std::move(repository), std::move(pusher), std::move(output));
}

}  // namespace ft
