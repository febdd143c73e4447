#include "gitd/client/agents/worker.hpp"

#include <thread>

#include <fmt/core.h>

#include "ft/intent.hpp"
#include "gitd/client/agents/worktree_setup.hpp"
#include "gitd/client/terminal.hpp"
#include "gitd/command_line/failure.hpp"
#include "gitd/os/sleep.hpp"
#include "notes/text/encoding.hpp"

namespace ft::client {
namespace {

using namespace std::chrono_literals;

// Often enough for the shortest lease, and to end an agent soon after its request is cancelled.
constexpr auto renew_every = 500ms;
constexpr auto renew_every_at_most = 5s;
constexpr auto remind_every = 60s;
constexpr int calls_max = 6;
constexpr std::size_t quoted_bytes_max = 3'000;
// A push may wait for a pause, a gate or a turn.
constexpr auto push_patience = 24h;

constexpr const char* revise_script = R"(git fetch --quiet origin "refs/held/$1" && git reset --quiet --hard "$2")";

std::string end_of_text(std::string_view text) {
    return to_utf8(trim(text.substr(text.size() - std::min(text.size(), quoted_bytes_max))));
}

/// A planner may wrap its answer in words or a code fence.
Json object_in(std::string_view text) {
    constexpr int braces_max = 30;
    constexpr std::size_t none = std::string_view::npos;
    int openings = 0;
    for (std::size_t begin = text.find('{'); begin != none && ++openings <= braces_max;
         begin = text.find('{', begin + 1)) {
        int closings = 0;
        for (std::size_t end = text.rfind('}'); end != none && end > begin && ++closings <= braces_max;
             end = text.rfind('}', end - 1)) {
            if (Json found = json_or_null(text.substr(begin, end - begin + 1));
                json_has(found, "tasks") || json_has(found, "questions")) {
                return found;
            }
        }
    }
    return {};
}

/// The attempts that count against an intent, oldest first.
std::vector<Json> failures_in(const Json& history) {
    std::vector<Json> attempts = json_items(history, "items");
    std::erase_if(attempts, [](const Json& attempt) {
        const auto* name = std::ranges::find(Attempt::ending_names, json_text(attempt, "ending"));
        return !Attempt{static_cast<Attempt::Ending>(name - Attempt::ending_names.begin())}.is_failure();
    });
    return attempts;
}

/// All that the next attempt needs to know.
std::string describe_refusal(const Json& outcome) {
    std::string text = fmt::format("{}: {}\n", json_text(outcome, "code"), json_text(outcome, "message"));
    for (const Json& path : json_items(outcome, "paths")) {
        text += fmt::format("{} {}\n{}{}", json_text(path, "path"), json_text(path, "reason"), json_text(path, "diff"),
                            json_text(path, "hunks"));
    }
    // The hint for a change that was overtaken is about git, which is not the agent's business.
    return text + json_text(outcome, "log") +
           (json_text(outcome, "next") == "redo" ? "" : "hint: " + json_text(outcome, "hint"));
}

/// An empty repository gets an empty first commit, if the operator may push that.
Oid fresh_tip(const WorkContext& context, const Remote& target) {
    static std::mutex fetching;
    const std::scoped_lock lock(fetching);
    if (const Oid tip = fetch_trunk(*context.clone, target)) {
        return tip;
    }
    const std::string tree(trim(context.clone->git({"mktree"})));
    const std::string root(trim(context.clone->git({"-c", "user.name=" + context.user, "-c",
                                                    "user.email=" + context.user + "@fasttrunk.invalid", "commit-tree",
                                                    "-m", "Start the repository", tree})));
    if (context.clone->try_git({"push", "--", context.remote.name, root + ":refs/heads/" + context.remote.trunk})
            .exit_code != 0) {
        give_up(ErrorKind::forbidden, "trunk is empty, so there is nothing to work on",
                "have an admin push a first commit");
    }
    return fetch_trunk(*context.clone, context.remote);
}

}  // namespace

Worker::Worker(const WorkSettings& settings, AgentToken token, Json intent, std::stop_token stop)
    : settings_(&settings),
      token_(std::move(token)),
      intent_(std::move(intent)),
      stop_(std::move(stop)),
      job_(json_text(intent_, "kind") == "plan" ? Job::planner : Job::agent) {}

std::string Worker::progress_line(std::string_view line) const {
    return fmt::format("{}  #{} {}: {}", to_iso8601(std::time(nullptr)).substr(11, 8), json_text(intent_, "id"),
                       clip(json_text(intent_, "title"), 50), line);
}

void Worker::tell_progress(std::string_view line) const {
    tell(progress_line(clip(cut(line, '\n').first, 200)));
}

Result<Json> Worker::call(const std::string& method, const std::string& path, const Json& body) const {
    const std::string address = token_.server.in_repository("/intents/" + json_text(intent_, "id") + path);
    for (int calls = 1;; ++calls) {
        auto answer = token_.server.try_call(method, address, body);
        if (answer || answer.error().kind != ErrorKind::busy || calls == calls_max ||
            !sleep_unless_stopped(500ms * (1 << calls), stop_)) {
            return answer;
        }
    }
}

void Worker::renew_until(const std::stop_token& stop) {
    const auto started = std::chrono::steady_clock::now();
    const std::string address = token_.server.in_repository("/intents/" + json_text(intent_, "id") + "/renew");
    std::chrono::milliseconds pause = renew_every;
    for (auto reminded = started; sleep_unless_stopped(pause, stop);) {
        const auto renewed = token_.server.try_call("POST", address, {}, {}, stop);
        if (!renewed &&
            (renewed.error().kind == ErrorKind::conflict || renewed.error().kind == ErrorKind::unauthenticated)) {
            has_lost_lease_ = true;
            return;
        }
        const std::int64_t left =
            from_iso8601(json_text(renewed.value_or(Json{}), "lease", "fades")).value_or(0) - std::time(nullptr);
        pause = std::clamp<std::chrono::milliseconds>(left * 250ms, renew_every, renew_every_at_most);
        if (const auto now = std::chrono::steady_clock::now(); now - reminded >= remind_every) {
            tell_progress(fmt::format("still at it, after {} min", (now - started) / 1min));
            reminded = now;
        }
    }
}

Worker::IntentResult Worker::carry_out() {
    const std::jthread renewer([this](const std::stop_token& stop) { renew_until(stop); });
    if (!json_items(intent_, "conflictsWith").empty() && !json_has(intent_, "contest") && call("POST", "/contest")) {
        tell_progress("its claims contradict another intent's, so the two race");
    }
    return work_through_tries();
}

Worker::IntentResult Worker::work_through_tries() {
    for (auto history = call("GET", "/attempts"); history && call("POST", "/renew");) {
        const std::uint32_t failures = parse_number<std::uint32_t>(json_text(*history, "failures")).value_or(0);
        if (failures >= settings_->tries) {
            const std::string reason = fmt::format(
                "{} failed, the last as {}; git ft intent show {} has them", counted(failures, "attempt"),
                failures_in(*history).empty() ? "failed" : json_text(failures_in(*history).back(), "ending"),
                json_text(intent_, "id"));
            tell_progress("escalated: " + reason);
            return call("POST", "/escalate", Json::object({{"reason", reason}})) ? IntentResult::escalated
                                                                                 : IntentResult::released;
        }
        if (const std::string over = json_text(*history, "overBudget"); !over.empty()) {
            tell_progress("it waits for a raise: " + over);
            break;
        }
        const auto [ending, text, reported, new_files] = attempt(*history);
        const std::vector<std::string_view> lines = split(trim(text), '\n');
        tell_progress(lines.empty() ? ending
                                    : fmt::format("{}: {}{}{}", ending, lines.front(), lines.size() > 1 ? " … " : "",
                                                  lines.size() > 1 ? lines.back() : ""));
        history = call("POST", "/attempts",
                       Json::object({{"ending", ending},
                                     {"text", clip(text, 8'000)},
                                     {"model", reported.model},
                                     {"tokens", reported.tokens},
                                     {"costMicros", reported.cost_micros},
                                     {"newFiles", new_files}}));
        // Left open, the intent would be done again and again.
        if (ending == "landed" && call("POST", "/renew")) {
            std::ignore = call(
                "POST", "/escalate",
                Json::object(
                    {{"reason", "its agent landed a change without naming it; withdraw it if that did the work"}}));
            return IntentResult::escalated;
        }
        if (ending == "landed" || ending == "planned" || ending == "waiting") {
            return ending == "waiting" ? IntentResult::waiting : IntentResult::done;
        }
        if (ending == "stopped") {
            break;
        }
    }
    std::ignore = call("POST", "/release");
    return IntentResult::released;
}

/// To be overtaken is no fault of the agent's, and calls for no stronger one.
const AgentCommand& Worker::command_after(const Json& history) const {
    const std::vector<AgentCommand>& tiers = job_ == Job::planner ? settings_->planners : settings_->agents;
    const std::vector<Json> failures = failures_in(history);
    const std::size_t counted =
        std::min(failures.size(), parse_number<std::size_t>(json_text(history, "failures")).value_or(0));
    const std::size_t tier = std::ranges::count_if(std::span(failures).last(counted), [](const Json& failure) {
        return json_text(failure, "ending") != "overtaken";
    });
    return tiers[std::min(tier, tiers.size() - 1)];
}

Json Worker::proposal_to_revise() const {
    for (const Json& held : token_.server.list(token_.server.in_repository("/proposals?status=held"))) {
        if (json_text(held, "intent") == json_text(intent_, "id") &&
            json_text(held, "user") == settings_->context.user && json_text(held, "review", "awaits") == "author") {
            return held;
        }
    }
    return {};
}

std::string Worker::task_after(const Json& history, const Json& revised) const {
    Json task = intent_;
    if (!revised.is_null()) {
        const std::string comments =
            token_.server.in_repository("/proposals/" + json_text(revised, "proposal") + "/comments");
        task["review"] = Json::object({{"request", json_text(revised, "message")},
                                       {"comments", json_items(token_.server.call("GET", comments), "items")}});
    }
    if (const std::vector<Json> failures = failures_in(history); !failures.empty()) {
        task["refusal"] = json_text(failures.back(), "text");
    }
    if (const std::string request = json_text(intent_, "request"); !request.empty()) {
        task["requestText"] =
            json_text(token_.server.call("GET", token_.server.in_repository("/requests/" + request)), "text");
    }
    return json_line(task);
}

Worker::AttemptResult Worker::attempt(const Json& history) {
    const AgentCommand& command = command_after(history);
    const Remote target = settings_->context.remote.on(json_text(intent_, "branch"));
    Oid start = fresh_tip(settings_->context, target);
    const AttemptWorktree worktree(settings_->context, token_.server, target, start, command.tool(),
                                   json_text(intent_, "id"));
    const Words leftovers = job_ == Job::agent ? set_up(worktree) : Words{};
    if (must_stop()) {
        return *failure_of({WatchedRun::Ending::abandoned}, {});
    }
    const Json revised = job_ == Job::agent ? proposal_to_revise() : Json();
    is_revising_ = !revised.is_null();
    if (is_revising_) {
        start = Oid::from_hex(json_text(revised, "head")).value();
        const WatchedRun fetched = worktree.run(revise_script, {json_text(revised, "proposal"), start.hex()}, {},
                                                settings_->timeout, [this] { return stop_.stop_requested(); });
        if (!fetched.succeeded()) {
            return {"failed", "the proposal to revise could not be fetched\n" + end_of_text(fetched.log), {}};
        }
    }
    tell_progress(fmt::format("running {} on {}", command.label(), start.abbreviated()));
    const WatchedRun run =
        worktree.run(command.script(job_, settings_->context.sandbox.mode == SandboxSettings::Mode::strict), {},
                     command.input(job_, task_after(history, revised), settings_->prompts), settings_->timeout,
                     [this] { return must_stop(); });
    const AgentOutput reported = command.parse_output(run.output, worktree.usage());
    auto result = failure_of(run, reported);
    if (job_ == Job::planner) {
        return result ? *result : submit_plan(reported);
    }
    if (std::error_code unreadable; !fs::is_directory(worktree.directory() / "work", unreadable)) {
        return {"failed", "the command deleted its worktree\n" + end_of_text(run.log), reported};
    }
    // Rivals may make the very same change, and must not make the very same commit.
    const auto edits = commit_edits(worktree, target.target(), leftovers,
                                    {json_text(intent_, "title"), "Intent: " + json_text(intent_, "id")});
    try {
        const bool is_captured = command.tool().empty() || worktree.was_hook_called();
        result = result ? *result : propose(worktree, edits, start, reported, is_captured);
    } catch (const Fault& fault) {
        result = {"failed", fmt::format("what it left could not be proposed\n{}", fault.what()), reported};
    }
    account_for(worktree, edits, *result);
    return *result;
}

Words Worker::set_up(const AttemptWorktree& worktree) const {
    auto leftovers = run_worktree_setup(
        worktree, [this] { return must_stop(); }, [this](std::string_view line) { tell_progress(line); });
    if (leftovers || must_stop()) {
        return leftovers.value_or(Words{});
    }
    const auto [cause, output] = cut(leftovers.error().message, '\n');
    std::ranges::for_each(split(output, '\n'), [](std::string_view line) { tell("  " + std::string(line)); });
    std::ignore = call("POST", "/release");
    give_up(ErrorKind::invalid, std::string(cause),
            "correct it on trunk, or let it reach what it needs with --mount, --writable or --env");
}

std::optional<Worker::AttemptResult> Worker::failure_of(const WatchedRun& run, const AgentOutput& reported) const {
    if (run.ending == WatchedRun::Ending::abandoned) {
        return {{"stopped", has_lost_lease_ ? "its lease has ended" : "git ft work was stopped", reported}};
    }
    if (run.succeeded() && !reported.is_error) {
        return std::nullopt;
    }
    return {{run.ending == WatchedRun::Ending::timed_out ? "timed-out" : "failed",
             fmt::format("the command {}\n{}", run.succeeded() ? "reported an error" : run.summary(settings_->timeout),
                         end_of_text(reported.is_error ? reported.answer : run.log)),
             reported}};
}

/// The server keeps a change that it has taken or that was overtaken. Any other is kept here.
void Worker::account_for(const AttemptWorktree& worktree, const Result<AttemptEdits>& edits,
                         AttemptResult& result) const {
    result.text = clip(trim(result.text), 5'000);
    const auto add_line = [&](const std::string& line) {
        tell(progress_line(line));
        result.text += (result.text.empty() ? "" : "\n") + clip(to_utf8(line), 450);
    };
    if (edits && !edits->left_out.empty()) {
        add_line(
            fmt::format("Left out {}{}: no link may lead out of the tree, and no file of the set-up may land",
                        edits->left_out.front(),
                        edits->left_out.size() > 1 ? fmt::format(" and {} more", edits->left_out.size() - 1) : ""));
    }
    for (std::size_t at = 0; edits && at < std::min(edits->new_files.size(), Attempt::new_files_max); ++at) {
        result.new_files.push_back(to_utf8(edits->new_files[at]));
    }
    const bool is_on_server = result.ending == "landed" || result.ending == "waiting" || result.ending == "overtaken";
    for (const std::string& ref : is_on_server ? Words{} : keep_work_set_aside(worktree, json_text(intent_, "id"))) {
        add_line("What it had stashed or left on another branch is kept at " + ref);
    }
    if (!is_on_server && (!edits || edits->has_changes)) {
        add_line(keep_edits(worktree, edits, json_text(intent_, "id")));
    }
}

Worker::AttemptResult Worker::submit_plan(const AgentOutput& reported) const {
    const Json plan = object_in(reported.answer);
    const auto taken = !plan.is_null() ? call("POST", "/plan", plan)
                                       : fail(ErrorKind::invalid, "it has no JSON object with tasks or questions",
                                              R"(print {"tasks": [...]} or {"questions": [...]})");
    if (taken) {
        return {"planned", {}, reported};
    }
    const Error& error = taken.error();
    const bool is_its_fault = error.kind == ErrorKind::invalid || error.kind == ErrorKind::too_large;
    return {is_its_fault                        ? "bad-plan"
            : error.kind == ErrorKind::conflict ? "stopped"
                                                : "failed",
            fmt::format("{}; {}\nThe answer ended:\n{}", error.message, error.hint, end_of_text(reported.answer)),
            reported};
}

/// The outcome, or an error. To push the same commit again is always safe.
Json Worker::push(const AttemptWorktree& worktree, Words arguments, const std::string& model) const {
    arguments.insert(arguments.end(), {"--json", "--intent", json_text(intent_, "id")});
    if (json_has(intent_, "branch")) {
        arguments.insert(arguments.end(), {"--branch", json_text(intent_, "branch")});
    }
    if (!model.empty()) {
        arguments.insert(arguments.end(), {"--model", model});
    }
    for (int calls = 1;; ++calls) {
        const WatchedRun pushed = worktree.run(R"(exec git-ft propose "$@")", arguments, {}, push_patience,
                                               [this] { return stop_.stop_requested(); });
        Json outcome = json_or_null(pushed.output);
        // With a log, trunk itself has failed a check, and that takes longer to mend than these pauses.
        const bool may_pass = !json_has(outcome, "status") ||
                              (json_text(outcome, "next") == "retry" && json_text(outcome, "log").empty());
        if (!may_pass || calls == calls_max || !sleep_unless_stopped(500ms * (1 << calls), stop_)) {
            return outcome;
        }
    }
}

Worker::AttemptResult Worker::propose(const AttemptWorktree& worktree, const Result<AttemptEdits>& edits,
                                      const Oid& start, const AgentOutput& reported, bool is_captured) const {
    const bool is_unchanged = edits && edits->head == start;
    Words options(is_revising_ || (edits && edits->needs_squash) ? 1 : 0, "--squash");
    if (edits && !is_unchanged && !is_captured) {
        warn(progress_line(fmt::format("its capture hook never ran, so {}; git ft doctor looks for the cause",
                                       reported.used_tools
                                           ? "the change relies on the whole tree, and any landing returns it"
                                           : "what it read is not checked")));
        options.insert(options.end(), reported.used_tools ? 1 : 0, "--read=.");
    }
    const Json outcome = edits && !is_unchanged ? push(worktree, std::move(options), reported.model) : Json{};
    const std::string status = json_text(outcome, "status");
    const std::string code = json_text(outcome, "code");
    if (status == "landed" || status == "held" || status == "queued") {
        return {status == "landed" ? "landed" : "waiting", json_text(outcome, "message"), reported};
    }
    if (stop_.stop_requested()) {
        return {"stopped", "git ft work was stopped", reported};
    }
    if (code == "empty" || is_unchanged) {
        return {"no-change", "the command changed nothing\n" + end_of_text(reported.answer), reported};
    }
    if (status != "returned") {
        return {"failed",
                "what it left could not be proposed\n" +
                    end_of_text(edits ? json_text(outcome, "error", "message") : edits.error().message),
                reported};
    }
    return {json_text(outcome, "next") == "redo" ? "overtaken" : "returned", describe_refusal(outcome), reported};
}

}  // namespace ft::client
