#include "lanes/ledger/returned_work.hpp"

#include <functional>

namespace ft {
namespace {

constexpr std::chrono::days returned_work_lifetime{7};
// Busy agents have thousands, and each fetch of protocol version 0 lists every ref.
constexpr std::size_t listed_returns_max = 100;

// The first letter of a key tells the submission from the three indexes.
constexpr char submission_row = 's';
constexpr char by_id = 'i';
constexpr char by_user = 'u';
constexpr char by_head = 'h';

std::vector<ReturnedWork> scan_returned(const Ledger& ledger, const std::string& prefix, const Pusher& reader,
                                        std::size_t most) {
    std::vector<ReturnedWork> found;
    ledger.scan(Table::returned, prefix, [&](std::string_view key, std::string_view value) {
        if (!key.starts_with(prefix)) {
            return false;
        }
        if (auto work = codec::decode<ReturnedWork>(value); work.is_shown_to(reader)) {
            found.push_back(std::move(work));
        }
        return found.size() < most;
    });
    return found;
}

}  // namespace

void keep_returned_work(Ledger& ledger, ProposalId id, const Submission& whole, Time now) {
    const Time expires = now + returned_work_lifetime;
    const ReturnedWork work{id, whole.head, whole.pusher.user};
    ledger.put(Table::returned, submission_row + key_of(id), whole, expires);
    for (const std::string& index :
         {std::string{by_id}, by_user + work.user + '\0', by_head + std::string(work.head.raw())}) {
        ledger.put(Table::returned, index + key_of(id), work, expires);
    }
}

std::vector<ReturnedWork> list_returned_work(const Ledger& ledger, const Pusher& reader) {
    return scan_returned(ledger, reader.role >= Role::admin ? std::string{by_id} : by_user + reader.user + '\0', reader,
                         listed_returns_max);
}

std::optional<ReturnedWork> find_returned_work(const Ledger& ledger, ProposalId id, const Pusher& reader) {
    auto work = ledger.get<ReturnedWork>(Table::returned, by_id + key_of(id));
    return work && work->is_shown_to(reader) ? work : std::nullopt;
}

std::optional<ReturnedWork> find_returned_work(const Ledger& ledger, const Oid& head, const Pusher& reader) {
    const auto found = scan_returned(ledger, by_head + std::string(head.raw()), reader, 1);
    return found.empty() ? std::nullopt : std::optional(found.front());
}

std::optional<Submission> returned_submission(const Ledger& ledger, ProposalId id) {
    return ledger.get<Submission>(Table::returned, submission_row + key_of(id));
}

}  // namespace ft
