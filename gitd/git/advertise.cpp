#include "gitd/git/advertise.hpp"

#include <fmt/core.h>

#include "gitd/git/returned_refs.hpp"
#include "gitd/wire/pkt_line.hpp"
#include "hooks/receive/ref_rules.hpp"
#include "lanes/ledger/returned_work.hpp"
#include "lanes/ledger/trunk_index.hpp"
#include "notes/git/hash.hpp"

namespace ft {
namespace {

constexpr std::string_view agent = "agent=fasttrunk/" FT_VERSION;
// go-git refuses a list that has a capability twice.
constexpr std::string_view receive_capabilities =
    "report-status delete-refs side-band-64k quiet atomic ofs-delta push-options object-format=sha1";
constexpr std::string_view upload_capabilities =
    "multi_ack thin-pack side-band side-band-64k ofs-delta shallow deepen-since deepen-not deepen-relative no-progress "
    "include-tag multi_ack_detailed allow-tip-sha1-in-want allow-reachable-sha1-in-want no-done filter "
    "object-format=sha1";

std::string encode_v0(const std::vector<Ref>& refs, std::string_view capabilities) {
    std::string out;
    const auto put = [&](const Oid& id, std::string_view name) {
        put_packet(out, out.empty() ? fmt::format("{} {}{}{} {}\n", id.hex(), name, '\0', capabilities, agent)
                                    : fmt::format("{} {}\n", id.hex(), name));
    };
    for (const Ref& ref : refs) {
        put(ref.id, ref.name);
        if (ref.peeled) {
            put(ref.peeled, ref.name + "^{}");
        }
    }
    if (out.empty()) {
        put({}, "capabilities^{}");
    }
    return out.append(flush_packet);
}

/// The refs with those prefixes that `caller` may see, HEAD first. HEAD's id is none while trunk is empty.
std::vector<Ref> visible_refs(Repository& repository, const std::optional<Caller>& caller,
                              std::vector<std::string> prefixes) {
    if (prefixes.empty()) {
        prefixes.emplace_back();
    }
    const auto asked_for = [&](std::string_view name) {
        return std::ranges::any_of(prefixes, [&](const std::string& prefix) { return name.starts_with(prefix); });
    };
    // HEAD and trunk come from one look, so that they agree.
    const std::string trunk = repository.context().trunk_ref();
    std::vector<std::string> with_trunk = prefixes;
    with_trunk.push_back(trunk);
    std::vector<Ref> refs = repository.store().refs().list(with_trunk);
    const auto found = std::ranges::find(refs, trunk, &Ref::name);
    const Oid tip = found == refs.end() ? Oid{} : found->id;
    std::erase_if(refs, [&](const Ref& ref) { return ref.name.starts_with(trunk) && !asked_for(ref.name); });
    if (asked_for("HEAD")) {
        refs.insert(refs.begin(), {"HEAD", tip, {}});
    }
    if (belongs_to(caller, repository)) {
        std::ranges::copy_if(repository.held().list(), std::back_inserter(refs),
                             [&](const Ref& ref) { return asked_for(ref.name); });
        std::ranges::move(returned_refs(repository, caller->pusher, prefixes), std::back_inserter(refs));
        repository.shown_tips().note(caller->pusher.id, tip);
    }
    return refs;
}

}  // namespace

Protocol protocol_in(std::string_view parameters) {
    const auto asked = split(parameters, ':');
    return std::ranges::find(asked, "version=2") != asked.end() ? Protocol::v2 : Protocol::v0;
}

std::string advertise_receive_pack(Repository& repository, const Caller& caller) {
    const std::string everything;
    std::vector<Ref> refs = repository.store().refs().list({&everything, 1});
    for (Ref& ref : refs) {
        ref.peeled = {};
    }
    // A mirror push would try to delete the notes.
    std::erase_if(refs, [](const Ref& ref) { return ref.name.starts_with(notes_ref); });
    const Ledger ledger = repository.ledger();
    std::vector<Oid> haves = kept_heads(ledger, caller.pusher, repository.now());
    std::ranges::copy(repository.shown_tips().of(caller.pusher.id), std::back_inserter(haves));
    for (const std::uint64_t height : ladder_heights(ledger.head.height)) {
        haves.push_back(ledger.commit_at(height));
    }
    // A SHA-256 client cannot read the line that stands for no refs at all, and so would not say what is wrong.
    // Every repository has the empty tree.
    if (refs.empty()) {
        haves.push_back(hash_object(ObjectType::tree, {}));
    }
    for (const Oid& have : haves) {
        refs.push_back({".have", have, {}});
    }
    return encode_v0(refs, receive_capabilities);
}

std::string advertise_upload_pack(Repository& repository, const std::optional<Caller>& caller, Protocol protocol) {
    if (protocol == Protocol::v0) {
        std::vector<Ref> refs = visible_refs(repository, caller, {});
        std::erase_if(refs, [](const Ref& ref) { return !ref.id; });
        return encode_v0(refs, fmt::format("{} symref=HEAD:{}", upload_capabilities, repository.context().trunk_ref()));
    }
    std::string out;
    for (const std::string_view line : std::initializer_list<std::string_view>{"version 2", agent, "ls-refs=unborn",
                                                                               "fetch=shallow wait-for-done filter",
                                                                               "server-option", "object-format=sha1"}) {
        put_packet(out, fmt::format("{}\n", line));
    }
    return out.append(flush_packet);
}

bool asks_for_held(Repository& repository, const FetchRequest& request) {
    // Git also tries a branch `held/x` under this prefix, and that needs no token.
    const auto names_held = [](std::string_view prefix) {
        return std::ranges::any_of(
            std::array{held_refs_prefix, offered_refs_prefix, returned_refs_prefix}, [&](std::string_view own) {
                return prefix.starts_with(own) &&
                       prefix.find_first_not_of("0123456789", own.size()) == std::string_view::npos;
            });
    };
    const auto is_wanted = [&](const Ref& held) {
        return std::ranges::find(request.wants, held.id) != request.wants.end() && !repository.store().type_of(held.id);
    };
    return std::ranges::any_of(request.ref_prefixes, names_held) ||
           std::ranges::any_of(repository.held().list(), is_wanted);
}

std::string list_refs(Repository& repository, const std::optional<Caller>& caller, const FetchRequest& request) {
    std::string out;
    for (const Ref& ref : visible_refs(repository, caller, request.ref_prefixes)) {
        if (!ref.id && !(request.unborn && request.symrefs)) {
            continue;
        }
        std::string line = fmt::format("{} {}", ref.id ? ref.id.hex() : "unborn", ref.name);
        if (request.symrefs && ref.name == "HEAD") {
            line += " symref-target:" + repository.context().trunk_ref();
        }
        if (request.peel && ref.peeled) {
            line += " peeled:" + ref.peeled.hex();
        }
        put_packet(out, line + '\n');
    }
    return out.append(flush_packet);
}

}  // namespace ft
