// What people and agents type: options, trailers, ref names, policies, attributes and globs.

#include "ft/codec.hpp"
#include "hooks/receive/options.hpp"
#include "hooks/receive/ref_rules.hpp"
#include "hooks/screen/policy_file.hpp"
#include "hooks/screen/trunk_policy.hpp"
#include "lanes/merge/attributes.hpp"
#include "lanes/validate/read_syntax.hpp"
#include "notes/git/hash.hpp"
#include "notes/message.hpp"
#include "tests/fuzz/targets/targets.hpp"

namespace ft::fuzz {
namespace {

void check_reads(const std::vector<Read>& reads) {
    for (const Read& read : reads) {
        ensure(read.path().is_root() || Path::parse(read.path().str()) == read.path(),
               "a read's path is in normal form");
        const auto* part = read.as<LinesRead>();
        ensure(part == nullptr || (part->lines.first > 0 && part->lines.first <= part->lines.last),
               "a range holds a line");
        ensure(!read.is<SearchRead>() || !read.as<SearchRead>()->text.empty(), "a search has a text");
    }
}

void check_options(const std::vector<std::string>& given, Role role) {
    const auto parsed = parse_options(given, role);
    if (!parsed) {
        ensure(parsed.error().code == Code::bad_option && !parsed.error().hint.empty(), "a refusal says what to do");
        return;
    }
    const auto is_read = [](const std::string& option) { return names_a_read(cut(option, '=').first); };
    ensure(std::ssize(parsed->reads) == std::ranges::count_if(given, is_read), "no read option is dropped");
    const auto is_among_reads = [&](const Read& read) { return std::ranges::count(parsed->reads, read) > 0; };
    ensure(std::ranges::is_sorted(parsed->captured) && std::ranges::all_of(parsed->captured, is_among_reads),
           "the captured reads are some of the reads, in order");
    ensure(parsed->priority < priority_max || role >= Role::admin, "priority is capped by role");
    check_reads(parsed->reads);
    const std::string stored = codec::encode(*parsed);
    ensure(codec::encode(codec::decode<Options>(stored)) == stored, "options read back from the journal");
}

void check_trailers(std::string_view message) {
    if (const auto reads = parse_read_trailers(message)) {
        const auto is_read = [](const Trailer& trailer) { return names_a_read(ascii_lower(trailer.name.substr(3))); };
        // A read that stands outside a trailer counts too.
        ensure(std::ssize(*reads) >= std::ranges::count_if(ft_trailers(message), is_read), "no trailer is dropped");
        check_reads(*reads);
    }
}

/// The rules of git check-ref-format. A ref is stored as a file of that name, so they also keep it in its directory.
bool git_can_store(std::string_view name) {
    const auto is_odd = [](unsigned char byte) { return byte <= ' ' || byte == 0x7f; };
    const auto is_bad_part = [](std::string_view part) {
        return part.empty() || part.starts_with('.') || part.ends_with(".lock");
    };
    return name.starts_with("refs/") && !name.ends_with('/') && !name.ends_with('.') && !name.contains("..") &&
           !name.contains("@{") && name.find_first_of("~^:?*[\\") == std::string_view::npos &&
           std::ranges::none_of(name, is_odd) && std::ranges::none_of(split(name, '/'), is_bad_part);
}

struct NoRows final : State {
    [[nodiscard]] std::optional<std::string> get(std::string_view /*key*/) const override { return std::nullopt; }
    void scan(std::string_view /*prefix*/, std::string_view /*start*/, const Visitor& /*visit*/) const override {}
};

void check_ref(const std::string& name, Role role) {
    ensure(!is_valid_trunk_name(name) || git_can_store("refs/heads/" + name), "git can store any trunk");
    const RefUpdate update{name, {}, hash_object(ObjectType::blob, {})};
    const NoRows rows;
    Head head;
    head.tip = update.to;
    const Ledger ledger(rows, head);
    static const TrunkPolicy policy(parse_policy("[branches]\nprotect = ['release/*']\n[tags]\nprotect = ['v*']\n"));
    const auto purpose = judge_ref(update, {"1", "agent-1", role}, {"main", &ledger, &policy});
    if (!purpose) {
        return;
    }
    ensure(role >= Role::agent, "a viewer pushes nothing");
    ensure(git_can_store(name), "git can store any ref that is let through");
    ensure(purpose->kind != RefPurpose::Kind::import, "only an empty trunk is imported");
    if (purpose->kind == RefPurpose::Kind::ordinary) {
        const std::string lower = ascii_lower(name);
        ensure(role > Role::agent || name.starts_with("refs/heads/agents/agent-1/"), "an agent keeps to its branches");
        ensure(lower != "refs/heads/main" && lower != "refs/tags/main" && lower != "refs/heads/certified" &&
                   !lower.starts_with("refs/notes/firetrident") && !lower.starts_with("refs/held/"),
               "nobody pushes the server's refs");
    }
}

void check_glob(std::string_view pattern, const Path& path) {
    const Glob glob(pattern);
    ensure(!glob.names(path.str()) || glob.covers(path.str()), "a glob covers what it names");
    ensure(!glob.covers(path.str()) || glob.covers((path / "below").str()), "a glob covers all below what it covers");
    std::string literal;
    for (const char byte : path.str()) {
        literal.append(byte == '/' ? "" : "\\") += byte;
    }
    ensure(Glob('/' + literal).names(path.str()), "a path with each byte escaped names itself");
}

bool forbids_merge(const std::string& attributes, const Path& path) {
    ObjectSet objects;
    const TreeItem file{".gitattributes", {Mode::file, add_object(objects, ObjectType::blob, attributes)}};
    const Oid root = add_object(objects, ObjectType::tree, encode_tree({&file, 1}));
    Trees trees(objects);
    return merge_attribute(trees, root, path) == MergeAttribute::forbidden;
}

}  // namespace

/// A byte for the role, then lines. They are read as options, as a commit message, and each as the name of a ref.
void options(std::string_view input) {
    const auto role = static_cast<Role>(take_byte(input) % role_names.size());
    const std::vector<std::string_view> lines = split(input, '\n');
    const std::vector<std::string> given(lines.begin(), lines.end());
    check_options(given, role);
    check_trailers(input);
    for (const std::string& name : std::span(given).first(std::min<std::size_t>(given.size(), 4))) {
        check_ref(name, role);
    }
}

/// A line with a path, then text. It is read as a policy, as attributes, and its first line as a glob.
void policy(std::string_view input) {
    const auto [typed, text] = cut(input, '\n');
    const Path path = Path::parse(typed.substr(0, 200)).value_or(Path{}) / "file";
    if (const auto settings = parse_policy(text)) {
        for (const PolicySettings::Lane& lane : settings->lanes) {
            std::ignore = lane.paths.covers(path);
        }
    } else if (settings.error().kind != ErrorKind::too_large) {
        ensure(settings.error().message.starts_with(".fasttrunk/policy.toml, line "), "a mistake is given its line");
    }
    check_glob(cut(text, '\n').first, path);
    ensure(forbids_merge(std::string(text) + "\n* -merge\n", path), "the last line of the attributes decides");
    ensure(!forbids_merge(std::string(text) + "\n* merge\n", path), "the last line of the attributes decides");
}

}  // namespace ft::fuzz
