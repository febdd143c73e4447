// What arrives on a connection: packets, requests, packs and deltas.

#include "ft/codec.hpp"
#include "gitd/wire/fetch_request.hpp"
#include "gitd/wire/pack_reader.hpp"
#include "gitd/wire/pkt_line.hpp"
#include "gitd/wire/push_request.hpp"
#include "hooks/receive/fsck.hpp"
#include "lanes/ledger/gather.hpp"
#include "notes/git/commit.hpp"
#include "notes/git/delta.hpp"
#include "notes/git/tree.hpp"
#include "tests/fuzz/targets/targets.hpp"

namespace ft::fuzz {
namespace {

// Low enough for a small input to reach each of them, and for a pack to stay in memory.
constexpr Limits limits{.pack_bytes_max = 64 * kibibyte,
                        .pack_objects_max = 200,
                        .inflated_bytes_max = mebibyte,
                        .object_bytes_max = 256 * kibibyte,
                        .delta_depth_max = 8,
                        .tree_depth_max = 4,
                        .push_refs_max = 8,
                        .proposal_bytes_max = 256 * kibibyte,
                        .request_bytes_max = 2 * kibibyte};

void check_packets(std::string_view input) {
    for (std::string_view rest = input;; input = rest) {
        const auto packet = take_packet(rest);
        if (!packet || !*packet) {
            ensure(rest.size() == input.size(), "nothing is taken without a packet");
            return;
        }
        std::string again;
        put_packet(again, (*packet)->data);
        const std::string_view taken = input.substr(0, input.size() - rest.size());
        ensure((*packet)->kind != Packet::Kind::data || equal_ignoring_case(again, taken), "a packet reads back");
    }
}

/// All that a caller can learn from reading a push request, as bytes that can be compared.
std::string read_push(std::string_view input, Pieces pieces) {
    PushRequestReader reader(limits);
    std::string_view piece;
    while (!input.empty() && !reader.complete()) {
        piece = pieces.take(input);
        if (const auto fed = reader.feed(piece); !fed) {
            return fed.error().message;
        }
    }
    const PushRequest& request = reader.request();
    ensure(request.updates.size() <= limits.push_refs_max, "a push is held to its limit");
    std::string seen = codec::encode(request.updates) + codec::encode(request.options);
    for (const bool flag :
         {reader.complete(), request.wants_report, request.side_band, request.atomic, request.quiet, request.shallow}) {
        seen += flag ? 'y' : 'n';
    }
    return seen.append(piece).append(input);
}

Result<ObjectSet> read_pack(std::string_view input, Pieces pieces, const Objects& bases) {
    PackReader reader(limits, {});
    while (!input.empty()) {
        if (auto fed = reader.feed(pieces.take(input)); !fed) {
            return pass_on(fed);
        }
    }
    return reader.complete() ? resolve_pack(reader.take_entries(), bases, limits)
                             : fail(ErrorKind::invalid, "the pack is cut short");
}

/// A fuzzer cannot guess checksums, so this form of input has none: each entry is a header and then plain bytes.
std::string compress_entries(std::string_view input) {
    std::string entries;
    std::uint32_t count = 0;
    for (auto header = take_entry_header(input); header && *header; header = take_entry_header(input), ++count) {
        const std::string_view data = input.substr(0, (*header)->inflated_bytes);
        input.remove_prefix(data.size());
        (*header)->inflated_bytes = data.size();
        put_entry_header(entries, **header);
        entries += encode_whole({}, {ObjectType::tree, std::string(data)}).deflated;
    }
    return pack_header(count) + entries;
}

/// Walks `id` with none of the shortcuts that `gather` takes. Throws if anything is missing or of the wrong type.
void walk(const Objects& objects, const Oid& id, ObjectType type, ObjectSet& seen) {
    const ObjectPtr object = objects.read(id, type);
    if (seen.item(id) != nullptr) {
        return;
    }
    seen.add({id, object, {}});
    if (type == ObjectType::commit) {
        const Commit commit = parse_commit(object).value();
        walk(objects, commit.tree, ObjectType::tree, seen);
        for (const Oid& parent : commit.parents) {
            walk(objects, parent, ObjectType::commit, seen);
        }
    } else if (type == ObjectType::tag) {
        const TagTarget target = parse_tag_target(object->data).value();
        walk(objects, target.id, target.type, seen);
    } else if (type == ObjectType::tree) {
        const Tree parsed = parse_tree(object).value();
        for (const auto& [name, entry] : parsed.items()) {
            if (entry.mode != Mode::submodule) {
                walk(objects, entry.id, entry.is_tree() ? ObjectType::tree : ObjectType::blob, seen);
            }
        }
    }
}

void check_quarantine(const ObjectSet& pushed, const ObjectSet& present) {
    // Each tip costs a walk of its own.
    constexpr std::size_t tips_max = 4;
    for (const NewObject& tip : std::span(pushed.all()).first(std::min(pushed.all().size(), tips_max))) {
        const auto gathered = gather(pushed, present, {&tip.id, 1}, limits);
        if (!gathered) {
            continue;
        }
        const LayeredObjects all(*gathered, present);
        ObjectSet reached;
        walk(all, tip.id, tip.held->type, reached);
        for (const NewObject& object : gathered->all()) {
            ensure(reached.item(object.id) != nullptr, "only what the tip reaches leaves quarantine");
            ensure(decode_entry(encode_entry(object, all), all)->data == all.find(object.id)->data,
                   "the journal reads back");
        }
        const bool strict = check_objects(*gathered, Strictness::strict, all).has_value();
        const bool lenient = check_objects(*gathered, Strictness::history, all).has_value();
        ensure(lenient || !strict, "history may hold whatever a proposal may");
    }
}

void check_round_trip(std::string_view base, std::string_view target) {
    if (const auto made = make_delta(base, target)) {
        ensure(delta_result_bytes(*made) == target.size(), "a delta states its result's size");
        ensure(apply_delta(base, *made, target.size()).value() == target, "a delta gives back its target");
    }
}

}  // namespace

/// A byte for the sizes of the pieces, then the request.
void pkt_line(std::string_view input) {
    const Pieces pieces(take_byte(input));
    check_packets(input);
    ensure(read_push(input, pieces) == read_push(input, Pieces(0)), "a push reads the same however it is cut");
    if (const auto fetch = parse_fetch_request(input)) {
        ensure(fetch->wants.size() + fetch->haves.size() <= input.size() / Oid::size_hex, "each id was sent");
    }
    const std::string refusal = error_packet(input);
    std::string_view rest = refusal;
    ensure(take_packet(rest).value() && rest.empty(), "any error fits one packet");
}

/// A byte for the sizes of the pieces, one that is odd if the entries are plain, then a pack without its checksum.
void pack(std::string_view input) {
    const Pieces pieces(take_byte(input));
    const bool plain = take_byte(input) % 2 == 1;
    std::string bytes = plain ? compress_entries(input) : std::string(input);
    bytes += Hasher(Hasher::Algorithm::sha1).add(bytes).finish();
    ObjectSet present;
    add_object(present, ObjectType::blob, "the base of a thin pack\n");

    const auto pushed = read_pack(bytes, pieces, present);
    const auto whole = read_pack(bytes, Pieces(0), present);
    ensure(pushed.has_value() == whole.has_value(), "a pack is taken or refused however it is cut");
    if (!pushed) {
        return;
    }
    ensure(std::ranges::equal(pushed->all(), whole->all(), {}, &NewObject::id, &NewObject::id),
           "a pack holds the same objects however it is cut");
    ensure(pushed->size_bytes() <= limits.inflated_bytes_max, "a pack is held to its limit");
    for (const NewObject& object : pushed->all()) {
        ensure(hash_object(object.held->type, pushed->find(object.id)->data) == object.id, "an object has its own id");
    }
    check_quarantine(*pushed, present);
}

/// Two bytes for the size of the base, the base, and then what is read both as a delta and as a target.
void delta(std::string_view input) {
    const std::size_t high = take_byte(input);
    const std::size_t base_bytes = high * 256 + take_byte(input);
    const std::string_view base = input.substr(0, base_bytes);
    const std::string_view rest = input.substr(base.size());
    if (const auto result = apply_delta(base, rest, limits.object_bytes_max)) {
        ensure(delta_result_bytes(rest.substr(0, 20)) == result->size(), "a delta's start tells its result's size");
        ensure(result->size() <= limits.object_bytes_max, "a delta is held to its limit");
        check_round_trip(base, *result);
    }
    check_round_trip(base, rest);
    check_round_trip(input, std::string(rest).append(base).append(rest));
}

}  // namespace ft::fuzz
