#include "notes/message.hpp"

#include <optional>
#include <span>

#include "ft/text.hpp"

namespace ft {
namespace {

// Git reads no trailers from a first paragraph, so an empty message needs one before them.
constexpr std::string_view subject_for_empty_message = "(no message)";

bool is_letter(char letter) {
    return ascii_lower(letter) >= 'a' && ascii_lower(letter) <= 'z';
}

/// The name of a line in the form `Name: value`, or nothing.
std::string_view trailer_name(std::string_view line) {
    const auto end = std::ranges::find_if_not(
        line, [](char letter) { return is_letter(letter) || letter == '-' || (letter >= '0' && letter <= '9'); });
    const std::string_view name(line.begin(), end);
    const auto colon = line.find_first_not_of(" \t\r\f\v", name.size());
    return colon != std::string_view::npos && line[colon] == ':' ? name : std::string_view{};
}

std::optional<Trailer> as_ft_trailer(std::string_view line) {
    const std::string_view name = trailer_name(line);
    if (name.size() <= 3 || !equal_ignoring_case(name.substr(0, 3), "FT-") ||
        name.find_first_of("0123456789") != std::string_view::npos) {
        return std::nullopt;
    }
    return Trailer{name, trim(cut(line, ':').second)};
}

bool is_blank(std::string_view line) {
    return trim(line).empty();
}

/// The lines that are the author's own, with no blank ones at either end.
std::vector<std::string_view> own_lines(std::string_view message) {
    std::vector<std::string_view> lines = split(message, '\n');
    std::erase_if(lines, [](std::string_view line) { return as_ft_trailer(line).has_value(); });
    while (!lines.empty() && is_blank(lines.back())) {
        lines.pop_back();
    }
    lines.erase(lines.begin(), std::ranges::find_if_not(lines, is_blank));
    return lines;
}

/// Git's rule: all lines are trailers, or a quarter are and git wrote one of those.
bool is_trailer_block(std::span<const std::string_view> paragraph) {
    std::size_t trailers = 0;
    std::size_t others = 0;
    bool from_git = false;
    for (const std::string_view line : paragraph) {
        const bool generated = line.starts_with("Signed-off-by: ") || line.starts_with("(cherry picked from commit ");
        const bool continues = trailers > 0 && (line.starts_with(' ') || line.starts_with('\t'));
        from_git = from_git || generated;
        if (generated || !trailer_name(line).empty()) {
            ++trailers;
        } else if (!continues && !line.starts_with('#')) {
            ++others;
        }
    }
    return trailers > 0 && (others == 0 || (from_git && trailers * 3 >= others));
}

bool ends_in_trailer_block(std::span<const std::string_view> lines) {
    const auto blank = std::find_if(lines.rbegin(), lines.rend(), is_blank);
    return blank != lines.rend() && is_trailer_block({blank.base(), lines.end()});
}

}  // namespace

std::vector<Trailer> ft_trailers(std::string_view message) {
    std::vector<Trailer> trailers;
    for (const std::string_view line : split(message, '\n')) {
        if (const auto trailer = as_ft_trailer(line)) {
            trailers.push_back(*trailer);
        }
    }
    return trailers;
}

std::string subject_of(std::string_view message) {
    std::string subject;
    for (const std::string_view line : own_lines(message)) {
        if (is_blank(line)) {
            break;
        }
        subject.append(subject.empty() ? "" : " ").append(trim(line));
    }
    return subject;
}

std::string replace_ft_trailers(std::string_view message, std::string_view trailers) {
    std::vector<std::string_view> lines = own_lines(message);
    if (lines.empty()) {
        lines.push_back(subject_for_empty_message);
    }
    std::string result;
    result.reserve(message.size() + trailers.size() + 2);
    for (const std::string_view line : lines) {
        result.append(line) += '\n';
    }
    if (!ends_in_trailer_block(lines)) {
        result += '\n';
    }
    return result.append(trailers);
}

}  // namespace ft
