#include "gitd/api/call.hpp"

#include "gitd/os/log.hpp"
#include "notes/json.hpp"
#include "notes/text/encoding.hpp"

namespace ft {
namespace {

constexpr std::size_t page_size_default = 100;
constexpr std::size_t page_size_max = 1000;
constexpr int json_depth_max = 32;
constexpr std::size_t path_bytes_max = 4096;

}  // namespace

void invalid(std::string message, std::string hint) {
    throw CallFailed{{ErrorKind::invalid, std::move(message), std::move(hint)}};
}

Path typed_path(const std::string& typed) {
    const auto path = typed.size() <= path_bytes_max ? Path::parse(typed) : std::nullopt;
    if (!path) {
        invalid(fmt::format("\"{}\" is not a path in the repository", clip(typed, 100)),
                "give it from the root, as in src/main.c, without a leading slash or ..; the root is .");
    }
    return *path;
}

Json parse_json(std::string_view text) {
    return Json::parse(json_nests_deeper_than(text, json_depth_max) ? std::string_view{} : text, nullptr, false);
}

ApiAnswer answer(const Json& body, unsigned status) {
    return {status, indented(body)};
}

Reply reply_with_outcome(const Responder& responder, const Repository& repository) {
    return [responder, trunk = repository.settings().trunk](const Outcome& outcome) {
        const bool is_busy = outcome.refusal && outcome.refusal->code == Code::busy;
        responder.respond(is_busy ? fail(outcome.status == Status::queued ? ErrorKind::uncertain : ErrorKind::busy,
                                         outcome.refusal->message, "call again")
                                  : Result<ApiAnswer>(answer(to_json(outcome, trunk))));
    };
}

void answer_failures(std::string_view name, const Responder& responder, const std::function<void()>& work) {
    const bool has_ended = guarded("a call failed", {{"route", name}}, [&] {
        try {
            work();
        } catch (const CallFailed& failed) {
            responder.respond(std::unexpected(failed.error));
        }
    });
    if (!has_ended) {
        responder.respond(
            fail(ErrorKind::internal, "the server failed", "the operator will find the cause in the server's log"));
    }
}

Call::Call(Catalog& in, const ApiServices& reached, const ApiRequest& asked, std::vector<std::string> chosen,
           const Permit& permit)
    : catalog(in), services(reached), request(asked), parts(std::move(chosen)) {
    using Of = Permit::Scope;
    const auto refuse_unless = [](bool is_allowed, std::string message, std::string hint) {
        if (!is_allowed) {
            throw CallFailed{{ErrorKind::forbidden, std::move(message), std::move(hint)}};
        }
    };
    if (permit.scope == Of::repository || permit.scope == Of::covered_repository) {
        repository_ = open_repository(permit.role);
    } else if (permit.scope != Of::anyone) {
        const Role role = caller().pusher.role;
        refuse_unless(role >= permit.role,
                      fmt::format("this needs the role {}, and yours is {}", name_of(permit.role), name_of(role)),
                      "ask someone who has that role");
    }
    if (permit.scope == Of::all_repositories) {
        refuse_unless(!caller().reach,
                      fmt::format("{} is for every repository, and your token covers only some", permit.subject),
                      "use one that covers all of them");
    } else if (permit.scope == Of::covered_repository) {
        refuse_unless(belongs_to(caller(), *repository_),
                      fmt::format("{} are shown only to those whose token covers the repository", permit.subject),
                      "ask an admin for one");
    }
}

const Caller& Call::caller() const {
    if (!request.caller) {
        throw CallFailed{{ErrorKind::unauthenticated, "this needs a token", "send it as: Authorization: Bearer TOKEN"}};
    }
    return *request.caller;
}

const RepositoryPtr& Call::repository() const {
    ensure(repository_ != nullptr, "a handler that uses a repository has a permit for one");
    return repository_;
}

RepositoryPtr Call::open_repository(Role role) const {
    return or_fail(catalog.open(parts.at(0), request.caller, role));
}

std::string Call::query(const std::string& name) const {
    const auto found = request.query.find(name);
    return found == request.query.end() ? "" : found->second;
}

Ledger Call::ledger() const {
    return or_fail(repository()->ledger_of(repository()->branch_named(query("branch"))));
}

Ledger Call::ledger_with(const Oid& commit) const {
    Ledger named = ledger();
    if (query("branch").empty() && !named.height_of(commit)) {
        for (const BranchHead& branch : named.branch_heads()) {
            if (auto other = repository()->ledger_of(branch.branch); other && other->is_on_line(commit)) {
                return std::move(*other);
            }
        }
    }
    return named;
}

std::size_t Call::page_size() const {
    const auto size = query("limit").empty() ? page_size_default : parse_number<std::size_t>(query("limit"));
    if (!size || *size == 0) {
        invalid("limit must be a whole number from 1", "correct it, or leave it out");
    }
    return std::min(*size, page_size_max);
}

std::optional<std::uint64_t> Call::cursor() const {
    const auto number = parse_number<std::uint64_t>(query("cursor"));
    if (!number && !query("cursor").empty()) {
        invalid("that is not a cursor", "give the \"next\" of the page before");
    }
    return number;
}

Json Call::page_downwards(std::uint64_t newest, const std::function<Json(std::uint64_t)>& item) const {
    std::uint64_t number = std::min(cursor().value_or(newest), newest);
    Json items = Json::array();
    for (const std::size_t size = page_size(); number > 0 && items.size() < size; --number) {
        items.push_back(item(number));
    }
    return {{"items", items}, {"next", id_or_null(number)}};
}

ApiAnswer Call::page(const Json& list, const char* key) const {
    const auto& items = list.get_ref<const Json::array_t&>();
    const Json cursor = query("cursor");
    const auto first = std::ranges::partition_point(items, [&](const Json& item) { return item.at(key) <= cursor; });
    const auto last = first + std::min(items.end() - first, static_cast<std::ptrdiff_t>(page_size()));
    return answer({{"items", std::vector<Json>(first, last)},
                   {"next", last == items.end() ? Json(nullptr) : (last - 1)->at(key)}});
}

}  // namespace ft
