#include "lanes/ledger/short_ids.hpp"

#include "ft/text.hpp"

namespace ft {
namespace {

constexpr std::size_t digits_min = 4;
constexpr std::size_t id_digits = 40;

}  // namespace

void find_by_short_id(const Ledger& ledger, std::string_view digits, std::set<Oid>& found) {
    std::string start = ascii_lower(digits);
    const auto lowest = start.size() >= digits_min && start.size() <= id_digits
                            ? Oid::from_hex(start + std::string(id_digits - start.size(), '0'))
                            : std::nullopt;
    if (!lowest) {
        return;
    }
    const std::string epoch = codec::sortable(ledger.head.epoch);
    ledger.scan(Table::places, epoch + std::string(lowest->raw()),
                [&](std::string_view key, std::string_view /*value*/) {
                    const Oid id = key.starts_with(epoch) ? Oid::from_raw(key.substr(epoch.size())) : Oid{};
                    const bool matches = id && id.hex().starts_with(start);
                    if (matches && ledger.is_on_line(id)) {
                        found.insert(id);
                    }
                    return matches && found.size() < 2;
                });
}

}  // namespace ft
