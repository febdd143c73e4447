#include "gitd/wire/push_request.hpp"

#include <utility>

#include <fmt/core.h>

#include "gitd/wire/pkt_line.hpp"

namespace ft {
namespace {

constexpr std::size_t sha256_hex_digits = 64;
// Longer than any ref that can be stored, and short enough that its refusal fits a packet.
constexpr std::size_t ref_name_bytes_max = 4096;

}  // namespace

Result<void> PushRequestReader::feed(std::string_view& bytes) {
    const std::string joined = carried_.empty() ? "" : std::exchange(carried_, {}).append(bytes);
    std::string_view rest = joined.empty() ? bytes : joined;
    while (!complete()) {
        auto packet = take_packet(rest);
        if (!packet) {
            return pass_on(packet);
        }
        if (!*packet) {
            carried_ = std::exchange(rest, {});
            break;
        }
        // An empty line costs memory too.
        read_bytes_ += (*packet)->data.size() + sizeof(std::string);
        if (read_bytes_ > limits_->request_bytes_max) {
            return fail(ErrorKind::too_large,
                        fmt::format("the push's commands and options take more than {} bytes (request_bytes_max)",
                                    limits_->request_bytes_max));
        }
        if ((*packet)->kind != Packet::Kind::data) {
            stage_ = stage_ == Stage::commands && has_options_ ? Stage::options : Stage::complete;
        } else if (stage_ == Stage::options) {
            request_.options.emplace_back((*packet)->line());
        } else if (auto read = read_command((*packet)->line()); !read) {
            return read;
        }
    }
    bytes.remove_prefix(bytes.size() - rest.size());
    return {};
}

Result<void> PushRequestReader::read_command(std::string_view line) {
    if (line.starts_with("shallow ")) {
        request_.shallow = true;
        return {};
    }
    const auto [command, capabilities] = cut(line, '\0');
    for (const std::string_view capability : split(capabilities, ' ')) {
        request_.wants_report = request_.wants_report || capability.starts_with("report-status");
        request_.side_band = request_.side_band || capability == "side-band-64k";
        request_.atomic = request_.atomic || capability == "atomic";
        request_.quiet = request_.quiet || capability == "quiet";
        has_options_ = has_options_ || capability == "push-options";
    }
    const auto [from_hex, rest] = cut(command, ' ');
    const auto [to_hex, name] = cut(rest, ' ');
    if (to_hex.size() == sha256_hex_digits) {
        return fail(ErrorKind::unsupported, "SHA-256 repositories are not supported",
                    "convert it to SHA-1 with git fast-export and git fast-import, and push that");
    }
    const auto from = Oid::from_hex(from_hex);
    const auto to = Oid::from_hex(to_hex);
    if (!from || !to || name.empty() || name.size() > ref_name_bytes_max || name.contains('\n')) {
        return fail(ErrorKind::invalid, "a command of the push is not an old id, a new id and a ref");
    }
    request_.updates.push_back({std::string(name), *from, *to});
    if (request_.updates.size() > limits_->push_refs_max) {
        return fail(ErrorKind::too_large,
                    fmt::format("the push names more than {} refs (push_refs_max)", limits_->push_refs_max));
    }
    return {};
}

}  // namespace ft
