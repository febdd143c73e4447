#include "lanes/live.hpp"

namespace ft {

Live& LiveProposals::add(Live live) {
    const ProposalId id = live.id();
    for (const Oid& commit : live.commits) {
        by_commit_.emplace(commit, id);
    }
    if (!live.outcome.topic.empty()) {
        by_topic_[{live.outcome.pusher.id, live.outcome.topic}] = id;
    }
    if (live.follows != ProposalId::none) {
        by_leader_.emplace(live.follows, id);
    }
    ++counts_[live.outcome.pusher.user];
    return by_id_.emplace(id, std::move(live)).first->second;
}

Live LiveProposals::take(ProposalId id) {
    auto node = by_id_.extract(id);
    ensure(!node.empty(), "the proposal is live");
    Live& live = node.mapped();
    for (const Oid& commit : live.commits) {
        by_commit_.erase({commit, id});
    }
    by_topic_.erase({live.outcome.pusher.id, live.outcome.topic});
    const auto [first, last] = by_leader_.equal_range(live.follows);
    if (const auto link = std::find_if(first, last, [&](const auto& pair) { return pair.second == id; });
        link != last) {
        by_leader_.erase(link);
    }
    if (--counts_[live.outcome.pusher.user] == 0) {
        counts_.erase(live.outcome.pusher.user);
    }
    return std::move(live);
}

Live* LiveProposals::find(ProposalId id) {
    const auto found = by_id_.find(id);
    return found == by_id_.end() ? nullptr : &found->second;
}

Live* LiveProposals::containing(const Oid& commit) {
    const auto found = by_commit_.lower_bound({commit, ProposalId::none});
    return found == by_commit_.end() || found->first != commit ? nullptr : find(found->second);
}

Live* LiveProposals::on_topic(const Pusher& pusher, const std::string& topic) {
    const auto found = by_topic_.find({pusher.id, topic});
    return found == by_topic_.end() ? nullptr : find(found->second);
}

std::vector<ProposalId> LiveProposals::followers_of(ProposalId id) const {
    std::vector<ProposalId> followers;
    for (auto [link, last] = by_leader_.equal_range(id); link != last; ++link) {
        followers.push_back(link->second);
    }
    return followers;
}

std::size_t LiveProposals::count_for(const std::string& user) const {
    const auto found = counts_.find(user);
    return found == counts_.end() ? 0 : found->second;
}

}  // namespace ft
