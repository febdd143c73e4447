#include "gitd/client/capture/read_set.hpp"

#include <ranges>

#include <fmt/core.h>

#include "ft/limits.hpp"
#include "gitd/client/capture/own_history.hpp"
#include "gitd/client/clone_objects.hpp"
#include "notes/git/commit.hpp"

namespace ft::client {
namespace {

using Kind = agent::ObservedRead::Kind;

// Below the server's 20,000 reads and 256 searches, to leave room for those in trailers.
constexpr std::size_t reads_max = 5'000;
constexpr std::size_t searches_max = 200;
// The server's bound on commits times reads.
constexpr std::size_t noted_reads_max = 100'000;
// All push options are on one command line.
constexpr std::size_t option_bytes_max = 512 * kibibyte;
constexpr std::size_t outdated_reads_max = 20;

/// Git refuses the whole question if one path in it leads through a link.
bool is_behind_link(const Clone& clone, const Path& path) {
    std::error_code unreadable;
    for (Path above = path.parent(); !above.is_root(); above = above.parent()) {
        if (fs::is_symlink(clone.worktree() / above.str(), unreadable)) {
            return true;
        }
    }
    return false;
}

void drop_ignored(const Clone& clone, const ComparedTrees& compared, std::vector<ReadAtBase>& records) {
    std::set<std::string> untracked;
    for (const ReadAtBase& record : records) {
        const Path path(record.logged->observed.path);
        const auto holds_it = [&](const Oid& tree) { return compared.trees->find(tree, path).exists(); };
        if (!path.is_root() && !holds_it(record.tree) && !holds_it(compared.trunk) && !is_behind_link(clone, path)) {
            untracked.insert("./" + path.str());
        }
    }
    std::string asked;
    for (const std::string& path : untracked) {
        asked.append(path) += '\0';
    }
    const std::string answer =
        asked.empty() ? "" : clone.try_git({"check-ignore", "--no-index", "-z", "--stdin"}, asked).output;
    const auto listed = split(answer, '\0');
    const std::set<std::string_view> ignored(listed.begin(), listed.end());
    std::erase_if(records,
                  [&](const ReadAtBase& record) { return ignored.contains("./" + record.logged->observed.path); });
}

/// Whether the newer read shows all that the older did. Both are of one kind and have the same texts.
bool covers(const ReadAtBase& newer_record, const ReadAtBase& older_record) {
    const agent::ObservedRead& newer = newer_record.logged->observed;
    const agent::ObservedRead& older = older_record.logged->observed;
    if (newer.kind == Kind::everything) {
        return newer_record.tree == older_record.tree && below(newer.path, older.path);
    }
    if (newer.path == older.path && newer.globs == older.globs) {
        return true;
    }
    return newer.kind == Kind::search && newer.globs.empty() && below(newer.path, older.path);
}

/// `records` has the newest first.
std::vector<ResolvedRead> resolve_all(const ComparedTrees& compared, const std::vector<ReadAtBase>& records) {
    std::map<std::string, std::vector<ReadAtBase>> files;
    std::map<std::pair<Kind, agent::Literals>, std::vector<ReadAtBase>> searches;
    for (const ReadAtBase& record : records) {
        const agent::ObservedRead& observed = record.logged->observed;
        if (observed.kind == Kind::file) {
            files[observed.path].push_back(record);
            continue;
        }
        auto& newer = searches[{observed.kind, observed.literals}];
        if (std::ranges::none_of(newer, [&](const ReadAtBase& each) { return covers(each, record); })) {
            newer.push_back(record);
        }
    }
    std::vector<ResolvedRead> resolved_reads;
    std::set<Path> fresh;
    for (const auto& [path, reads] : files) {
        if (resolve_file_reads(compared, reads, resolved_reads)) {
            fresh.emplace(path);
        }
    }
    SearchResolver resolver(compared, std::move(fresh));
    for (const ReadAtBase& record : searches | std::views::values | std::views::join) {
        resolved_reads.push_back(resolver.resolve(record));
    }
    return resolved_reads;
}

/// A read that would replace an earlier one does so only once the model has seen it.
std::vector<LoggedRead> with_unseen_as_indirect(std::span<const LoggedRead> records) {
    std::vector marked(records.begin(), records.end());
    std::map<std::string, Oid> first_heads;
    std::ranges::for_each(
        marked, [&](const LoggedRead& record) { first_heads.try_emplace(record.observed.path, record.head); });
    for (LoggedRead& record : std::views::reverse(marked)) {
        const bool may_replace = record.observed.kind == Kind::file && !record.observed.indirect &&
                                 (record.shown || record.head != first_heads.at(record.observed.path));
        if (may_replace && has_model_seen(record)) {
            break;
        }
        record.observed.indirect = record.observed.indirect || may_replace;
    }
    return marked;
}

std::string option_of(Read read) {
    // A push option is one line, so a name with a newline is covered by the directory that it is in.
    while (read.path().str().contains('\n')) {
        read = widen(read);
    }
    const std::string path = read.path().is_root() ? "." : read.path().str();
    if (const auto* version = read.as<VersionRead>()) {
        return fmt::format("read-at={}:{}", version->blob.hex(), path);
    }
    if (const auto* part = read.as<LinesRead>()) {
        return fmt::format("read-lines={}-{}:{}", part->lines.first, part->lines.last, path);
    }
    return read.is<SearchRead>() ? "search=" + read.as<SearchRead>()->text
                                 : "read=" + path + (read.is<ListingRead>() ? "/" : "");
}

/// The reads of `set`, with those that trunk has moved first. A search past `searches_left` relies on all that it
/// searched.
std::vector<Read> reads_within(const ReadSet& set, std::size_t searches_left) {
    std::vector<Read> reads;
    std::set<std::string> texts;
    for (const bool contested : {true, false}) {
        for (const ResolvedRead& resolved : set.resolved_reads) {
            for (const Read& read : resolved.contested == contested ? resolved.reads : std::vector<Read>{}) {
                const auto* search = read.as<SearchRead>();
                if (search != nullptr && texts.size() < searches_left) {
                    texts.insert(search->text);
                }
                const bool fits = search == nullptr || texts.contains(search->text);
                reads.push_back(fits ? read : ContentRead{Path(resolved.observed.path)});
            }
        }
    }
    return reads;
}

/// Each option once. At `depth` 0, the root stands for the searches too.
Words options_at(std::size_t depth, const std::vector<Read>& reads) {
    Words options;
    std::set<std::string> known;
    for (const Read& read : reads) {
        if (std::string option = depth == 0 ? "read=." : option_of(widen_to_depth(read, depth));
            known.insert(option).second) {
            options.push_back(std::move(option));
        }
    }
    return options;
}

/// A directory is compared from the base on, so it cannot show that the branch has moved past a read. A few of those
/// reads are enough to send the work back.
Words outdated_options(const ReadSet& set) {
    Words options;
    for (const ResolvedRead& resolved : set.resolved_reads) {
        if (!resolved.outdated_by.empty() && options.size() < outdated_reads_max) {
            options.push_back(option_of(resolved.reads.front()));
        }
    }
    return options;
}

std::string joined(const std::vector<std::string>& texts, std::string_view quote) {
    std::string all;
    for (const std::string& text : texts) {
        all.append(all.empty() ? "" : " or ").append(quote).append(text).append(quote);
    }
    return all;
}

}  // namespace

ReadSet resolve_reads(const Clone& clone, const Oid& trunk, const Oid& head, std::span<const LoggedRead> records,
                      ReadsFor purpose) {
    if (records.empty() || !head || !trunk) {
        return {};
    }
    const CloneObjects objects(clone);
    OwnHistory history(clone, objects, trunk, head, records);
    const Oid base = history.base_of(head);
    if (!base) {
        return {};
    }
    Trees trees(objects);
    const ReadLog log(clone.git_directory());
    const bool is_for_notices = purpose == ReadsFor::notices;
    const ShownChanges shown = is_for_notices ? ShownChanges(log.notices().shown) : ShownChanges::heard_in(log);
    const auto tree_of = [&](const Oid& commit) { return read_commit(objects, commit).tree; };
    const ComparedTrees compared{&trees, tree_of(base), tree_of(trunk), tree_of(head), &shown, is_for_notices};
    const std::vector<LoggedRead> marked =
        is_for_notices ? std::vector<LoggedRead>{} : with_unseen_as_indirect(records);
    std::vector<ReadAtBase> placed;
    for (const LoggedRead& record : std::views::reverse(is_for_notices ? records : marked)) {
        if (!history.is_historical(record)) {
            const bool elsewhere = record.shown && record.shown != record.head;
            const Oid then = elsewhere      ? history.base_of(record.shown)
                             : record.shown ? history.base_of(record.head)
                                            : history.base_of(record.head, record.merging);
            placed.push_back({&record, then ? then : base, then ? tree_of(then) : compared.base});
        }
    }
    drop_ignored(clone, compared, placed);
    const auto own = clone.ids({"rev-list", head.hex(), '^' + base.hex(), '^' + trunk.hex(), "--"});
    return {resolve_all(compared, placed), base, own.size()};
}

ReadOptions options_for(const ReadSet& set, const Words& others) {
    const auto is_search = [](const std::string& option) { return option.starts_with("search="); };
    const std::size_t room = std::min(reads_max, noted_reads_max / std::max<std::size_t>(set.commits, 1));
    const auto searches = static_cast<std::size_t>(std::ranges::count_if(others, is_search));
    const auto fits = [&](const Words& options) {
        std::size_t size_bytes = 0;
        std::ranges::for_each(options, [&](const std::string& option) { size_bytes += option.size(); });
        return options.size() + others.size() <= room && size_bytes <= option_bytes_max;
    };
    const std::vector<Read> reads = reads_within(set, searches_max - std::min(searches, searches_max));
    std::size_t depth = 1;
    for (const Read& read : reads) {
        depth = std::max(depth, split(read.path().str(), '/').size());
    }
    ReadOptions made{options_at(depth, reads), reads != reads_within(set, reads.size())};
    while (depth > 0 && !fits(made.options)) {
        made = {options_at(--depth, reads), true};
        std::ranges::copy(outdated_options(set), std::back_inserter(made.options));
    }
    std::set<std::string> exact;
    for (const ResolvedRead& resolved : set.resolved_reads) {
        std::ranges::transform(resolved.exact, std::inserter(exact, exact.end()), option_of);
    }
    const auto is_exact = [&](const std::string& option) { return made.widened || exact.contains(option); };
    made.exact = made.options.size() - std::ranges::stable_partition(made.options, is_exact).size();
    return made;
}

std::string_view kind_of(const ResolvedRead& resolved) {
    const Kind kind = resolved.observed.kind;
    if (kind == Kind::file) {
        return !resolved.blob ? "miss" : resolved.lines.empty() ? "file" : "lines";
    }
    return kind == Kind::everything ? "all"
           : kind == Kind::listing  ? "listing"
           : kind == Kind::names    ? "names"
                                    : "search";
}

std::string describe(const ResolvedRead& resolved) {
    const agent::ObservedRead& observed = resolved.observed;
    std::string place = observed.path.empty() ? "." : observed.path;
    for (const LineRange& span : resolved.lines) {
        place += fmt::format("{}{}-{}", &span == resolved.lines.data() ? ':' : ',', span.first, span.last);
    }
    if (observed.kind != Kind::names && observed.kind != Kind::search) {
        return place + (observed.kind == Kind::listing ? "/" : "");
    }
    if (observed.kind == Kind::names) {
        return fmt::format("{} in {}", joined(observed.globs, ""), place);
    }
    return fmt::format("{}{} in {}{}",
                       observed.literals.texts.empty() ? "any line" : joined(observed.literals.texts, "\""),
                       observed.literals.ignore_case ? ", in any case," : "", place,
                       observed.globs.empty() ? "" : " (" + joined(observed.globs, "") + ')');
}

}  // namespace ft::client
