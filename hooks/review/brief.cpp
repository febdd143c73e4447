#include "hooks/review/brief.hpp"

#include <ranges>

#include <fmt/core.h>

#include "hooks/scan/file_edits.hpp"
#include "notes/fold.hpp"
#include "notes/git/tree.hpp"
#include "notes/secrets.hpp"
#include "notes/text/encoding.hpp"

namespace ft {
namespace {

constexpr std::size_t context_lines = 3;

std::string_view ending_of(std::string_view line) {
    return line.substr(without_line_ending(line).size());
}

/// Whether a hunk replaces lines and their endings are not all the same, so that two of them might look equal.
bool mixes_endings(const Lines& old_lines, const Lines& new_lines, const Hunk& hunk) {
    if (hunk.old_begin == hunk.old_end || hunk.new_begin == hunk.new_end) {
        return false;
    }
    const auto differs = [usual = ending_of(old_lines.at(hunk.old_begin))](const Lines& lines, std::size_t begin,
                                                                           std::size_t end) {
        return std::ranges::any_of(std::views::iota(begin, end),
                                   [&](std::size_t line) { return ending_of(lines.at(line)) != usual; });
    };
    return differs(old_lines, hunk.old_begin, hunk.old_end) || differs(new_lines, hunk.new_begin, hunk.new_end);
}

class BriefWriter {
public:
    explicit BriefWriter(std::size_t bytes_max) : bytes_max_(bytes_max) {}

    [[nodiscard]] bool is_full() const { return full_; }
    [[nodiscard]] Brief take() { return std::move(brief_); }

    void add_commit(const Oid& id, const Commit& commit) {
        add_line("commit ", id.hex());
        const std::string message = mask_private_keys(commit.message);
        for (const std::string_view line : split(message, '\n')) {
            add_line("    ", line);
        }
    }

    void add_edit(const FileEdit& edit) {
        const Change& change = edit.change;
        // A path may hold a line break, and what follows that must not pass for a line of the diff.
        add_line("--- ", change.before.exists() ? printable(edit.old_path.str()) : "/dev/null");
        add_line("+++ ", change.after.exists() ? printable(change.path.str()) : "/dev/null");
        if (change.after.exists() && change.after.mode != (change.before.exists() ? change.before.mode : Mode::file)) {
            add_line("mode ", mode_text(change.after.mode));
        }
        if (change.after.mode == Mode::submodule) {
            add_line("submodule at ", change.after.id.hex());
        }
        if (edit.diff != nullptr) {
            add_hunks(*edit.diff);
        } else if (change.after.exists() && change.after.id != change.before.id) {
            add_line("binary, not shown", {});
            brief_.omission = full_ ? brief_.omission : change.path.str() + " is binary";
        }
    }

private:
    void add_line(std::string_view sign, std::string_view line, std::string_view ending = "\n") {
        if (full_ || brief_.text.size() + line.size() > bytes_max_) {
            full_ = true;
            brief_.omission = fmt::format("the diff is longer than {} bytes", bytes_max_);
            return;
        }
        brief_.text.append(sign).append(mask_secrets(to_utf8(without_line_ending(line)))).append(ending);
    }

    void add_lines(std::string_view sign, const Lines& lines, std::size_t begin, std::size_t end,
                   bool shows_endings = false) {
        for (std::size_t line = begin; line < end && !full_; ++line) {
            const std::string_view ending = shows_endings ? ending_of(lines.at(line)) : "\n";
            add_line(sign, lines.at(line), ending.ends_with('\n') ? ending : "\n\\ No newline at end of file\n");
        }
    }

    void add_hunks(const LineDiff& diff) {
        if (full_) {
            return;
        }
        // Private keys are masked as wholes, since a hunk may start in the middle of one.
        const std::string old_text = mask_private_keys(diff.old_blob->data);
        const std::string new_text = mask_private_keys(diff.new_blob->data);
        const Lines old_lines(old_text);
        const Lines new_lines(new_text);
        for (auto first = diff.hunks.begin(); first != diff.hunks.end() && !full_;) {
            const auto last = std::adjacent_find(first, diff.hunks.end(), [](const Hunk& one, const Hunk& next) {
                return next.old_begin - one.old_end > 2 * context_lines;
            });
            const auto end = last == diff.hunks.end() ? last : last + 1;
            add_near_hunks(old_lines, new_lines, {first, end});
            first = end;
        }
    }

    void add_near_hunks(const Lines& old_lines, const Lines& new_lines, std::span<const Hunk> hunks) {
        const std::size_t before = std::min(context_lines, hunks.front().old_begin);
        const std::size_t after = std::min(context_lines, old_lines.size() - hunks.back().old_end);
        const auto range = [&](std::size_t begin, std::size_t end) {
            const std::size_t count = end - begin + before + after;
            return fmt::format("{},{}", begin - before + (count > 0 ? 1 : 0), count);
        };
        add_line("@@ ", fmt::format("-{} +{} @@", range(hunks.front().old_begin, hunks.back().old_end),
                                    range(hunks.front().new_begin, hunks.back().new_end)));
        std::size_t unchanged = hunks.front().old_begin - before;
        for (const Hunk& hunk : hunks) {
            add_lines(" ", old_lines, unchanged, hunk.old_begin);
            const bool shows_endings = mixes_endings(old_lines, new_lines, hunk);
            add_lines("-", old_lines, hunk.old_begin, hunk.old_end, shows_endings);
            add_lines("+", new_lines, hunk.new_begin, hunk.new_end, shows_endings);
            unchanged = hunk.old_end;
        }
        add_lines(" ", old_lines, unchanged, unchanged + after);
    }

    std::size_t bytes_max_;
    Brief brief_;
    bool full_ = false;
};

}  // namespace

Brief write_brief(std::span<const Step> steps, const Objects& objects, std::size_t bytes_max) {
    BriefWriter writer(bytes_max);
    for (auto step = steps.begin(); step != steps.end() && !writer.is_full(); ++step) {
        LineDiffs diffs;
        writer.add_commit(step->original, commit_to_land(*step, objects));
        for (const FileEdit& edit : edits_of(step->changes, objects, diffs)) {
            writer.add_edit(edit);
        }
    }
    return writer.take();
}

}  // namespace ft
