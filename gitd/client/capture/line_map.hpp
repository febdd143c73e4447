#pragma once

#include <optional>
#include <vector>

#include "hooks/agent/lines.hpp"
#include "lanes/merge/line_diff.hpp"

/// Follows lines that were read from one version of a file into another. Spans count from 1, and one that ends a line
/// past the file's last also stands for the fact that the file ends there.
namespace ft::client {

using Spans = std::vector<agent::Span>;

/// The lines of `base` that stand where `cuts` fell. Lines that the agent wrote itself stand for those that they
/// replaced. `seen` is the fingerprints of the version that it read. None if that comes to the whole file.
[[nodiscard]] std::optional<Spans> lines_in_base(const std::vector<agent::Cut>& cuts,
                                                 const std::vector<std::uint32_t>& seen, std::string_view base);

/// Where `spans` of the old side of `diff` are on its new side. None if one of their lines changed.
[[nodiscard]] std::optional<Spans> carry_lines(Spans spans, const LineDiff& diff);

}  // namespace ft::client
