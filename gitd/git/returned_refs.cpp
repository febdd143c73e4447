#include "gitd/git/returned_refs.hpp"

#include <map>
#include <set>

#include "gitd/host/catalog.hpp"
#include "gitd/store/pack_file.hpp"
#include "lanes/ledger/returned_work.hpp"

namespace ft {
namespace {

constexpr std::string_view want_word = "want ";

}  // namespace

std::vector<Ref> returned_refs(Repository& repository, const Pusher& reader, const std::vector<std::string>& prefixes) {
    const Ledger ledger = repository.ledger();
    std::map<ProposalId, Oid> heads;
    if (std::ranges::any_of(prefixes,
                            [](const std::string& prefix) { return returned_refs_prefix.starts_with(prefix); })) {
        for (const ReturnedWork& work : list_returned_work(ledger, reader)) {
            heads[work.proposal] = work.head;
        }
    }
    for (const std::string& prefix : prefixes) {
        const auto id = parse_number<std::uint64_t>(name_below(returned_refs_prefix, prefix));
        if (const auto work = id ? find_returned_work(ledger, ProposalId{*id}, reader) : std::nullopt) {
            heads[work->proposal] = work->head;
        }
    }
    std::vector<Ref> refs;
    refs.reserve(heads.size());
    for (const auto& [id, head] : heads) {
        refs.push_back({std::string(returned_refs_prefix) + to_string(id), head, {}});
    }
    return refs;
}

ReturnedObjects::ReturnedObjects(Repository& repository, const std::optional<Caller>& caller,
                                 std::string_view request) {
    if (!belongs_to(caller, repository)) {
        return;
    }
    const Ledger ledger = repository.ledger();
    std::set<Oid> seen;
    for (auto at = request.find(want_word); at != std::string_view::npos; at = request.find(want_word, at + 1)) {
        const auto want = Oid::from_hex(request.substr(at + want_word.size(), Oid::size_hex));
        const auto work = want && seen.insert(*want).second && !repository.store().type_of(*want)
                              ? find_returned_work(ledger, *want, caller->pusher)
                              : std::nullopt;
        const auto submission = work ? returned_submission(ledger, work->proposal) : std::nullopt;
        if (submission && !submission->objects.empty()) {
            if (!directory_) {
                fs::create_directory(directory_.emplace(repository.scratch()).path() / "pack");
            }
            PackBuilder pack;
            pack.add_all(submission->objects);
            std::ignore = pack.write(directory_->path() / "pack");
        }
    }
}

}  // namespace ft
