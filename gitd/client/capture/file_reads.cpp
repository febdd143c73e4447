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

Entry version_in(const ComparedTrees& compared, const ReadAtBase& record) {
    return compared.trees->find(record.tree, Path(record.logged->observed.path));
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
    all = join_ranges(std::move(all));
    const auto count = static_cast<std::uint32_t>(Lines(content->data).size());
    return all == LineRanges{{1, count + 1}} ? std::nullopt : std::optional(all);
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

/// `records` are all of one version of the file.
ResolvedRead resolve(const ComparedTrees& compared, std::span<const ReadAtBase> records) {
    const Path path(records.front().logged->observed.path);
    const Entry version = version_in(compared, records.front());
    const Entry at_base = compared.trees->find(compared.base, path);
    const Entry on_trunk = compared.trees->find(compared.trunk, path);
    auto lines = lines_read(compared, records, version);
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
    const auto proper =
        std::ranges::find_if(records, [](const ReadAtBase& record) { return !record.logged->observed.indirect; });
    std::set<Oid> versions{version_in(compared, records.front()).id};
    if (proper != records.end()) {
        versions.insert(version_in(compared, *proper).id);
    }
    for (const Oid& version : versions) {
        std::vector<ReadAtBase> alike;
        std::ranges::copy_if(records, std::back_inserter(alike),
                             [&](const ReadAtBase& record) { return version_in(compared, record).id == version; });
        if (ResolvedRead resolved = resolve(compared, alike); !resolved.reads.empty()) {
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
