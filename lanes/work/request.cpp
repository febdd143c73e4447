#include "lanes/work/request.hpp"

#include <algorithm>

namespace ft {

void store_request(Ledger& ledger, const Request& request) {
    ledger.put(Table::requests, to_string(request.id), request);
    if (std::ranges::count(request.criteria, Criterion::State::open, &Criterion::state) > 0 &&
        request.cancelled.empty()) {
        ledger.put(Table::unaccepted, to_string(request.id), request.id);
    } else {
        stop_judging(ledger, request.id);
    }
}

void stop_judging(Ledger& ledger, RequestId id) {
    ledger.erase(Table::unaccepted, to_string(id));
}

std::vector<RequestId> requests_to_judge(const Ledger& ledger) {
    std::vector<RequestId> ids;
    ledger.scan(Table::unaccepted, {}, [&](std::string_view /*key*/, std::string_view value) {
        ids.push_back(codec::decode<RequestId>(value));
        return true;
    });
    return ids;
}

}  // namespace ft
