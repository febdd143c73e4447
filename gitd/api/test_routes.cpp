#include "gitd/api/call.hpp"
#include "gitd/host/check_commands.hpp"
#include "notes/secrets.hpp"
#include "notes/text/encoding.hpp"

namespace ft {
namespace {

constexpr std::uint64_t quarantine_days_max = 30;
constexpr std::uint64_t quarantine_days_usual = 7;

Json test_json(const TestRecord& record, Time now) {
    Json quarantine;
    if (record.is_quarantined(now)) {
        quarantine = {{"until", to_json(record.quarantine->until)},
                      {"by", record.quarantine->by},
                      {"reason", record.quarantine->reason}};
    }
    return {{"id", record.key()},
            {"check", record.check},
            {"name", record.name},
            {"failures", record.failures},
            {"lastFailure", id_or_null(record.last_failure)},
            {"flakes", record.flakes},
            {"lastFlake", record.is_flaky() ? to_json(record.last_flake) : Json()},
            {"intent", id_or_null(record.intent)},
            {"quarantine", quarantine}};
}

ApiAnswer list_tests(const Call& call, Repository& repository) {
    const Time now = repository.now();
    std::vector<TestRecord> records = all_test_records(repository.ledger());
    if (call.query("all") != "true") {
        std::erase_if(records,
                      [&](const TestRecord& record) { return !record.is_flaky() && !record.is_quarantined(now); });
    }
    return call.page(json_list(records, [&](const TestRecord& record) { return test_json(record, now); }), "id");
}

ApiAnswer set_quarantine(const Call& call, Repository& repository, std::chrono::days length,
                         const std::string& reason) {
    or_fail(quarantine_test(repository, call.parts[1],
                            {repository.now() + length, call.user(), mask_secrets(clip(reason, 500))}));
    return answer(test_json(find_test_record(repository.ledger(), call.parts[1]).value(), repository.now()));
}

ApiAnswer begin_quarantine(const Call& call, Repository& repository) {
    const Body body = call.body({"days", "reason"});
    const std::string reason = body.required_text("reason");
    if (trim(reason).empty()) {
        invalid("a quarantine needs a reason", "say why the test cannot be mended first");
    }
    return set_quarantine(call, repository,
                          std::chrono::days(body.count("days", quarantine_days_max).value_or(quarantine_days_usual)),
                          reason);
}

ApiAnswer end_quarantine(const Call& call, Repository& repository) {
    return set_quarantine(call, repository, {}, {});
}

}  // namespace

std::vector<Route> test_routes() {
    return {
        {"GET", "repos/*/tests", permit::not_public("tests"), Need::read, list_tests},
        {"PUT", "repos/*/tests/*/quarantine", permit::in_repository(Role::admin), Need::leader_write, begin_quarantine},
        {"DELETE", "repos/*/tests/*/quarantine", permit::in_repository(Role::admin), Need::leader_write,
         end_quarantine},
    };
}

}  // namespace ft
