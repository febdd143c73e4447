#include "gitd/wire/fetch_request.hpp"

#include "gitd/wire/pkt_line.hpp"

namespace ft {
namespace {

Result<void> read_capability(FetchRequest& request, std::string_view line) {
    const auto [name, value] = cut(line, '=');
    if (name == "object-format" && value != "sha1") {
        return fail(ErrorKind::unsupported, "SHA-256 repositories are not supported");
    }
    if (name == "command" && value != "ls-refs" && value != "fetch") {
        return fail(ErrorKind::unsupported, "the only commands are ls-refs and fetch");
    }
    if (name == "command") {
        request.command = value == "fetch" ? FetchRequest::Command::fetch : FetchRequest::Command::list_refs;
    }
    return {};
}

Result<void> read_argument(FetchRequest& request, std::string_view line) {
    request.arguments.append(line) += '\n';
    const auto [name, value] = cut(line, ' ');
    if (name == "want" || name == "have") {
        const auto id = Oid::from_hex(value);
        if (!id) {
            return fail(ErrorKind::invalid, "a want or have line does not hold an object id");
        }
        (name == "want" ? request.wants : request.haves).push_back(*id);
    } else if (name == "ref-prefix") {
        request.ref_prefixes.emplace_back(value);
    } else if (name == "peel" || name == "symrefs" || name == "unborn") {
        (name == "peel" ? request.peel : name == "symrefs" ? request.symrefs : request.unborn) = true;
    } else if (name == "done" || name == "thin-pack") {
        (name == "done" ? request.done : request.thin) = true;
    } else if (name != "ofs-delta" && name != "no-progress" && name != "include-tag" && name != "shallow") {
        request.special = true;
    }
    return {};
}

}  // namespace

Result<FetchRequest> parse_fetch_request(std::string_view bytes) {
    FetchRequest request;
    for (bool in_arguments = false;;) {
        auto packet = take_packet(bytes);
        if (!packet || !*packet) {
            return packet ? fail(ErrorKind::invalid, "the request is cut short") : pass_on(packet);
        }
        if ((*packet)->kind == Packet::Kind::flush) {
            return request;
        }
        if ((*packet)->kind == Packet::Kind::delimiter) {
            in_arguments = true;
        } else if (auto read = (in_arguments ? read_argument : read_capability)(request, (*packet)->line()); !read) {
            return pass_on(read);
        }
    }
}

}  // namespace ft
