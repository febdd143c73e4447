#include "hooks/events/networks.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>

#include "ft/text.hpp"

namespace ft {

std::optional<IpAddress> parse_ip(std::string_view text) {
    const std::string spelled = (text.contains(':') ? "" : "::ffff:") + std::string(text);
    IpAddress address{};
    const bool parsed = (text.contains(':') || text.contains('.')) && !text.contains('\0') &&
                        inet_pton(AF_INET6, spelled.c_str(), address.data()) == 1;
    return parsed ? std::optional(address) : std::nullopt;
}

Result<Networks> Networks::parse(std::string_view list) {
    Networks networks;
    for (const std::string_view item : split(list, ',')) {
        const auto [host, length] = cut(trim(item), '/');
        const unsigned width = host.contains(':') ? 128 : 32;
        const auto start = parse_ip(host);
        const auto bits = item.contains('/') ? parse_number<unsigned>(length) : width;
        if (!start || !bits || *bits > width) {
            return fail(ErrorKind::invalid, fmt::format("\"{}\" is not an address or a network", trim(item)),
                        "write them as in \"10.0.0.0/8, 127.0.0.1, fd00::/8\"");
        }
        networks.blocks_.push_back({*start, 128 - width + *bits});
    }
    return networks;
}

bool Networks::contain(const IpAddress& address) const {
    return std::ranges::any_of(blocks_, [&](const Block& block) {
        for (unsigned bit = 0; bit < block.bits; ++bit) {
            if (((address.at(bit / 8) ^ block.start.at(bit / 8)) & (0x80U >> (bit % 8))) != 0) {
                return false;
            }
        }
        return true;
    });
}

bool Networks::allow(const IpAddress& address) const {
    static const Networks unicast = parse("0.0.0.0/0, 2000::/3").value();
    // Private, shared, loopback, link-local, special and multicast blocks, and the tunnels that can wrap those.
    static const Networks inner =
        parse(
            "0.0.0.0/8, 10.0.0.0/8, 100.64.0.0/10, 127.0.0.0/8, 169.254.0.0/16, 172.16.0.0/12,"
            "192.0.0.0/24, 192.168.0.0/16, 198.18.0.0/15, 224.0.0.0/3, 2001::/23, 2002::/16")
            .value();
    return contain(address) || (unicast.contain(address) && !inner.contain(address));
}

}  // namespace ft
