// Protected branches, backports, and what forced pushes have removed.

#include "gitd/api/call.hpp"
#include "gitd/host/proposal_commands.hpp"
#include "gitd/host/removed_refs.hpp"
#include "hooks/receive/options.hpp"
#include "lanes/branches/backports.hpp"

namespace ft {
namespace {

ApiAnswer list_branches(const Call& call, Repository& repository) {
    const Ledger ledger = repository.ledger();
    std::vector<BranchHead> heads = ledger.branch_heads();
    heads.push_back(ledger.head);
    const auto name_of = [&](const BranchHead& head) { return repository.context().name_of(head.branch); };
    std::ranges::sort(heads, {}, name_of);
    return call.page(json_list(heads,
                               [&](const BranchHead& head) {
                                   return Json{{"name", name_of(head)},
                                               {"trunk", head.is_trunk()},
                                               {"tip", to_json(head.tip)},
                                               {"certified", to_json(head.certified)}};
                               }),
                     "name");
}

Options options_in(const Body& body, const Pusher& by) {
    std::vector<std::string> given{body.flag("reland").value_or(false) ? "reland" : "reland=no"};
    for (const std::string name : {"intent", "why"}) {
        if (const auto value = body.text(name.c_str())) {
            given.push_back(name + '=' + *value);
        }
    }
    const auto options = parse_options(given, by.role);
    if (!options) {
        invalid(options.error().message, options.error().hint);
    }
    return *options;
}

void backport(const Call& call, Repository& repository, const Responder& responder) {
    const Body body = call.body({"branch", "intent", "why", "reland"});
    const Pusher& by = call.caller().pusher;
    const auto source = Oid::from_hex(call.parts[1]);
    if (!source) {
        invalid("the landing must be a full commit id", "git rev-parse gives it");
    }
    const Ledger ledger = or_fail(repository.ledger_of(repository.branch_named(body.required_text("branch"))));
    const Reply reply = reply_with_outcome(responder, repository);
    auto submission = make_backport(*source, by, options_in(body, by), ledger, repository.context());
    if (submission) {
        submit_proposal(repository, std::move(*submission), reply);
    } else {
        reply({.trunk = ledger.head.tip,
               .head = *source,
               .pusher = by,
               .time = repository.now(),
               .refusal = std::move(submission.error()),
               .branch = ledger.head.branch});
    }
}

Json update_json(const RefUpdate& update) {
    return {{"ref", update.name}, {"old", to_json(update.from)}, {"new", to_json(update.to)}};
}

ApiAnswer list_removals(const Call& call, Repository& repository) {
    const auto cursor = call.cursor();
    const std::size_t size = call.page_size();
    Json page{{"items", Json::array()}, {"next", nullptr}};
    repository.ledger().scan(
        Table::removed_refs, cursor ? removal_key(*cursor) + '\0' : "",
        [&](std::string_view /*key*/, std::string_view value) {
            if (page["items"].size() == size) {
                page["next"] = page["items"].back()["id"];
                return false;
            }
            const auto removed = codec::decode<RemovedRef>(value);
            Json& item = page["items"].emplace_back(update_json(removed.update));
            item.update({{"id", std::to_string(removed.id)}, {"user", removed.by}, {"time", to_json(removed.time)}});
            return true;
        });
    return answer(page);
}

ApiAnswer restore(const Call& call, Repository& repository) {
    const std::string as = call.body({"as"}).text("as").value_or("");
    return answer(update_json(or_fail(restore_ref(repository, call.id_in_path(), as, call.caller().pusher))));
}

}  // namespace

std::vector<Route> branch_routes() {
    return {
        {"GET", "repos/*/branches", permit::in_repository(Role::viewer), Need::read, list_branches},
        {"POST", "repos/*/landings/*/backport", permit::in_repository(Role::agent), Need::leader_write, backport},
        {"GET", "repos/*/removals", permit::not_public("removals"), Need::read, list_removals},
        {"POST", "repos/*/removals/*/restore", permit::in_repository(Role::admin), Need::leader_write, restore},
    };
}

}  // namespace ft
