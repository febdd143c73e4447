#include "gitd/client/capture/shown_changes.hpp"

#include <thread>

#include "ft/text.hpp"
#include "notes/json.hpp"

namespace ft::client {
namespace {

// Agents write their transcripts a moment late.
constexpr std::chrono::milliseconds transcript_patience{1'000};

/// Names the model's answer that a line of Claude Code's or Codex's transcript is a part of. Empty for other lines.
std::string answer_in(std::string_view line) {
    if (!line.contains("assistant") && !line.contains("_call\"")) {
        return {};
    }
    const nlohmann::json record = json_or_null(line);
    if (json_text(record, "type") == "assistant") {
        return json_text(record, "message", "id");
    }
    const bool is_codexs =
        json_text(record, "type") == "response_item" && (json_text(record, "payload", "role") == "assistant" ||
                                                         json_text(record, "payload", "type").ends_with("_call"));
    return is_codexs ? std::string(line) : "";
}

bool has_answer_after(std::string_view marker, std::string_view transcript) {
    const std::size_t told = std::min(transcript.find(marker), transcript.size());
    std::string earlier;
    for (std::size_t end = told; earlier.empty() && end > 0;) {
        const std::size_t begin = transcript.rfind('\n', end - 1) + 1;
        earlier = answer_in(transcript.substr(begin, end - begin));
        end = begin - std::min<std::size_t>(begin, 1);
    }
    for (std::string_view rest = transcript.substr(told); !rest.empty(); rest = cut(rest, '\n').second) {
        if (const std::string answer = answer_in(cut(rest, '\n').first); !answer.empty() && answer != earlier) {
            return true;
        }
    }
    return false;
}

/// Without a transcript, the agent has ended or keeps none, and there is nothing to tell by.
bool is_heard(const PreparedNotice& notice) {
    std::error_code absent;
    return !fs::is_regular_file(notice.transcript, absent) ||
           has_answer_after(notice.marker, MappedFile(notice.transcript).bytes());
}

/// None until the transcript has the call.
std::optional<bool> has_answer_after_call(std::string_view call, std::string_view transcript) {
    const std::size_t made = transcript.find(call);
    if (made == std::string_view::npos) {
        return std::nullopt;
    }
    return has_answer_after("\n", transcript.substr(transcript.rfind('\n', made) + 1));
}

}  // namespace

bool has_model_seen(const LoggedRead& record) {
    std::error_code absent;
    std::optional<bool> is_seen;
    const auto deadline = std::chrono::steady_clock::now() + transcript_patience;
    while (fs::is_regular_file(record.transcript, absent) &&
           (is_seen = has_answer_after_call(record.call, MappedFile(record.transcript).bytes())) != true &&
           std::chrono::steady_clock::now() < deadline) {
        std::this_thread::sleep_for(transcript_patience / 20);
    }
    return is_seen.value_or(true);
}

ShownChanges ShownChanges::heard_in(const ReadLog& log) {
    std::vector<PreparedNotice> notices = log.notices().shown;
    const auto deadline = std::chrono::steady_clock::now() + transcript_patience;
    while (!notices.empty() && !is_heard(notices.back()) && std::chrono::steady_clock::now() < deadline) {
        std::this_thread::sleep_for(transcript_patience / 20);
    }
    std::erase_if(notices, [](const PreparedNotice& notice) { return !is_heard(notice); });
    return ShownChanges(std::move(notices));
}

Oid ShownChanges::carried(const Path& path, Oid version, Time since) const {
    for (const PreparedNotice& notice : notices_) {
        for (const NoticedChange& change : notice.changes) {
            const bool leads_on =
                change.extent == NoticedChange::Extent::whole && change.path == path.str() && change.before == version;
            version = leads_on && notice.shown >= since ? change.after : version;
        }
    }
    return version;
}

bool ShownChanges::has_told_of(const Change& change) const {
    bool is_told = false;
    for (const PreparedNotice& notice : notices_) {
        for (const NoticedChange& told : notice.changes) {
            if (told.path == change.path.str() && told.extent != NoticedChange::Extent::begun) {
                is_told = told.after == change.after.id && (is_told || told.before == change.before.id);
            }
        }
    }
    return is_told;
}

std::size_t ShownChanges::parts_shown(const Change& change) const {
    std::size_t count = 0;
    for (const PreparedNotice& notice : notices_) {
        for (const NoticedChange& told : notice.changes) {
            if (told.path == change.path.str() && told.before == change.before.id && told.after == change.after.id) {
                count = told.extent == NoticedChange::Extent::begun ? count + 1 : 0;
            }
        }
    }
    return count;
}

}  // namespace ft::client
