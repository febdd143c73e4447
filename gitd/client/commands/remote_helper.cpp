#include <cstdlib>
#include <iostream>
#include <map>

#include <fmt/core.h>

#include "ft/journal.hpp"
#include "gitd/client/capture/resolved_read.hpp"
#include "gitd/client/commands/commands.hpp"
#include "gitd/client/push/checked_push.hpp"
#include "gitd/client/push_url.hpp"
#include "gitd/client/sync/target.hpp"
#include "gitd/client/terminal.hpp"
#include "gitd/command_line/failure.hpp"
#include "notes/text/encoding.hpp"

/// Git's side of this is in gitremote-helpers(7). The push itself is left to a second `git push`.
namespace ft::client {
namespace {

constexpr std::string_view outcome_line_start = "remote: ft: ";

void answer_git(std::string_view text) {
    std::cout << text << std::flush;
}

/// Git quotes an option's value as C does, with octal escapes.
std::string unquoted(std::string_view value) {
    if (!value.starts_with('"')) {
        return std::string(value);
    }
    constexpr std::string_view escapes = "abfnrtv";
    std::string text;
    for (std::size_t at = 1; at + 1 < value.size(); ++at) {
        if (value[at] != '\\') {
            text += value[at];
        } else if (const auto byte = parse_number<unsigned char>(value.substr(++at, 3), 8)) {
            text += static_cast<char>(*byte);
            at += 2;
        } else {
            text += escapes.contains(value[at]) ? "\a\b\f\n\r\t\v"[escapes.find(value[at])] : value[at];
        }
    }
    return text;
}

struct Refspec {
    bool is_forced = false;
    std::string source;  ///< Empty for a deletion.
    std::string target;

    [[nodiscard]] bool is_proposal() const {
        return !source.empty() && (target.starts_with("refs/for/") || target.starts_with("refs/heads/proposals/"));
    }
};

Refspec parse_refspec(std::string_view text) {
    const bool is_forced = text.starts_with('+');
    text.remove_prefix(is_forced ? 1 : 0);
    return {is_forced, std::string(text.substr(0, text.rfind(':'))), std::string(text.substr(text.rfind(':') + 1))};
}

/// The line for git about one line of `git push --porcelain`: `FLAG\tSOURCE:TARGET\tSUMMARY (REASON)`.
std::string status_for_git(char flag, const std::string& target, std::string_view summary) {
    if (flag != '!') {
        return fmt::format("ok {}{}\n", target, flag == '=' ? " up to date" : flag == '+' ? " forced update" : "");
    }
    std::string_view reason = summary.contains('(') ? cut(summary, '(').second : summary;
    reason.remove_suffix(reason.ends_with(')') ? 1 : 0);
    return fmt::format("error {} {}\n", target, reason == "non-fast-forward" ? "non-fast forward" : reason);
}

std::string refuse_all(const std::vector<Refspec>& batch, std::string_view reason) {
    std::string statuses;
    for (const Refspec& refspec : batch) {
        statuses += fmt::format("error {} {}\n", refspec.target, printable(reason));
    }
    return statuses;
}

/// The reads of a branch are those of the worktree that has it.
Clone worktree_of(const Clone& clone, const std::string& source) {
    const std::string path =
        source.starts_with("refs/heads/") ? clone.git({"for-each-ref", "--format=%(worktreepath)", source}) : "";
    std::error_code gone;
    if (trim(path).empty() || (fs::current_path(path.substr(0, path.size() - 1), gone), gone)) {
        return clone;
    }
    ::unsetenv("GIT_DIR");
    ::unsetenv("GIT_WORK_TREE");
    return {};
}

/// `remote` on the branch that a proposal names, before its topic. The clone may not have fetched that yet.
Remote target_of(const Refspec& proposal, const Clone& clone, const Remote& remote) {
    const std::string named = name_below("refs/for/", proposal.target);
    if (named.empty() || below(remote.trunk, named).has_value()) {
        return remote;
    }
    const std::string listed = clone.try_git({"ls-remote", "--heads", "--", remote.name}).output;
    for (const std::string_view line : split(listed, '\n')) {
        if (const std::string branch = name_below("refs/heads/", cut(line, '\t').second); below(branch, named)) {
            return remote.on(branch);
        }
    }
    return remote;
}

class RemoteHelper {
public:
    explicit RemoteHelper(const Arguments& arguments) : remote_(*arguments.value("REMOTE")) {
        if (remote_.starts_with(helper_url_prefix)) {
            remote_ = arguments.value("ADDRESS").value_or("");
        }
    }

    int serve() {
        keep_lfs_url(clone_, remote_);
        std::vector<Refspec> batch;
        for (std::string line; std::getline(std::cin, line) && !(line.empty() && batch.empty());) {
            const auto [verb, rest] = cut(line, ' ');
            if (verb == "capabilities") {
                answer_git("push\noption\n\n");
            } else if (verb == "list") {
                answer_git(list_refs() + '\n');
            } else if (verb == "option") {
                answer_git(set_option(cut(rest, ' ').first, unquoted(cut(rest, ' ').second)) ? "ok\n"
                                                                                             : "unsupported\n");
            } else if (verb == "push") {
                batch.push_back(parse_refspec(rest));
            } else if (line.empty()) {
                answer_git(check_and_push(std::exchange(batch, {})) + '\n');
            } else {
                give_up(ErrorKind::unsupported, "git asked the remote helper for " + line,
                        "it serves only as a push URL");
            }
        }
        return exit_done;
    }

private:
    [[nodiscard]] std::string list_refs() const {
        // A proposal's ref is never stored.
        if (is_checked_) {
            return {};
        }
        const Finished listed = run(direct_command(clone_, remote_, {"ls-remote", "--refs", "--", direct_remote}));
        if (listed.exit_code != 0) {
            give_up(ErrorKind::internal, fmt::format("cannot reach {}: {}", remote_, complaint_of(listed)),
                    "check that the server is running and that your token or key is valid");
        }
        std::string refs;
        for (const std::string_view line : split(listed.output, '\n')) {
            if (const auto [id, name] = cut(line, '\t'); !name.starts_with("refs/held/") &&
                                                         !name.starts_with("refs/checks/") &&
                                                         !name.starts_with("refs/returned/")) {
                refs += fmt::format("{} {}\n", id, name);
            }
        }
        return refs;
    }

    bool set_option(std::string_view name, const std::string& value) {
        if (name == "push-option" && value == "to-trunk") {
            is_for_trunk_ = true;
        } else if (name == "push-option") {
            options_.push_back(value);
        } else if (name == "cas") {
            flags_.push_back("--force-with-lease=" + value);
        } else if (name == "pushcert") {
            flags_.push_back("--signed=" + value);
        } else if (name == "family") {
            flags_.insert(flags_.end(), value == "all" ? 0 : 1, "--" + value);
        } else if (name == "progress" || name == "dry-run" || name == "atomic" || name == "force-if-includes") {
            // Git has already made the test of `--force-if-includes`.
            flags_.insert(flags_.end(), value == "true" && name != "force-if-includes" ? 1 : 0,
                          "--" + std::string(name));
        } else {
            return name == "verbosity";
        }
        return true;
    }

    std::string check_and_push(std::vector<Refspec> batch) {
        const auto proposal = std::ranges::find_if(batch, &Refspec::is_proposal);
        const Oid head = proposal == batch.end() || is_checked_ ? Oid{} : clone_.find_commit(proposal->source);
        const bool wants_json = std::ranges::any_of(
            options_, [](const std::string& option) { return option == "json" || option == "json=yes"; });
        if (!head) {
            return push(batch, true);
        }
        const Clone worktree = worktree_of(clone_, proposal->source);
        const Remote remote = target_of(*proposal, worktree,
                                        guess_remote(worktree, Arguments({{"--remote", {remote_}}, {"--trunk", {}}})));
        if (const auto other = is_for_trunk_ || !remote.branch.empty()
                                   ? std::nullopt
                                   : find_other_branch(worktree, remote, proposal->source, "-o to-trunk")) {
            report_error(*other, false);
            return refuse_all(batch, other->message);
        }
        if (std::ranges::count(options_, "reland") == 0) {
            require_no_foreign_landings(worktree, remote, head);
        }
        CheckedPush checked(worktree, remote, head);
        if (const auto refusal = checked.refusal({})) {
            tell_refusal(*refusal);
            if (wants_json) {
                tell(std::string(outcome_line_start) + json_line(checked.to_outcome(*refusal)));
            }
            return refuse_all(batch, fmt::format("{}: {}", name_of(refusal->code), refusal->message));
        }
        checked.add_captured_reads(options_);
        options_.emplace_back("json");
        std::string statuses = push(batch, wants_json);
        if (std::ranges::find(flags_, "--dry-run") == flags_.end()) {
            checked.finish(outcome_);
        }
        return statuses;
    }

    /// Returns the status of each ref, for git. The first `git push` has run the hooks and chosen the tags.
    std::string push(const std::vector<Refspec>& batch, bool shows_outcome) {
        Words arguments{"-c",
                        "advice.pushUpdateRejected=false",
                        "push",
                        "--porcelain",
                        "--no-verify",
                        "--no-follow-tags",
                        "--recurse-submodules=no"};
        arguments.insert(arguments.end(), flags_.begin(), flags_.end());
        for (const std::string& option : options_) {
            arguments.push_back("--push-option=" + option);
        }
        arguments.insert(arguments.end(), {"--", direct_remote});
        std::map<std::string, std::string> statuses;
        for (const auto& [is_forced, source, target] : batch) {
            arguments.push_back((is_forced ? "+" : "") + source + ':' + target);
            statuses[target] = {};
        }
        const std::string report = run_push(direct_command(clone_, remote_, std::move(arguments)), shows_outcome);
        for (const std::string_view line : split(report, '\n')) {
            const auto fields = split(line, '\t');
            const auto known = fields.size() == 3 ? statuses.find(parse_refspec(fields[1]).target) : statuses.end();
            // With several push URLs, one failure counts.
            if (known != statuses.end() && !known->second.starts_with("error")) {
                known->second = status_for_git(line[0], known->first, fields[2]);
            }
        }
        std::string all;
        for (const auto& [target, status] : statuses) {
            all += status.empty() ? fmt::format("error {} the push got no answer\n", target) : status;
        }
        return all;
    }

    /// Passes on what git and the server say as it comes, and returns git's report.
    std::string run_push(const Command& command, bool shows_outcome) {
        std::string report;
        std::string pending;
        const auto relay = [&](std::string_view piece) {
            pending += piece;
            for (std::size_t end = 0; (end = pending.find_first_of("\r\n")) != std::string::npos;
                 pending.erase(0, end + 1)) {
                const std::string_view line(pending.data(), end + 1);
                const bool is_outcome = line.starts_with(outcome_line_start);
                outcome_ = is_outcome ? json_or_null(line.substr(outcome_line_start.size())) : outcome_;
                if (is_outcome ? shows_outcome : !line.starts_with("error: failed to push some refs")) {
                    std::cerr << line;
                }
            }
            return true;
        };
        Child(command).communicate({}, [&](std::string_view piece) { return report += piece, true; }, relay);
        std::cerr << pending;
        return report;
    }

    Clone clone_;
    std::string remote_;
    bool is_checked_ = std::getenv(checked_variable) != nullptr;
    bool is_for_trunk_ = false;
    Words flags_;
    Words options_;
    Json outcome_;
};

}  // namespace

Subcommand remote_helper_command() {
    return {"remote-helper",
            "Make a plain git push as safe as propose; git runs this",
            {{"REMOTE", "", "The remote that git pushes to", Parameter::Count::required},
             {"ADDRESS", "", "Its push URL, after fasttrunk::"}},
            R"(  git push origin HEAD:refs/for/main    runs it, once git ft setup has made it the push URL

It adds the captured reads to a proposal, and refuses one in which git has folded two edits into one.
Work that tracks or builds on another branch needs -o to-trunk. Other refs pass through unchanged.)",
            [](const Arguments& arguments) { return RemoteHelper(arguments).serve(); }};
}

}  // namespace ft::client
