#include "gitd/host/ref_pushes.hpp"

#include <set>

#include "gitd/host/repository.hpp"
#include "gitd/host/writer_queue.hpp"

namespace ft {
namespace {

// A record is held in memory more than once while it is written.
constexpr std::size_t shared_record_bytes_max = 8 * mebibyte;

/// Pushes that go into one record.
class SharedPushes {
public:
    SharedPushes(Repository& repository, Writer& writer) : repository_(&repository), writer_(&writer) {}

    void add(RefPush push) {
        // A push is checked against the refs as they are committed, so it must not share one with an earlier push.
        if (bytes_ > shared_record_bytes_max ||
            std::ranges::any_of(push.names, [this](const std::string& name) { return collides(name); })) {
            commit();
        }
        auto edit = or_error([&] { return push.choose_moves(); });
        if (!edit || (edit->moves.empty() && edit->rows.empty())) {
            push.done(edit ? Result<void>{} : pass_on(edit));
            return;
        }
        names_.insert(push.names.begin(), push.names.end());
        for (const RefMove& move : edit->moves) {
            for (const NewObject& object : move.objects) {
                bytes_ += object.held->data.size();
            }
        }
        edits_.push_back(std::move(*edit));
        pushes_.push_back(std::move(push));
    }

    void commit() {
        if (pushes_.empty()) {
            return;
        }
        const bool are_mirrored = std::ranges::all_of(edits_, &RefEdit::is_from_upstream);
        // The writer of a node that does not lead has a head that is out of date.
        const Result<void> committed = or_error([this] {
            return repository_->writer_queue().term() != 0 ? writer_->edit_refs(std::move(edits_))
                                                           : std::unexpected(not_leading());
        });
        if (committed) {
            repository_->writer_queue().publish_head();
        }
        if (committed && !are_mirrored) {
            repository_->mirror_refs();
        }
        std::vector<Answer> answers;
        answers.reserve(pushes_.size());
        for (RefPush& push : pushes_) {
            answers.emplace_back([done = std::move(push.done), committed] { done(committed); });
        }
        repository_->writer_queue().give(std::move(answers));
        *this = SharedPushes(*repository_, *writer_);
    }

private:
    /// A ref is a file, so it also collides with one that is at a directory of it, and the other way round.
    [[nodiscard]] bool collides(const std::string& name) const {
        for (auto slash = name.find('/'); slash != std::string::npos; slash = name.find('/', slash + 1)) {
            if (names_.contains(name.substr(0, slash))) {
                return true;
            }
        }
        const auto below = names_.lower_bound(name + '/');
        return names_.contains(name) || (below != names_.end() && below->starts_with(name + '/'));
    }

    template <typename Work>
    std::invoke_result_t<Work> or_error(const Work& work) const {
        std::invoke_result_t<Work> result =
            fail(ErrorKind::internal, "the server could not read or store the push; its log has the cause");
        repository_->attempt("a push failed", [&] { result = work(); });
        return result;
    }

    Repository* repository_;
    Writer* writer_;
    std::vector<RefEdit> edits_;
    std::set<std::string> names_;
    std::size_t bytes_ = 0;
    std::vector<RefPush> pushes_;
};

}  // namespace

void RefPushes::add(RefPush push) {
    std::unique_lock lock(mutex_);
    waiting_.push_back(std::move(push));
    if (waiting_.size() == 1) {
        lock.unlock();
        repository_->writer_queue().post([this](Writer& writer) { commit_waiting(writer); });
    }
}

Result<void> RefPushes::add_and_wait(std::vector<std::string> names, std::function<Result<RefEdit>()> choose_moves) {
    std::promise<Result<void>> committed;
    auto result = committed.get_future();
    add({std::move(names), std::move(choose_moves),
         [promise = std::make_shared<std::promise<Result<void>>>(std::move(committed))](const Result<void>& done) {
             promise->set_value(done);
         }});
    return result.get();
}

void RefPushes::commit_waiting(Writer& writer) {
    std::unique_lock lock(mutex_);
    std::vector<RefPush> pushes = std::exchange(waiting_, {});
    lock.unlock();
    SharedPushes shared(*repository_, writer);
    for (RefPush& push : pushes) {
        shared.add(std::move(push));
    }
    shared.commit();
}

}  // namespace ft
