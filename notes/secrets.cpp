#include "notes/secrets.hpp"

#include <array>
#include <bitset>
#include <deque>

#include <re2/re2.h>

#include "ft/text.hpp"

namespace ft {
namespace {

enum class Proof {
    format,  ///< Its issuer's format says what it is.
    looks,   ///< Only its place says so, and the value has to look random.
    none,    ///< Worth masking, but no finding.
};

/// The first group of `pattern` is the part to hide.
struct Kind {
    std::string_view name;
    Proof proof;
    std::string_view pattern;
};

#define FT_SECRET_NAME R"((?i:pass(?:word|wd|phrase)|secret(?:_?key)?|(?:api|access|private|account)[_-]?key|token))"

constexpr auto kinds = std::to_array<Kind>({
    {"a private key", Proof::format, R"(-----BEGIN (?:[A-Z0-9]+ )*PRIVATE KEY(?: BLOCK)?-----(.*))"},
    {"an AWS access key", Proof::format, R"(\b((?:AKIA|ASIA)[A-Z0-9]{16})\b)"},
    {"a GitHub token", Proof::format, R"(\b(gh[opsur]_[A-Za-z0-9]{30,}|github_pat_\w{40,}))"},
    {"a GitLab token", Proof::format, R"(\b(glpat-[\w-]{20,}))"},
    {"a Slack token", Proof::format, R"(\b(xox[abeprs]-[A-Za-z0-9-]{16,}))"},
    {"a Slack webhook", Proof::format, R"(hooks\.slack\.com/services/(T\w+/B\w+/\w{16,}))"},
    {"a Stripe key", Proof::format, R"(\b([rs]k_live_[A-Za-z0-9]{16,}))"},
    {"a Google API key", Proof::format, R"(\b(AIza[\w-]{35,}))"},
    {"a model provider's key", Proof::format, R"(\b(sk-(?:(?:ant|proj|svcacct|admin)-[\w-]{24,}|[A-Za-z0-9]{32,})))"},
    {"a registry token", Proof::format, R"(\b(npm_[A-Za-z0-9]{36,}|pypi-AgE[\w-]{40,}|hf_[A-Za-z0-9]{34,}))"},
    {"a SendGrid key", Proof::format, R"(\b(SG\.[\w-]{20,}\.[\w-]{40,}))"},
    {"a FastTrunk token", Proof::format, R"(\b(ft_[0-9a-f]{8,}_[0-9a-f]{32,}))"},
    {"a signed token", Proof::looks, R"(\b(eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{20,}))"},
    {"a password in a URL", Proof::looks, R"(://[^\s/:@'"]*:([^\s/@'"]{6,})@)"},
    {"a bearer token", Proof::looks, R"(\bBearer ([\w.~+/=-]{20,}))"},
    {"a password or key", Proof::looks, FT_SECRET_NAME R"(["'\]]*\s*(?::=|=>|[:=])\s*["'`]([^\s"'`]{8,})["'`])"},
    {"a password or key", Proof::looks, R"((?m)^[\s\w.+-]*)" FT_SECRET_NAME R"( ?[:=] ?([\w+/=!@#%^&*-]{10,})\r?$)"},
    {"", Proof::none, R"((?m)^[-+ \t"']*([A-Za-z0-9+/]{60,76}={0,2})(?:\\n)?["', +]*\r?$)"},
});

#undef FT_SECRET_NAME

struct Patterns {
    Patterns() : any(joined(), options()) {
        for (const Kind& kind : kinds) {
            each.emplace_back(std::string(kind.pattern), options());
        }
    }

    /// As bytes, so that nothing hides behind invalid UTF-8.
    static RE2::Options options() { return {RE2::Latin1}; }

    static std::string joined() {
        std::string all;
        for (const Kind& kind : kinds) {
            all.append(all.empty() ? "(?:" : "|(?:").append(kind.pattern) += ')';
        }
        return all;
    }

    RE2 any;  ///< One pass that clears nearly every text.
    std::deque<RE2> each;
};

const Patterns& patterns() {
    static const Patterns compiled;
    return compiled;
}

bool is_placeholder(std::string_view value) {
    static const RE2 marks(
        R"((?i)example|sample|dummy|placeholder|changeme|redacted|masked|your[_-]|xxxx|\$[{(]|\{\{|^[<$%])");
    return RE2::PartialMatch({value.data(), value.size()}, marks);
}

/// Words, names and paths have letters alone, or few distinct characters.
bool looks_random(std::string_view value) {
    std::bitset<256> seen;
    std::ranges::for_each(value, [&](char letter) { seen.set(static_cast<unsigned char>(letter)); });
    const auto is_letter = [](char letter) { return ascii_lower(letter) >= 'a' && ascii_lower(letter) <= 'z'; };
    return seen.count() >= 7 && value.find_first_of("0123456789") != std::string_view::npos &&
           std::ranges::any_of(value, is_letter) && !value.contains("://") && !is_placeholder(value);
}

/// Calls `visit` with each part of `text` that is a secret of the kind at `index`.
template <typename Visit>
void for_each_secret(std::string_view text, std::size_t index, const Visit& visit) {
    const re2::StringPiece all(text.data(), text.size());
    std::array<re2::StringPiece, 2> found;
    for (std::size_t from = 0; patterns().each[index].Match(all, from, all.size(), RE2::UNANCHORED, found.data(), 2);
         from = static_cast<std::size_t>(found[0].end() - all.begin())) {
        const std::string_view value(found[1].data(), found[1].size());
        if (kinds.at(index).proof != Proof::looks || looks_random(value)) {
            visit(value);
        }
    }
}

bool may_hold_one(std::string_view text) {
    return RE2::PartialMatch({text.data(), text.size()}, patterns().any);
}

}  // namespace

std::optional<std::string_view> secret_in(std::string_view line, bool guesses) {
    std::optional<std::string_view> name;
    for (std::size_t index = may_hold_one(line) ? 0 : kinds.size(); !name && index < kinds.size(); ++index) {
        if (const Kind& kind = kinds.at(index); kind.proof <= (guesses ? Proof::looks : Proof::format)) {
            for_each_secret(line, index, [&](std::string_view /*value*/) { name = kind.name; });
        }
    }
    return name;
}

std::string mask_secrets(std::string_view text) {
    std::string masked(text);
    for (std::size_t index = may_hold_one(text) ? 0 : kinds.size(); index < kinds.size(); ++index) {
        std::string next;
        const char* copied = masked.data();
        for_each_secret(masked, index, [&](std::string_view value) {
            // What follows the first line of a key is often only the end of a string, and a long hex line is a hash.
            if (value.size() >= 6 && (kinds.at(index).proof != Proof::none ||
                                      value.find_first_not_of("0123456789abcdef") != std::string_view::npos)) {
                next.append(copied, value.data()).append("[masked]");
                copied = value.end();
            }
        });
        masked = next.append(copied, static_cast<const char*>(masked.data()) + masked.size());
    }
    return masked;
}

}  // namespace ft
