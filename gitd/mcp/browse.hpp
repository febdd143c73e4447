#pragma once

#include "gitd/mcp/notebook.hpp"
#include "lanes/history.hpp"

/// Looking at trunk, for an agent that has no clone.
namespace ft {

/// What one call shows of a file.
struct Excerpt {
    enum class Form { text, bytes, too_large };

    Form form = Form::text;
    std::string content;
    std::size_t line_count = 0;
    LineRange lines;  ///< Zeros unless it is text with lines.
};

/// Stops short of `wanted.last` where that would be too much for one answer.
[[nodiscard]] Result<Excerpt> excerpt_of(std::string_view file, LineRange wanted);

struct Matches {
    struct Line {
        Path path;
        std::size_t number = 0;
        std::string text;
    };

    std::vector<Line> lines;
    bool truncated = false;
};

/// The lines that contain `text` in the text files at or below `path`.
[[nodiscard]] Matches search_tree(Trees& trees, const Oid& root, const Path& path, std::string_view text);

/// The landing that made line `line` of `path`, counted from 1 at the ledger's head, what it is.
[[nodiscard]] Result<RecentLanding> origin_of_line(const Ledger& ledger, const Objects& objects, const Path& path,
                                                   std::size_t line);

}  // namespace ft
