#include "lanes/work/intent_spec.hpp"

#include <span>

#include <fmt/core.h>

#include "ft/codec.hpp"
#include "ft/limits.hpp"
#include "notes/excerpt.hpp"
#include "notes/secrets.hpp"
#include "notes/text/encoding.hpp"

namespace ft {
namespace {

// Every live intent is in memory, and its title and why are copied into notes.
constexpr std::size_t title_bytes_max = 300;
constexpr std::size_t why_bytes_max = 16 * kibibyte;
constexpr std::size_t list_items_max = 1000;
constexpr std::size_t spec_bytes_max = 64 * kibibyte;

Result<void> check_title(const std::string& title) {
    if (title.empty()) {
        return fail(ErrorKind::invalid, "an intent needs a title", "say in one line what is to be done");
    }
    if (title.size() > title_bytes_max || title.contains('\n')) {
        return fail(ErrorKind::invalid, fmt::format("a title is one line of at most {} bytes", title_bytes_max),
                    "put the rest in \"why\"");
    }
    return {};
}

Result<void> check_lists(const IntentSpec& spec) {
    if (std::max({spec.paths.size(), spec.after.size(), spec.claims.size()}) > list_items_max) {
        return fail(ErrorKind::too_large,
                    fmt::format("an intent has at most {} paths, dependencies or claims", list_items_max),
                    "name directories in place of files, or divide the work");
    }
    for (const std::string& path : spec.paths) {
        if (!Path::parse(path)) {
            return fail(ErrorKind::invalid, fmt::format("\"{}\" is not a path", masked_excerpt(path, 100)),
                        "give it from the repository's root, with no leading slash and no ..");
        }
    }
    if (std::ranges::any_of(spec.claims, [](const Claim& claim) { return trim(claim.resource).empty(); })) {
        return fail(ErrorKind::invalid, "a claim needs a resource",
                    "name a part of the product, such as orders:storage");
    }
    return {};
}

/// Anyone may read the intents of a public repository.
void mask_texts(IntentSpec& spec) {
    spec.title = mask_secrets(spec.title);
    spec.why = mask_secrets(spec.why);
    for (std::string& path : spec.paths) {
        path = secret_in(path) ? mask_secrets(path) : path;
    }
    for (Claim& claim : spec.claims) {
        claim.resource = secret_in(claim.resource) ? mask_secrets(claim.resource) : claim.resource;
        claim.shape = mask_secrets(claim.shape);
    }
}

}  // namespace

Result<IntentSpec> edited(IntentSpec spec, const IntentSpecEdit& edit) {
    spec.title = std::string(trim(edit.title.value_or(spec.title)));
    spec.why = edit.why.value_or(spec.why);
    spec.paths = edit.paths.value_or(spec.paths);
    spec.priority = edit.priority.value_or(spec.priority);
    spec.after = edit.after.value_or(spec.after);
    spec.claims = edit.claims.value_or(spec.claims);
    for (auto checked : {check_title(spec.title), check_lists(spec)}) {
        if (!checked) {
            return pass_on(checked);
        }
    }
    if (spec.why.size() > why_bytes_max || codec::encode(spec).size() > spec_bytes_max) {
        return fail(
            ErrorKind::too_large,
            fmt::format("an intent has at most {} bytes, and {} of them in \"why\"", spec_bytes_max, why_bytes_max),
            "shorten it, or point to a file in the repository");
    }
    mask_texts(spec);
    return spec;
}

std::vector<Path> paths_of(const IntentSpec& spec) {
    std::vector<Path> paths;
    for (const std::string& typed : spec.shares_paths ? std::span<const std::string>{} : spec.paths) {
        Path path = Path::parse(typed).value_or(Path{});
        while (path.str().contains('*')) {
            path = path.parent();
        }
        paths.push_back(std::move(path));
    }
    std::ranges::sort(paths);
    paths.erase(std::ranges::unique(paths).begin(), paths.end());
    return paths;
}

std::vector<Path> on_branch(const std::string& branch, std::span<const Path> paths) {
    const std::string directory = ':' + to_hex(branch);
    std::vector<Path> below;
    below.reserve(paths.size());
    for (const Path& path : paths) {
        below.emplace_back(path.is_root() ? directory : directory + '/' + path.str());
    }
    return below;
}

IntentId parse_intent_id(std::string_view text) {
    return IntentId{text.starts_with('0') ? 0 : parse_number<std::uint64_t>(text).value_or(0)};
}

}  // namespace ft
