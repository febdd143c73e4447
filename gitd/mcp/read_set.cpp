#include "gitd/mcp/read_set.hpp"

#include <fmt/core.h>

#include "lanes/validate/read_tracking.hpp"
#include "notes/git/commit.hpp"
#include "notes/git/tree.hpp"

namespace ft {
namespace {

constexpr char read_rows = 'r';
constexpr char attempt_rows = 'a';
constexpr char submission_rows = 's';

constexpr std::chrono::days row_lifetime{7};
// Every call loads the whole read set.
constexpr std::size_t relied_reads_max = 2'000;
constexpr std::size_t entries_max = 4'000;
constexpr std::size_t attempts_max = 16;
// As many as a proposal may have.
constexpr std::size_t searches_max = 256;

std::mutex& mutex_for(const Pusher& pusher) {
    static std::array<std::mutex, 251> mutexes;
    return mutexes.at(std::hash<std::string>{}(pusher.id) % mutexes.size());
}

std::string key_for(const Path& path, const std::string& search = {}) {
    return search.empty() ? 'p' + path.str() : 's' + search;
}

std::string key_for(const ObservedRead& observed) {
    if (observed.is_earlier) {
        return 'e' + observed.path.str() + '\0' + observed.entry.id.hex();
    }
    return observed.symbol.empty() ? key_for(observed.path, observed.search)
                                   : 'd' + observed.path.str() + '\0' + observed.symbol;
}

/// `ranges` joined, or nothing if they cover all `count` lines or bytes.
std::vector<LineRange> joined(std::vector<LineRange> ranges, std::size_t count) {
    const std::vector<LineRange> apart = join_ranges(std::move(ranges));
    return apart.size() == 1 && apart[0].first == 1 && apart[0].last >= count ? std::vector<LineRange>{} : apart;
}

}  // namespace

std::vector<Read> ObservedRead::reads() const {
    if (state != ObservedRead::State::relied_on) {
        return {};
    }
    if (!search.empty()) {
        return {SearchRead{search}};
    }
    if (!symbol.empty()) {
        return {SymbolRead{path, symbol}};
    }
    return lines.empty() ? std::vector{entry.is_tree() ? Read(ListingRead{path}) : Read(ContentRead{path})}
                         : reads_of_lines(path, lines);
}

std::vector<Read> ObservedRead::reads_since_shown() const {
    return lines.empty() || state != State::relied_on ? reads() : std::vector<Read>{ContentRead{path}};
}

McpReadSet::McpReadSet(Repository& repository, const Pusher& pusher, const std::string& branch)
    : lock_(mutex_for(pusher)),
      repository_(&repository),
      prefix_(std::to_underlying(Table::mcp_reads) + pusher.id + (branch.empty() ? "" : ':' + branch) + '\0') {
    repository.state().scan(prefix_ + read_rows, {}, [this](std::string_view /*key*/, std::string_view value) {
        const auto observed = codec::decode<ObservedRead>(value);
        last_order_ = std::max(last_order_, observed.order);
        observed_[key_for(observed)] = observed;
        return true;
    });
    repository.state().scan(prefix_ + attempt_rows, {}, [this](std::string_view /*key*/, std::string_view value) {
        const auto attempt = codec::decode<SentProposal>(value);
        last_order_ = std::max(last_order_, attempt.order);
        attempts_[attempt.order] = attempt;
        return true;
    });
    const auto found = repository.ledger_of(branch);
    if (!found) {
        throw Fault(found.error().message);
    }
    const Ledger& ledger = *found;
    head_ = ledger.head;
    for (const auto& [order, attempt] : std::map(attempts_)) {
        if (const auto receipt = ledger.receipt(attempt.head);
            receipt && (receipt->epoch != head_.epoch || receipt->height <= head_.height)) {
            apply_landing(attempt, *receipt);
        }
    }
}

void McpReadSet::apply_landing(const SentProposal& attempt, const Receipt& receipt) {
    for (const auto& [key, observed] : std::map(observed_)) {
        if (observed.order < attempt.order) {
            stop_relying_on(observed);
        }
    }
    Trees trees(repository_->store());
    const Oid tree = read_commit(trees.objects(), receipt.copy).tree;
    for (const SentProposal::Write& write : attempt.writes) {
        const Entry landed = trees.find(tree, write.path).leaf();
        const ObservedRead* before = find(write.path);
        // What the agent has read since the call is what its next write starts from, and may not have this one in it.
        if (before != nullptr && before->order > attempt.order && before->entry.id != landed.id) {
            ObservedRead later = *before;
            later.written_by = attempt.digest;
            later.proposal = receipt.proposal;
            put(later);
            continue;
        }
        // An agent that has edited a part of a file still has not seen the rest.
        const bool knows_all = before == nullptr || before->is_whole() || !landed.exists();
        put({.path = write.path,
             .commit = receipt.copy,
             .entry = landed,
             .lines = knows_all ? std::vector<LineRange>{} : before->lines,
             .state = landed.id == write.after ? ObservedRead::State::known : ObservedRead::State::unseen,
             .order = attempt.order,
             .written_by = attempt.digest,
             .proposal = receipt.proposal,
             .bytes = knows_all ? std::vector<LineRange>{} : before->bytes});
    }
    end(attempt);
}

const ObservedRead* McpReadSet::find(const Path& path) const {
    const auto found = observed_.find(key_for(path));
    return found == observed_.end() ? nullptr : &found->second;
}

Result<void> McpReadSet::record(ObservedRead observed, FileSize size) {
    const std::string key = key_for(observed);
    if (const auto older = observed_.find(key); older != observed_.end() && older->second.entry == observed.entry) {
        const ObservedRead& same = older->second;
        observed.written_by = same.written_by;
        observed.proposal = same.proposal;
        if (same.state == ObservedRead::State::relied_on && !observed.lines.empty()) {
            std::ranges::copy(same.lines, std::back_inserter(observed.lines));
            observed.lines.resize(same.lines.empty() ? 0 : observed.lines.size());
        }
        if (same.state == ObservedRead::State::relied_on && !observed.bytes.empty()) {
            std::ranges::copy(same.bytes, std::back_inserter(observed.bytes));
            observed.bytes.resize(same.is_whole() ? 0 : observed.bytes.size());
        }
    }
    observed.lines = joined(std::move(observed.lines), size.lines);
    observed.bytes = joined(std::move(observed.bytes), size.bytes);
    // A part that is forgotten only has to be shown again before the file is written whole.
    observed.bytes.resize(std::min(observed.bytes.size(), relied_reads_max));
    std::size_t reads = observed.reads().size();
    std::size_t searches = observed.search.empty() && observed.symbol.empty() ? 0 : 1;
    for (const auto& [other_key, other] : observed_) {
        if (other_key != key && other.state == ObservedRead::State::relied_on) {
            reads += std::max<std::size_t>(other.lines.size(), 1);
            searches += other.search.empty() && other.symbol.empty() ? 0 : 1;
        }
    }
    const auto most = std::min<std::uint64_t>(relied_reads_max, repository_->limits().proposal_reads_max);
    if (reads > most || searches > searches_max) {
        return fail(ErrorKind::too_large,
                    fmt::format("one piece of work can rely on {} reads, of which {} are searches or definitions", most,
                                searches_max),
                    "propose what you have, or call read with \"forget\": true for what you do not rely on");
    }
    observed.order = ++last_order_;
    if (observed.search.empty() && observed.symbol.empty() && observed.state == ObservedRead::State::relied_on &&
        observed.lines.empty()) {
        forget_symbols(observed.path);
    }
    if (const ObservedRead* older = key == key_for(observed.path) ? find(observed.path) : nullptr;
        older != nullptr && older->state == ObservedRead::State::relied_on && older->entry.is_file() &&
        older->entry != observed.entry) {
        ObservedRead earlier = *older;
        earlier.is_earlier = true;
        put(earlier);
    }
    if (key == key_for(observed.path)) {
        forget_earlier(observed);
    }
    put(observed);
    return {};
}

void McpReadSet::note_told(ObservedRead observed, bool is_whole) {
    observed.shown = is_whole ? head_.tip : observed.shown;
    observed.is_told_stale = !is_whole;
    put(observed);
}

void McpReadSet::forget(const std::optional<Path>& path, const std::string& search) {
    for (const auto& [key, observed] : std::map(observed_)) {
        if ((!path && search.empty()) || key == key_for(path.value_or(Path{}), search)) {
            stop_relying_on(observed);
        }
    }
    if (path && search.empty()) {
        forget_symbols(*path);
        forget_earlier({.path = *path});
    }
}

void McpReadSet::forget_earlier(const ObservedRead& newer) {
    const auto is_read_again = [&](const LineRange& range) {
        return std::ranges::any_of(
            newer.lines, [&](const LineRange& read) { return read.first <= range.first && read.last >= range.last; });
    };
    const std::string prefix = 'e' + newer.path.str() + '\0';
    for (auto at = observed_.lower_bound(prefix); at != observed_.end() && at->first.starts_with(prefix);) {
        if (const ObservedRead earlier = (at++)->second;
            newer.lines.empty() || (!earlier.lines.empty() && std::ranges::all_of(earlier.lines, is_read_again))) {
            erase(earlier);
        }
    }
}

void McpReadSet::forget_symbols(const Path& path) {
    const std::string prefix = 'd' + path.str() + '\0';
    for (auto at = observed_.lower_bound(prefix); at != observed_.end() && at->first.starts_with(prefix);) {
        erase(ObservedRead((at++)->second));
    }
}

Result<void> McpReadSet::record_symbol(ObservedRead shown, std::string symbol, FileSize size) {
    if (auto recorded = record(
            {.path = shown.path, .commit = shown.commit, .entry = shown.entry, .symbol = std::move(symbol)}, size);
        !recorded) {
        return recorded;
    }
    const ObservedRead* older = find(shown.path);
    shown.state = ObservedRead::State::known;
    const bool is_known =
        older != nullptr && older->entry == shown.entry && older->state != ObservedRead::State::unseen;
    return is_known ? Result<void>{} : record(std::move(shown), size);
}

void McpReadSet::stop_relying_on(const ObservedRead& observed) {
    if (!observed.search.empty() || !observed.symbol.empty() || observed.entry.is_tree() || observed.is_earlier) {
        erase(observed);
    } else if (observed.state == ObservedRead::State::relied_on) {
        ObservedRead known = observed;
        known.state = ObservedRead::State::known;
        put(known);
    }
}

ProposalId McpReadSet::landed(const std::string& digest, const std::vector<Path>& written) const {
    const bool is_repeat = !written.empty() && std::ranges::all_of(written, [&](const Path& path) {
        return find(path) != nullptr && find(path)->written_by == digest;
    });
    return is_repeat ? find(written.front())->proposal : ProposalId::none;
}

std::optional<Submission> McpReadSet::pending(const std::string& digest) const {
    const auto is_as_it_was = [this](const SentProposal::Write& write) {
        return find(write.path) == nullptr || find(write.path)->entry.id == write.before;
    };
    for (const auto& [order, attempt] : attempts_) {
        if (attempt.digest == digest && std::ranges::all_of(attempt.writes, is_as_it_was)) {
            const auto stored = repository_->state().get(prefix_ + submission_rows + codec::sortable(order));
            return stored ? std::optional(codec::decode<Submission>(*stored)) : std::nullopt;
        }
    }
    return std::nullopt;
}

void McpReadSet::begin(SentProposal attempt, const Submission& submission) {
    if (attempts_.size() >= attempts_max) {
        end(SentProposal(attempts_.begin()->second));
    }
    attempt.order = ++last_order_;
    stage_row(attempt_rows, codec::sortable(attempt.order), codec::encode(attempt));
    stage_row(submission_rows, codec::sortable(attempt.order), codec::encode(submission));
    attempts_[last_order_] = std::move(attempt);
}

void McpReadSet::abandon(const Oid& head) {
    for (const auto& [order, attempt] : std::map(attempts_)) {
        if (attempt.head == head) {
            end(attempt);
        }
    }
}

void McpReadSet::end(const SentProposal& attempt) {
    stage_row(attempt_rows, codec::sortable(attempt.order), {});
    stage_row(submission_rows, codec::sortable(attempt.order), {});
    attempts_.erase(attempt.order);
}

void McpReadSet::put(const ObservedRead& observed) {
    // A read that expired would let stale work land.
    stage_row(read_rows, key_for(observed), codec::encode(observed), observed.state != ObservedRead::State::relied_on);
    observed_[key_for(observed)] = observed;
}

void McpReadSet::erase(const ObservedRead& observed) {
    stage_row(read_rows, key_for(observed), {});
    observed_.erase(key_for(observed));
}

void McpReadSet::stage_row(char table, const std::string& key, std::optional<std::string> value, bool expires) {
    const Time end = repository_->now() + row_lifetime;
    rows_.push_back({prefix_ + table + key, std::move(value), expires ? std::optional(end) : std::nullopt});
}

Result<void> McpReadSet::save() {
    if (observed_.size() > entries_max) {
        // Dropping these loses no read: the agent is asked to read the file again before it writes it.
        std::multimap<std::uint64_t, ObservedRead> spare;
        for (const auto& [key, observed] : observed_) {
            if (observed.state != ObservedRead::State::relied_on) {
                spare.emplace(observed.order, observed);
            }
        }
        for (auto oldest = spare.begin(); oldest != spare.end() && observed_.size() > entries_max; ++oldest) {
            erase(oldest->second);
        }
    }
    return rows_.empty() ? Result<void>{} : repository_->commit_rows(std::exchange(rows_, {}));
}

}  // namespace ft
