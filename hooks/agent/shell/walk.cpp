#include "hooks/agent/shell/walk.hpp"

#include "ft/text.hpp"
#include "hooks/agent/shell/expand.hpp"
#include "hooks/agent/shell/flags.hpp"
#include "hooks/agent/shell/programs.hpp"
#include "hooks/agent/shell/syntax.hpp"

namespace ft::agent::shell {
namespace {

constexpr std::size_t script_bytes_max = 1U << 20;
// Loops within loops multiply, so the work is counted: one for each command, and one for each of its arguments.
constexpr std::size_t steps_max = 20'000;
constexpr int scripts_nested_max = 8;

constexpr std::string_view head_movers = "pull rebase merge reset checkout switch";

bool moves_head(const Invocation& call) {
    if (!call.program.starts_with("git-") || !is_among(call.program.substr(4), head_movers)) {
        return false;
    }
    // A new branch with no start point stays on the same commit.
    const Flags flags(call.arguments, "");
    return !is_among(call.program, "git-checkout git-switch") || !flags.has("b B c C") || flags.operands.size() != 1;
}

/// The name in `NAME=value`, or nothing.
std::string_view assigned_name(std::string_view word) {
    const std::string_view name = cut(word, '=').first;
    const bool is_name = name.find_first_of("-/. ") == std::string_view::npos;
    return is_name && word.contains('=') ? name : std::string_view{};
}

/// The command that `env`, `timeout` and their like go on to run.
std::span<const std::string> unwrapped(std::span<const std::string> words) {
    while (!words.empty() && is_among(words[0], "env command builtin exec time timeout nice nohup stdbuf sudo")) {
        if (words.size() > 1 && words[0] == "command" && is_among(words[1], "-v -V")) {
            return {};
        }
        do {
            words = words.subspan(1);
        } while (!words.empty() && (words[0].find_first_of("-0123456789") == 0 || !assigned_name(words[0]).empty()));
    }
    return words;
}

class Walker {
public:
    explicit Walker(Scope scope) : scope_(std::move(scope)) {}

    Walk finish(std::string_view script) {
        const fs::path start = scope_.directory;
        keep(run_text(script, std::nullopt));
        if (cut_short_ || steps_ >= steps_max) {
            keep({{everything_around(start), everything_around(scope_.directory)}});
        }
        Walk walked{{}, scope_.directory, lost_its_way_};
        std::ranges::copy_if(kept_, std::back_inserter(walked.reads),
                             [](const ObservedRead& s) { return !s.path.empty(); });
        return walked;
    }

private:
    using Input = std::optional<Flow>;

    void keep(const Flow& flow) { kept_.insert(kept_.end(), flow.reads.begin(), flow.reads.end()); }

    /// Runs `action` as a subshell would: what it changes in the scope is undone.
    Flow apart(const auto& action) {
        const Scope outer = scope_;
        Flow output = action();
        scope_ = outer;
        succeeded_.reset();
        return output;
    }

    Flow run_text(std::string_view script, const Input& input) {
        cut_short_ = cut_short_ || depth_ == scripts_nested_max || script.size() > script_bytes_max;
        if (depth_ == scripts_nested_max || steps_ >= steps_max) {
            return {};
        }
        ++depth_;
        Flow output = run(parse(script.substr(0, script_bytes_max)), input);
        --depth_;
        return output;
    }

    /// Only a script of one pipeline has an output that later programs can be traced through.
    Flow run(const Script& script, const Input& input) {
        for (const Pipeline& pipeline : script) {
            if (pipeline.after != Pipeline::After::anything &&
                succeeded_ == (pipeline.after == Pipeline::After::failure)) {
                continue;
            }
            Input flow = input;
            for (const Command& command : pipeline.commands) {
                const auto stage = [&] { return run(command, flow); };
                flow = pipeline.commands.size() > 1 ? apart(stage) : stage();
            }
            if (script.size() == 1) {
                return *flow;
            }
            keep(*flow);
        }
        return {};
    }

    Flow run(const Command& command, Input input) {
        succeeded_.reset();
        if (++steps_ > steps_max) {
            return {};
        }
        bool diverted = false;
        for (const auto& [sign, target] : command.redirections) {
            if (sign == "<" || sign == "0<") {
                input = Invocation{.directory = scope_.directory}.read(arguments_of({&target, 1}, kept_));
            } else if (sign.starts_with("<<")) {
                input = Flow{};
            } else {
                diverted = diverted || is_among(sign, "> >> >| 1> 1>> &> &>>");
            }
        }
        const std::size_t earlier = kept_.size();
        Flow output = run_by_kind(command, input);
        if (!diverted) {
            return output;
        }
        keep(output);
        for (ObservedRead& observed : std::span(kept_).subspan(earlier)) {
            observed.indirect = true;
        }
        return {};
    }

    Flow run_by_kind(const Command& command, const Input& input) {
        switch (command.kind) {
            case Command::Kind::simple:
                return run_simple(command.words, input);
            case Command::Kind::subshell:
                return apart([&] { return run(command.body, input); });
            case Command::Kind::block:
                return run(command.body, input);
            case Command::Kind::loop:
                run_loop(command);
                break;
            case Command::Kind::too_deep:
                cut_short_ = true;
        }
        return {};
    }

    void run_loop(const Command& loop) {
        ObservedReads globs;
        const std::size_t earlier = kept_.size();
        const Arguments words = arguments_of(loop.words, globs);
        for (std::size_t at = 2; at < words.size() && steps_ < steps_max; ++at) {
            scope_.variables[words[0]] = words[at];
            keep(run(loop.body, std::nullopt));
        }
        if (kept_.size() > earlier) {
            keep({globs});
        }
    }

    Arguments arguments_of(std::span<const Word> words, ObservedReads& globs) {
        Arguments arguments;
        for (const Word& word : words) {
            run_substitutions(word);
            const Arguments more = steps_ < steps_max ? expand(word, scope_, globs) : Arguments{};
            const std::size_t count = std::min(more.size(), steps_max - std::min(steps_, steps_max));
            arguments.insert(arguments.end(), more.begin(), more.begin() + static_cast<std::ptrdiff_t>(count));
            steps_ += count;
        }
        return arguments;
    }

    void run_substitutions(const Word& word) {
        for (const Piece& piece : word) {
            if (piece.kind == Piece::Kind::command) {
                keep(apart([&] { return run_text(piece.text, std::nullopt); }).digested());
            }
        }
    }

    Flow run_simple(std::span<const Word> words, const Input& input) {
        words = words.subspan(!words.empty() && is_among(bare(words[0]), "export local") ? 1 : 0);
        std::map<std::string, std::string> assigned;
        for (; !words.empty() && !words[0].empty() && !assigned_name(words[0][0].text).empty();
             words = words.subspan(1)) {
            run_substitutions(words[0]);
            const std::string text = expand_text(words[0], scope_);
            assigned[std::string(assigned_name(text))] = cut(text, '=').second;
        }
        if (words.empty()) {
            assigned.merge(scope_.variables);
            scope_.variables = std::move(assigned);
        }
        ObservedReads globs;
        const Arguments arguments = arguments_of(words, globs);
        const auto command = unwrapped(arguments);
        if (command.empty()) {
            return {};
        }
        const std::string program = command[0].substr(command[0].rfind('/') + 1);
        Invocation call{program, command.subspan(1), scope_.directory, input};
        const std::string subcommand = program == "git" ? enter_git(call) : "";
        call.program = subcommand.empty() ? call.program : subcommand;
        const auto output = run_program(call);
        // The globs of `rm` or `git add` show the agent nothing.
        keep({output ? globs : ObservedReads{}});
        return output ? *output : run_unknown(call);
    }

    std::optional<Flow> run_program(const Invocation& call) {
        if (is_among(call.program, "cd pushd popd")) {
            change_directory(call);
            return Flow{};
        }
        if (is_among(call.program, "sh bash zsh dash")) {
            const Flags flags(call.arguments, "o O");
            const bool has_script = flags.has("c") && !flags.operands.empty();
            return has_script ? std::optional(apart([&] { return run_text(flags.operands[0], call.input); }))
                              : std::nullopt;
        }

        if (call.program == "git-ft" && !call.arguments.empty()) {
            mark(&ObservedRead::before_move, call.arguments[0] == "sync");
            mark(&ObservedRead::before_proposal, call.arguments[0] == "propose");
        }
        mark(&ObservedRead::before_move, moves_head(call));
        const auto output = run_reader(call);
        return output ? output : run_searcher(call);
    }

    /// Takes git's own options and its subcommand off `call`, and returns that as a program's name.
    static std::string enter_git(Invocation& call) {
        while (call.arguments.size() > 1 && call.arguments[0].starts_with('-')) {
            if (call.arguments[0] == "-C") {
                call.directory = locate(call.directory, call.arguments[1]);
            }
            call.arguments = call.arguments.subspan(is_among(call.arguments[0], "-C -c") ? 2 : 1);
        }
        if (call.arguments.empty()) {
            return {};
        }
        return "git-" + std::exchange(call.arguments, call.arguments.subspan(1))[0];
    }

    void mark(bool ObservedRead::* flag, bool applies) {
        for (ObservedRead& observed : applies ? std::span(kept_) : std::span<ObservedRead>{}) {
            observed.*flag = true;
        }
    }

    void change_directory(const Invocation& call) {
        const Flags flags(call.arguments, "");
        const bool back = call.program == "popd" || flags.operands == Arguments{"-"};
        const std::string typed = flags.operands.empty() ? scope_.variables["HOME"] : flags.operands[0];
        const fs::path target = back ? scope_.previous_directory : fs::path(locate(scope_.directory, typed));
        std::error_code unreadable;
        if (!target.empty()) {
            succeeded_ = fs::is_directory(target, unreadable);
        }
        if (succeeded_ == false) {
            lost_its_way_ = true;
        } else {
            scope_.previous_directory = std::exchange(scope_.directory, target);
        }
    }

    Scope scope_;
    ObservedReads kept_;
    /// Known only after a `cd`. Otherwise both sides of `&&` and `||` are taken to have run.
    std::optional<bool> succeeded_;
    bool lost_its_way_ = false;
    bool cut_short_ = false;  ///< A part of the script was past a bound.
    std::size_t steps_ = 0;
    int depth_ = 0;
};

}  // namespace

Walk walk(std::string_view script, const fs::path& directory, const fs::path& home) {
    return Walker({directory, {}, {{"HOME", home.string()}}}).finish(script);
}

}  // namespace ft::agent::shell
