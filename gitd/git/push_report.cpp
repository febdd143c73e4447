// What a push tells its client.

#include <set>

#include <fmt/core.h>

#include "gitd/forms/forms.hpp"
#include "gitd/git/push.hpp"
#include "gitd/git/report.hpp"
#include "gitd/os/log.hpp"
#include "gitd/wire/pkt_line.hpp"
#include "notes/secrets.hpp"
#include "notes/text/encoding.hpp"

namespace ft {
namespace {

// A mirror can be refused thousands of refs; git's own report names each.
constexpr std::size_t explained_refs_max = 5;

}  // namespace

void Push::tell(std::string_view text) {
    std::string packets;
    put_band(packets, Band::progress, request_.side_band ? text : "");
    output_->write(std::move(packets));
}

std::string Push::side_band_text(const std::optional<Outcome>& outcome) const {
    const Time now = repository_->now();
    const std::string& trunk = repository_->settings().trunk;
    std::string text = outcome ? describe(*outcome, trunk, now) : "";
    std::optional<Outcome> shown = outcome;
    std::set<std::string> explained;
    for (const Command& command : commands_) {
        const bool is_described = outcome && command.purpose.kind == RefPurpose::Kind::proposal;
        if (command.refusal && !is_described && explained.size() < explained_refs_max &&
            explained.insert(command.refusal->message).second) {
            const Outcome refused{.status = uncertain_ ? Status::queued : Status::returned,
                                  .trunk = repository_->head().tip,
                                  .head = command.update.to,
                                  .pusher = pusher_,
                                  .time = now,
                                  .refusal = command.refusal,
                                  .branch = command.purpose.branch};
            text += describe(refused, trunk, now);
            shown = shown ? shown : refused;
        }
    }
    const auto branch = std::ranges::find_if(commands_, [](const Command& command) {
        return !command.refusal && command.update.to && command.update.name.starts_with("refs/heads/");
    });
    if (refs_updated_ && branch != commands_.end() && !repository_->head().tip) {
        text += printable(fmt::format(
                    "warning: trunk ({0}) is still empty; an admin imports it with: git push origin {1}:refs/heads/{0}",
                    trunk, branch->update.name.substr(std::string_view("refs/heads/").size()))) +
                '\n';
    }
    return shown && options_.json ? text + "ft: " + outcome_line(*shown, trunk) + '\n' : text;
}

bool Push::is_cut_short_by_stop() const {
    if (!only_proposes() || !repository_->is_server_stopping()) {
        return false;
    }
    const std::optional<Refusal>& refusal = commands_.front().refusal;
    return refusal && refusal->code == Code::busy;
}

void Push::report(const std::optional<Outcome>& outcome) {
    quarantine_.reset();
    if (!huge_objects_.empty() || !ahead_packs_.empty()) {
        git_pool_->post([objects = std::exchange(huge_objects_, {}), packs = std::exchange(ahead_packs_, {})] {});
    }
    if (is_cut_short_by_stop() && output_->hand_back()) {
        return;
    }
    std::string status;
    put_packet(status, "unpack " + (pack_error_.empty() ? "ok" : pack_error_) + '\n');
    for (const Command& command : commands_) {
        const std::string& name = command.update.name;
        const std::string verdict = command.refusal ? summarize(*command.refusal) : "";
        put_packet(status, command.refusal ? fmt::format("ng {} {}\n", name, verdict) : fmt::format("ok {}\n", name));
        if (command.refusal) {
            ++repository_->counters().refusals_by_code.at(static_cast<std::size_t>(command.refusal->code));
        }
        log(LogLevel::debug, "push",
            {{"repository", repository_->settings().name},
             {"user", pusher_.user},
             {"ref", mask_secrets(name)},
             {"result", command.refusal ? name_of(command.refusal->code) : "ok"}});
    }
    status = request_.wants_report ? status.append(flush_packet) : "";
    if (!request_.side_band) {
        output_->finish(status.empty() && !pack_error_.empty() ? error_packet(pack_error_) : std::move(status));
        return;
    }
    std::string packets;
    put_band(packets, Band::progress, side_band_text(outcome));
    put_band(packets, Band::data, status);
    output_->finish(std::move(packets.append(flush_packet)));
}

}  // namespace ft
