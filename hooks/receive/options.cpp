#include "hooks/receive/options.hpp"

#include <array>

#include <fmt/core.h>

#include "lanes/validate/read_syntax.hpp"
#include "notes/secrets.hpp"
#include "notes/text/encoding.hpp"

namespace ft {
namespace {

// Both go into the note of every commit, for good.
constexpr std::size_t why_bytes_max = 16'384;
constexpr std::size_t name_bytes_max = 256;

constexpr std::array<std::string_view, 17> option_names{
    "read", "read-at", "read-lines", "read-symbol", "search", "reads",    "merge",    "squash", "reland",
    "wait", "json",    "intent",     "why",         "model",  "priority", "backport", "review"};

std::uint32_t priority_cap(Role role) {
    return role >= Role::admin ? priority_max : role == Role::member ? 9 : 7;
}

Result<void> set_switch(bool& target, std::string_view option) {
    const std::string_view value = cut(option, '=').second;
    if (option.contains('=') && value != "yes" && value != "no") {
        return fail(ErrorKind::invalid, "its value is neither yes nor no", "write =yes or =no");
    }
    target = value != "no";
    return {};
}

Result<void> set_text(std::string& target, std::string_view value, std::size_t bytes_max) {
    if (value.empty() || value.size() > bytes_max) {
        return fail(ErrorKind::invalid, value.empty() ? "it has no value" : "its value is too long",
                    fmt::format("give from 1 to {} bytes after the =", bytes_max));
    }
    if (!target.empty() && target != value) {
        return fail(ErrorKind::invalid, "it was already given another value", "give it once");
    }
    target = value;
    return {};
}

Result<void> set_priority(Options& options, std::string_view value, Role role) {
    const auto priority = parse_number<std::uint32_t>(value);
    if (!priority || *priority > priority_max) {
        return fail(ErrorKind::invalid, "its value is not a priority", "give a whole number from 0 to 10");
    }
    options.priority = std::min(*priority, priority_cap(role));
    return {};
}

Result<void> unknown(std::string_view name) {
    std::string all;
    for (const std::string_view known : option_names) {
        if (looks_like(ascii_lower(name), known)) {
            return fail(ErrorKind::invalid, "there is no such option", fmt::format("did you mean {}?", known));
        }
        all.append(all.empty() ? "" : ", ").append(known);
    }
    return fail(ErrorKind::invalid, "there is no such option", "the options are " + all);
}

Result<void> apply(Options& options, std::string_view option, Role role) {
    const auto [name, value] = cut(option, '=');
    if (names_a_read(name)) {
        auto read = parse_read(name, value);
        if (!read) {
            return pass_on(read);
        }
        (options.observed ? options.captured : options.reads).push_back(std::move(*read));
        return {};
    }
    const std::array<std::pair<std::string_view, bool*>, 5> switches{{{"merge", &options.merge},
                                                                      {"squash", &options.squash},
                                                                      {"reland", &options.reland},
                                                                      {"wait", &options.wait},
                                                                      {"json", &options.json}}};
    for (const auto& [known, target] : switches) {
        if (name == known) {
            return set_switch(*target, option);
        }
    }
    if (name == "why") {
        return set_text(options.why, value, why_bytes_max);
    }
    if (name == "intent" || name == "model") {
        return set_text(name == "intent" ? options.intent : options.model, value, name_bytes_max);
    }
    if (name == "review") {
        return set_text(options.reviewer,
                        option.contains('=') ? value.substr(value.starts_with('@') ? 1 : 0) : any_colleague,
                        name_bytes_max);
    }
    if (name == "priority") {
        return set_priority(options, value, role);
    }
    if (name == "backport") {
        options.backport = Oid::from_hex(value).value_or(Oid{});
        return options.backport
                   ? Result<void>{}
                   : fail(ErrorKind::invalid, "its value is not a full commit id", "git rev-parse gives it");
    }
    if (name == "reads") {
        if (value != "observed" && value != "declared") {
            return fail(ErrorKind::invalid, "its value is neither observed nor declared",
                        "to declare a read, use read=PATH");
        }
        options.observed = value == "observed";
        return {};
    }
    return unknown(name);
}

/// Some secrets are known only at the start of a text, and some only after their name.
std::string masked_option(std::string_view option) {
    const auto [name, value] = cut(option, '=');
    return mask_secrets(option.contains('=') ? fmt::format("{}={}", name, mask_secrets(value)) : std::string(option));
}

/// `reads=observed` is about the reads that follow it. If it is given after all reads, it is about all of them.
void sort_out_captured(Options& options, std::span<const std::string> given) {
    const auto is_read = [](const std::string& option) { return names_a_read(cut(option, '=').first); };
    const auto first_mark =
        std::ranges::find_if(given, [](const std::string& option) { return option.starts_with("reads="); });
    if (options.observed && std::none_of(first_mark, given.end(), is_read)) {
        options.captured = std::exchange(options.reads, {});
    }
    options.observed = options.observed || !options.captured.empty();
    std::vector<Read> declared = options.reads;
    std::ranges::copy(options.captured, std::back_inserter(options.reads));
    keep_only_captured(options.captured, std::move(declared));
}

}  // namespace

Refusable<Options> parse_options(std::span<const std::string> given, Role role) {
    Options options;
    for (const std::string& option : given) {
        if (auto applied = apply(options, option, role); !applied) {
            return refuse(Code::bad_option,
                          fmt::format("\"{}\": {}", clip(masked_option(option), 200), applied.error().message),
                          applied.error().hint);
        }
    }
    sort_out_captured(options, given);
    options.intent = mask_secrets(options.intent);
    return options;
}

}  // namespace ft
