#include "gitd/client/capture/resolved_read.hpp"
#include "gitd/client/parsers.hpp"
#include "lanes/validate/captured_reads.hpp"
#include "notes/git/commit.hpp"

namespace ft::client {
namespace {

ObjectPtr as_text(const std::vector<std::uint32_t>& fingerprints) {
    std::string text;
    for (const std::uint32_t print : fingerprints) {
        text.append(std::to_string(print)) += '\n';
    }
    return make_object(ObjectType::blob, std::move(text));
}

/// What old line `line` became on the new side. It is empty, with `last` before `first`, if the line has gone.
agent::Span image_of(std::int64_t line, const std::vector<Hunk>& hunks) {
    std::int64_t shift = 0;
    for (const Hunk& hunk : hunks) {
        if (line <= static_cast<std::int64_t>(hunk.old_begin)) {
            break;
        }
        if (line <= static_cast<std::int64_t>(hunk.old_end)) {
            return {static_cast<std::int64_t>(hunk.new_begin) + 1, static_cast<std::int64_t>(hunk.new_end)};
        }
        shift = static_cast<std::int64_t>(hunk.new_end) - static_cast<std::int64_t>(hunk.old_end);
    }
    return {line + shift, line + shift};
}

/// The lines of `base` that stand where `cuts` fell. Lines that the agent wrote itself stand for those that they
/// replaced. `seen` is the fingerprints of the version that it read. None if that comes to the whole file.
std::optional<LineRanges> lines_in_base(const std::vector<agent::Cut>& cuts, const std::vector<std::uint32_t>& seen,
                                        std::string_view base) {
    const agent::Cut read = agent::select_lines(cuts, seen.size());
    const auto in_base = agent::fingerprint_lines(base);
    if (in_base.empty() || seen.empty() || read == agent::Cut{{1, std::ssize(seen)}}) {
        return std::nullopt;
    }
    const LineDiff own_edits(as_text(seen), as_text(in_base));
    LineRanges ranges;
    for (const agent::Span& span : read) {
        const bool to_end = span.last == std::ssize(seen);
        const std::int64_t first = image_of(span.first, own_edits.hunks).first;
        const std::int64_t last = to_end ? std::ssize(in_base) + 1 : image_of(span.last, own_edits.hunks).last;
        if (first <= last && first <= std::ssize(in_base)) {
            ranges.push_back({static_cast<std::uint32_t>(first), static_cast<std::uint32_t>(last)});
        }
    }
    return ranges;
}

bool is_direct(const ReadAtBase& record) {
    return !record.logged->observed.indirect;
}

Entry version_in(const ComparedTrees& compared, const ReadAtBase& record) {
    return compared.trees->find(record.tree, Path(record.logged->observed.path));
}

std::optional<LineRanges> unless_whole(LineRanges ranges, std::string_view content) {
    ranges = join_ranges(std::move(ranges));
    const auto count = static_cast<std::uint32_t>(Lines(content).size());
    return ranges == LineRanges{{1, count + 1}} ? std::nullopt : std::optional(ranges);
}

/// The lines of `version` that the records read between them. None for all of it.
std::optional<LineRanges> lines_read(const ComparedTrees& compared, std::span<const ReadAtBase> records,
                                     const Entry& version) {
    if (!version.is_file() ||
        std::ranges::any_of(records, [](const ReadAtBase& r) { return r.logged->observed.cuts.empty(); })) {
        return std::nullopt;
    }
    const Objects& objects = compared.trees->objects();
    const ObjectPtr content = content_of(objects, version);
    LineRanges all;
    for (const ReadAtBase& record : records) {
        const LoggedRead& logged = *record.logged;
        std::vector<std::uint32_t> shown;
        if (logged.shown) {
            const Entry entry =
                compared.trees->find(read_commit(objects, logged.shown).tree, Path(logged.observed.path));
            shown = agent::fingerprint_lines(content_of(objects, entry)->data);
        }
        const auto spans =
            lines_in_base(logged.observed.cuts, logged.shown ? shown : logged.fingerprints, content->data);
        if (!spans) {
            return std::nullopt;
        }
        all.insert(all.end(), spans->begin(), spans->end());
    }
    return unless_whole(std::move(all), content->data);
}

/// The lines of `newer` that stand for the `older` reads, which are of another version. None unless the agent has read,
/// among `seen`, the same lines again or each change to them.
std::optional<LineRanges> lines_renewed(const ComparedTrees& compared, std::span<const ReadAtBase> older,
                                        const Entry& newer, const LineRanges& seen) {
    const Entry version = version_in(compared, older.front());
    if (!version.is_file()) {
        return LineRanges{};
    }
    const ObjectPtr content = content_of(compared.trees->objects(), version);
    const ObjectPtr new_content = content_of(compared.trees->objects(), newer);
    const LineDiff diff(content, new_content);
    const auto count = static_cast<std::uint32_t>(Lines(content->data).size());
    LineRanges renewed;
    for (const LineRange& range : lines_read(compared, older, version).value_or(LineRanges{{1, count + 1}})) {
        const auto repeats_it = [&](const LineRange& read) {
            return read.first <= range.first && read.last >= range.last;
        };
        for (const Hunk& hunk : std::ranges::any_of(seen, repeats_it) ? std::span<const Hunk>{} : diff.hunks) {
            const auto shows_it = [&](const LineRange& read) {
                return read.first <= hunk.new_begin + 1 && read.last >= hunk.new_end;
            };
            if (hunk.old_begin < range.last && hunk.old_end + (range.first == 1 ? 1 : 0) >= range.first &&
                std::ranges::none_of(seen, shows_it)) {
                return std::nullopt;
            }
        }
        const std::int64_t first = range.first == 1 ? 1 : image_of(range.first, diff.hunks).first;
        if (const std::int64_t last = image_of(range.last, diff.hunks).last; first <= last) {
            renewed.push_back({static_cast<std::uint32_t>(first), static_cast<std::uint32_t>(last)});
        }
    }
    return renewed;
}

/// Turns `reads` into reads of `tree`, a later one than the record's. False if their meaning has changed on the way.
bool carry_to(const Oid& tree, const ComparedTrees& compared, const ReadAtBase& record, std::vector<Read>& reads) {
    LineDiffs diffs;
    CapturedReads meanings(*compared.trees, isolated_syntax(), diffs, record.tree, tree);
    return std::ranges::all_of(reads, [&](Read& read) {
        const std::optional<Read> carried = meanings.carry(read);
        read = carried.value_or(read);
        return carried.has_value();
    });
}

/// Whether trunk's version of the file means something else than `known`, the one that the agent knows.
bool has_moved_on(const ComparedTrees& compared, const ReadAtBase& record, const Entry& known,
                  std::vector<Read> reads) {
    const Path path(record.logged->observed.path);
    if (!known.is_file() || known == compared.trees->find(compared.trunk, path)) {
        return known != compared.trees->find(compared.trunk, path);
    }
    LineDiffs diffs;
    return known == version_in(compared, record)
               ? !carry_to(compared.trunk, compared, record, reads)
               : !CapturedReads(*compared.trees, isolated_syntax(), diffs, record.tree, compared.trunk)
                      .means_the_same(path, known);
}

/// `records` are all of one version of the file. `renewed` are more of its lines that the agent relies on.
ResolvedRead resolve(const ComparedTrees& compared, std::span<const ReadAtBase> records, const LineRanges& renewed) {
    const Path path(records.front().logged->observed.path);
    const Entry version = version_in(compared, records.front());
    const Entry at_base = compared.trees->find(compared.base, path);
    const Entry on_trunk = compared.trees->find(compared.trunk, path);
    auto lines = lines_read(compared, records, version);
    if (lines && !renewed.empty()) {
        lines->insert(lines->end(), renewed.begin(), renewed.end());
        lines = unless_whole(std::move(*lines), content_of(compared.trees->objects(), version)->data);
    }
    ResolvedRead resolved{records.front().logged->observed, records.front().commit, version.id,
                          lines.value_or(LineRanges{})};
    resolved.contested = version.id != on_trunk.id || at_base != on_trunk;
    resolved.reads = lines ? reads_of_lines(path, *lines) : std::vector<Read>{ContentRead{path}};
    const Entry known = version.is_tree() ? version : compared.known(path, version, records.front());
    if (compared.finds_unseen && !known.is_tree() && !on_trunk.is_tree() &&
        has_moved_on(compared, records.front(), known, resolved.reads)) {
        resolved.unseen = {{path, known, on_trunk}};
    }
    // A file that was read whole and is written merges from the base, whatever was shown of it.
    const bool merges = !lines && version.id == at_base.id && compared.trees->find(compared.head, path) != at_base;
    if (known != version && !merges) {
        resolved.reads = {VersionRead{path, known.id}};
        resolved.outdated_by.assign(known.id == on_trunk.id || known.id == at_base.id || version == at_base ? 0 : 1,
                                    path);
    } else if (version.id != at_base.id && !path.is_root() &&
               !(version.is_file() && carry_to(compared.base, compared, records.front(), resolved.reads))) {
        resolved.reads = {VersionRead{path, version.id}};
        // The server takes a captured read of trunk's version for a look at all of it.
        const bool is_partial = lines || (version.id == on_trunk.id && records.front().logged->observed.indirect);
        resolved.exact = is_partial ? resolved.reads : std::vector<Read>{};
        resolved.outdated_by.assign(version.id == on_trunk.id ? 0 : 1, path);
    }
    return resolved;
}

}  // namespace

bool resolve_file_reads(const ComparedTrees& compared, std::span<const ReadAtBase> records,
                        std::vector<ResolvedRead>& resolved_reads) {
    std::map<Oid, std::vector<ReadAtBase>> by_version;
    std::ranges::for_each(
        records, [&](const ReadAtBase& record) { by_version[version_in(compared, record).id].push_back(record); });
    const auto proper = std::ranges::find_if(records, is_direct);
    const Entry newest = version_in(compared, proper != records.end() ? *proper : records.front());
    std::vector<ReadAtBase> direct;
    std::ranges::copy_if(by_version.at(newest.id), std::back_inserter(direct), is_direct);
    const auto seen = direct.empty() ? std::nullopt : lines_read(compared, direct, newest);
    // The newest direct read replaces older ones as far as it shows what has changed in them.
    LineRanges renewed;
    std::erase_if(by_version, [&](const auto& entry) {
        const auto& [version, older] = entry;
        if (version == newest.id || version == version_in(compared, records.front()).id) {
            return false;
        }
        const auto lines = seen && std::ranges::any_of(older, is_direct) ? lines_renewed(compared, older, newest, *seen)
                                                                         : LineRanges{};
        std::ranges::copy(lines.value_or(LineRanges{}), std::back_inserter(renewed));
        return lines.has_value();
    });
    for (const auto& [version, alike] : by_version) {
        if (ResolvedRead resolved = resolve(compared, alike, version == newest.id ? renewed : LineRanges{});
            !resolved.reads.empty()) {
            resolved_reads.push_back(std::move(resolved));
        }
    }
    // A read of only some lines need not include what a search would now find.
    return std::ranges::any_of(records, [&](const ReadAtBase& record) {
        const agent::ObservedRead& observed = record.logged->observed;
        return !observed.indirect && observed.cuts.empty() &&
               version_in(compared, record).id == compared.trees->find(compared.base, Path(observed.path)).id;
    });
}

}  // namespace ft::client
