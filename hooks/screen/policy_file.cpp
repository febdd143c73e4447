#include "hooks/screen/policy_file.hpp"

#include <map>

#include <fmt/core.h>
#include <toml++/toml.h>

#include "ft/journal.hpp"
#include "ft/limits.hpp"
#include "lanes/validate/read_syntax.hpp"

namespace ft {
namespace {

constexpr std::size_t policy_bytes_max = mebibyte;
// toml++ recurses once for each dot of a dotted key, with no bound of its own.
constexpr std::ptrdiff_t policy_dots_max = 4096;

/// Thrown at the first mistake in a file.
struct Mistake {
    std::size_t line = 0;
    std::string what;
};

[[noreturn]] void mistake(const toml::source_region& where, std::string what) {
    throw Mistake{where.begin.line, std::move(what)};
}

enum class Form { flag, seconds, text, any_text, globs, flag_or_globs, pattern, when, by, asked, table, tables };

struct Key {
    std::string_view name;
    Form form;
    bool required = false;
};

/// What a list of patterns should have been, if it is not one, or is one that cannot be matched in full.
std::optional<std::string> misfit_globs(const toml::node& value, std::string wanted) {
    const auto is_glob = [](const toml::node& item) { return !item.value_or(std::string_view{}).empty(); };
    if (!value.is_array() || !std::all_of(value.as_array()->begin(), value.as_array()->end(), is_glob)) {
        return wanted;
    }
    for (const toml::node& item : *value.as_array()) {
        if (!expand_braces(item.value_or(std::string_view{}))) {
            return fmt::format("patterns whose braces give at most {} forms each; use * or several patterns",
                               glob_forms_max);
        }
    }
    return std::nullopt;
}

/// What `value` should have been, if it is not of that form.
std::optional<std::string> misfit(const toml::node& value, Form form) {
    const std::string text = value.value_or(std::string{});
    const auto unless = [](bool fits, std::string wanted) {
        return fits ? std::nullopt : std::optional(std::move(wanted));
    };
    switch (form) {
        case Form::flag:
            return unless(value.is_boolean(), "true or false, without quotes");
        case Form::seconds:
            return unless(value.is_integer() && value.value_or(std::int64_t{0}) >= 0, "a whole number of seconds");
        case Form::text:
            return unless(!text.empty(), "a text in quotes");
        case Form::any_text:
            return unless(value.is_string(), "a text in quotes");
        case Form::asked:
            return unless(std::ranges::count(asked_names, text) > 0,
                          R"("person", "model", "model-if-any", "remark" or "off")");
        case Form::globs:
            return misfit_globs(value, R"(a list of patterns, such as ["src/**"])");
        case Form::flag_or_globs:
            return value.is_boolean()
                       ? std::nullopt
                       : misfit_globs(value, R"(true, false or a list of patterns, such as ["registry/*.txt"])");
        case Form::when:
            return unless(text == "before" || text == "after", R"("before" or "after")");
        case Form::by:
            return unless(text == "file" || text == "symbol", R"("file" or "symbol")");
        case Form::table:
            return unless(value.is_table(), "a table, written [name]");
        case Form::tables:
            return unless(value.is_array_of_tables(), "a list of tables, each written [[name]]");
        case Form::pattern:
            break;
    }
    const auto pattern = Pattern::parse(text);
    return unless(!text.empty() && pattern,
                  pattern ? "an RE2 pattern in quotes" : "an RE2 pattern: " + pattern.error().message);
}

void check_keys(const toml::table& table, std::string_view prefix, const std::vector<Key>& keys) {
    for (const auto& [key, value] : table) {
        const auto known = std::ranges::find(keys, key.str(), &Key::name);
        if (known == keys.end()) {
            const std::string typed = ascii_lower(key.str());
            const auto meant =
                std::ranges::find_if(keys, [&](const Key& other) { return looks_like(typed, other.name); });
            mistake(key.source(),
                    fmt::format("unknown key \"{}{}\"{}", prefix, key.str(),
                                meant == keys.end() ? "" : fmt::format(" (did you mean {}?)", meant->name)));
        }
        if (const auto wanted = misfit(value, known->form)) {
            mistake(key.source(), fmt::format("\"{}{}\" must be {}", prefix, key.str(), *wanted));
        }
    }
    for (const Key& key : keys) {
        if (key.required && !table.contains(key.name)) {
            mistake(table.source(), fmt::format("\"{}{}\" is missing", prefix, key.name));
        }
    }
}

/// Checks the table, or each of the tables, under `name`. Returns whether there is any.
bool check_section(const toml::table& file, std::string_view name, const std::vector<Key>& keys) {
    const std::string prefix = std::string(name) + '.';
    if (const toml::table* table = file[name].as_table()) {
        check_keys(*table, prefix, keys);
    } else if (const toml::array* tables = file[name].as_array()) {
        for (const toml::node& each : *tables) {
            check_keys(*each.as_table(), prefix, keys);
        }
    }
    return file.contains(name);
}

void read_lanes(const toml::table& lanes, PolicySettings& settings) {
    std::map<std::pair<std::size_t, std::size_t>, PolicySettings::Lane> in_file_order;
    for (const auto& [key, value] : lanes) {
        if (const auto wanted = misfit(value, Form::globs)) {
            mistake(key.source(), fmt::format("\"lanes.{}\" must be {}", key.str(), *wanted));
        }
        PolicySettings::Lane& lane = in_file_order[{key.source().begin.line, key.source().begin.column}];
        lane.name = key.str();
        for (const toml::node& glob : *value.as_array()) {
            lane.paths.add(glob.value_or(std::string_view{}));
        }
    }
    for (auto& [place, lane] : in_file_order) {
        settings.lanes.push_back(std::move(lane));
    }
}

/// The texts of a list whose form has been checked; none if it is absent.
std::vector<std::string> texts_of(toml::node_view<const toml::node> list) {
    std::vector<std::string> texts;
    for (std::size_t at = 0; list[at]; ++at) {
        texts.push_back(list[at].value_or(std::string{}));
    }
    return texts;
}

Rule read_rule(const toml::table& table) {
    Rule rule{.id = table["id"].value_or(std::string{}),
              .paths = texts_of(table["paths"]),
              .imports = texts_of(table["imports"]),
              .replace = table["replace"].value<std::string>(),
              .hint = table["hint"].value_or(std::string{}),
              .cleanup = table["cleanup"].value_or(true)};
    if (const auto forbid = table["forbid"].value<std::string>()) {
        rule.forbid.emplace(*forbid);
    } else if (rule.imports.empty() || rule.replace) {
        mistake(table.source(), rule.replace ? R"("rule.replace" needs "rule.forbid")"
                                             : R"("rule.forbid" or "rule.imports" is missing)");
    }
    if (const auto sound = rule.replace ? rule.forbid->check_replacement(*rule.replace) : Result<void>{}; !sound) {
        mistake(table["replace"].node()->source(),
                "\"rule.replace\" does not fit the pattern: " + sound.error().message);
    }
    return rule;
}

void read_rules(const toml::table& file, PolicySettings& settings) {
    if (check_section(file, "rule",
                      {{"id", Form::text, true},
                       {"paths", Form::globs},
                       {"forbid", Form::pattern},
                       {"imports", Form::globs},
                       {"replace", Form::any_text},
                       {"hint", Form::text},
                       {"cleanup", Form::flag}})) {
        for (const toml::node& table : *file["rule"].as_array()) {
            settings.rules.push_back(read_rule(*table.as_table()));
        }
    }
}

void read_review(const toml::table& file, PolicySettings& settings) {
    check_section(file, "review",
                  {{"protect", Form::globs},
                   {"owners", Form::flag},
                   {"self_approval", Form::flag},
                   {"danger", Form::flag},
                   {"ask", Form::table}});
    for (const std::string& glob : texts_of(file["review"]["protect"])) {
        settings.protect.add(glob);
        settings.protect_folded.add(ascii_lower(glob));
    }
    settings.owners = file["review"]["owners"].value_or(false);
    settings.self_approval = file["review"]["self_approval"].value_or(true);
    settings.danger = file["review"]["danger"].value_or(false);
    const auto ask = file["review"]["ask"];
    std::vector<Key> keys;
    for (const DangerCheck& check : danger_checks) {
        keys.push_back({check.name, Form::asked});
        const auto* name = std::ranges::find(asked_names, ask[check.name].value_or(name_of(check.by_default)));
        settings.asked.push_back(static_cast<Asked>(name - asked_names.begin()));
    }
    if (const toml::table* table = ask.as_table()) {
        check_keys(*table, "review.ask.", keys);
        if (!settings.danger && !table->empty()) {
            settings.remarks.emplace_back("the policy's [review.ask] does nothing without danger = true");
        }
    }
}

/// Reads the keys that a check and a generator share.
Check read_command(toml::node_view<const toml::node> table, std::string_view section) {
    Check command{.run = table["run"].value_or(""),
                  .timeout_seconds = table["timeout"].value_or(Check{}.timeout_seconds),
                  .setup = table["setup"].value_or(""),
                  .setup_files = texts_of(table["setup_files"])};
    if (command.setup.empty() && !command.setup_files.empty()) {
        mistake(table["setup_files"].node()->source(), fmt::format(R"("{0}.setup_files" needs "{0}.setup")", section));
    }
    return command;
}

void read_external(const toml::table& table, Check& check) {
    check.external = table["external"].value_or("");
    check.reporter = table["reporter"].value_or("");
    if (check.external.empty() && (check.run.empty() || !check.reporter.empty())) {
        mistake(table.source(), check.run.empty() ? R"("check.run" is missing, or "check.external" in its place)"
                                                  : R"("check.reporter" needs "check.external")");
    }
    for (const char* key : {"run", "setup", "reports", "keep"}) {
        if (!check.external.empty() && table.contains(key)) {
            mistake(table[key].node()->source(), fmt::format(R"("check.{}" does not go with "check.external")", key));
        }
    }
}

void read_checks(const toml::table& file, PolicySettings& settings) {
    check_section(file, "red", {{"revert", Form::flag}, {"brake", Form::flag}});
    settings.on_red = {file["red"]["revert"].value_or(false), file["red"]["brake"].value_or(false)};
    check_section(file, "check",
                  {{"name", Form::text, true},
                   {"run", Form::text},
                   {"external", Form::text},
                   {"reporter", Form::text},
                   {"when", Form::when},
                   {"optional", Form::flag},
                   {"paths", Form::globs},
                   {"timeout", Form::seconds},
                   {"setup", Form::text},
                   {"setup_files", Form::globs},
                   {"reports", Form::globs},
                   {"keep", Form::globs}});
    for (std::size_t at = 0; const auto table = file["check"][at]; ++at) {
        Check check = read_command(table, "check");
        check.name = table["name"].value_or("");
        check.when = table["optional"].value_or(false) ? Check::When::optional
                     : table["when"] == "before"       ? Check::When::before
                                                       : Check::When::after;
        check.paths = texts_of(table["paths"]);
        check.reports = texts_of(table["reports"]);
        check.keep = texts_of(table["keep"]);
        read_external(*table.as_table(), check);
        const auto is_namesake = [&](const Check& other) {
            return other.name == check.name && other.when == check.when;
        };
        while (std::ranges::any_of(settings.checks, is_namesake)) {
            check.name += fmt::format("-{}", at + 1);
        }
        settings.checks.push_back(std::move(check));
    }
}

void read_generators(const toml::table& file, PolicySettings& settings) {
    check_section(file, "generate",
                  {{"paths", Form::globs, true},
                   {"from", Form::globs, true},
                   {"run", Form::text, true},
                   {"timeout", Form::seconds},
                   {"setup", Form::text},
                   {"setup_files", Form::globs}});
    for (std::size_t at = 0; const auto table = file["generate"][at]; ++at) {
        for (const char* key : {"paths", "from"}) {
            if (std::ranges::all_of(texts_of(table[key]), [](const std::string& glob) { return glob[0] == '!'; })) {
                mistake(table[key].node()->source(), fmt::format(R"("generate.{}" must name at least one file)", key));
            }
        }
        Generator generator{texts_of(table["paths"]), texts_of(table["from"]), read_command(table, "generate")};
        generator.command.name = "generate " + generator.paths.front();
        settings.generator_scopes.emplace_back(generator);
        settings.generators.push_back(std::move(generator));
    }
}

void read_reads(const toml::table& file, PolicySettings& settings) {
    check_section(file, "reads", {{"by", Form::by}});
    settings.reads_by = file["reads"]["by"] == "symbol" ? ReadsBy::symbol : ReadsBy::file;
}

void read_leases(const toml::table& file, LeaseRules& rules) {
    check_section(file, "leases", {{"seconds", Form::seconds}, {"turns", Form::flag}, {"turn_seconds", Form::seconds}});
    const auto read_seconds = [&](std::string_view key, std::chrono::seconds& value) {
        // Longer than this is as good as for ever, and would overflow a time.
        constexpr std::chrono::seconds longest = std::chrono::years(100);
        value = std::min(std::chrono::seconds(file["leases"][key].value_or(value.count())), longest);
    };
    read_seconds("seconds", rules.silence);
    read_seconds("turn_seconds", rules.turn_max);
    rules.turns = file["leases"]["turns"].value_or(true) && rules.turn_max.count() > 0;
}

void read_merge(const toml::table& file, PolicySettings& settings) {
    check_section(file, "merge", {{"insertions", Form::flag_or_globs}});
    const auto insertions = file["merge"]["insertions"];
    if (insertions.is_boolean()) {
        settings.insertions = insertions.value_or(false) ? Insertions::both_kept : Insertions::conflict;
    }
    for (const std::string& glob : texts_of(insertions)) {
        settings.plain_lists.add(glob);
    }
}

/// People also write a ref's whole name, which starts with `prefix`.
RefPatterns read_protected(const toml::table& file, std::string_view section, std::string_view prefix) {
    check_section(file, section, {{"protect", Form::globs}});
    RefPatterns patterns;
    for (const std::string& typed : texts_of(file[section]["protect"])) {
        std::string pattern(trim(typed));
        if (const std::size_t start = pattern.starts_with('!') ? 1 : 0; pattern.substr(start).starts_with(prefix)) {
            pattern.erase(start, prefix.size());
        }
        patterns.add(pattern);
    }
    return patterns;
}

void read_rule_file(const toml::table& file, PolicySettings& settings) {
    check_keys(file, "", {{"rule", Form::tables}});
    read_rules(file, settings);
}

void read_policy_file(const toml::table& file, PolicySettings& settings) {
    check_keys(file, "",
               {{"lanes", Form::table},
                {"merge", Form::table},
                {"reads", Form::table},
                {"generate", Form::tables},
                {"leases", Form::table},
                {"review", Form::table},
                {"rule", Form::tables},
                {"check", Form::tables},
                {"red", Form::table},
                {"branches", Form::table},
                {"tags", Form::table}});
    if (const toml::table* lanes = file["lanes"].as_table()) {
        read_lanes(*lanes, settings);
    }
    read_merge(file, settings);
    read_reads(file, settings);
    read_generators(file, settings);
    read_rules(file, settings);
    read_leases(file, settings.leases);
    read_review(file, settings);
    read_checks(file, settings);
    settings.protected_branches = read_protected(file, "branches", branch_refs_prefix);
    settings.protected_tags = read_protected(file, "tags", tag_refs_prefix);
}

using Reader = void (*)(const toml::table&, PolicySettings&);

Result<void> read_text(std::string_view path, std::string_view text, Reader reader, PolicySettings& settings) {
    const auto at_line = [&](std::size_t line, std::string_view what) {
        return fail(ErrorKind::invalid, fmt::format("{}, line {}: {}", path, line, what));
    };
    if (text.size() > policy_bytes_max) {
        return fail(ErrorKind::too_large, fmt::format("{} is larger than {} bytes", path, policy_bytes_max));
    }
    if (std::ranges::count(text, '.') > policy_dots_max) {
        return fail(ErrorKind::too_large, fmt::format("{} holds more than {} dots", path, policy_dots_max));
    }
    if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
        return at_line(1, "the file is in UTF-16; save it as UTF-8");
    }
    try {
        const std::size_t known = settings.rules.size();
        reader(toml::parse(text), settings);
        std::ranges::for_each(std::span(settings.rules).subspan(known), [&](Rule& rule) { rule.file = path; });
        return {};
    } catch (const toml::parse_error& error) {
        const bool is_escape = error.description().contains("escape sequence");
        return at_line(
            error.source().begin.line,
            fmt::format("{}{}", error.description(), is_escape ? "; write a pattern between single quotes" : ""));
    } catch (const Mistake& found) {
        return at_line(found.line, found.what);
    }
}

Result<void> read_entry(Trees& trees, std::string_view path, const Entry& entry, Reader reader,
                        PolicySettings& settings) {
    if (!entry.is_file()) {
        return entry.exists() ? fail(ErrorKind::invalid, fmt::format("{} must be a plain file", path)) : Result<void>{};
    }
    return read_text(path, trees.objects().read(entry.id, ObjectType::blob)->data, reader, settings);
}

}  // namespace

bool PolicySettings::protects(const Path& path) const {
    return !protect.empty() && (protect.covers(path) || protect_folded.covers(Path(ascii_lower(path.str()))));
}

bool PolicySettings::asks_about(std::string_view danger_check) const {
    const auto* check = std::ranges::find(danger_checks, danger_check, &DangerCheck::name);
    return danger && asked.at(static_cast<std::size_t>(check - danger_checks.begin())) != Asked::nobody;
}

std::string toml_text(std::string_view text) {
    const auto is_control = [](char letter) { return static_cast<unsigned char>(letter) < ' ' || letter == '\x7f'; };
    // A pattern is easier to read between single quotes, where a backslash stands for itself.
    if (text.contains('\\') && !text.contains('\'') && std::ranges::none_of(text, is_control)) {
        return fmt::format("'{}'", text);
    }
    std::string written = "\"";
    for (const char letter : text) {
        written += is_control(letter) ? fmt::format("\\u{:04x}", int{letter})
                                      : fmt::format("{}{}", letter == '"' || letter == '\\' ? "\\" : "", letter);
    }
    return written + '"';
}

Result<PolicySettings> parse_policy(std::string_view text, std::string_view path) {
    PolicySettings settings;
    auto read = read_text(path, text, read_policy_file, settings);
    return read ? Result<PolicySettings>(std::move(settings)) : pass_on(read);
}

Result<PolicySettings> read_policy(Trees& trees, const Entry& directory) {
    if (directory.exists() && !directory.is_tree()) {
        return fail(ErrorKind::invalid, ".fasttrunk must be a directory");
    }
    const Tree& files = trees.at(directory.id);
    PolicySettings settings;
    auto read = read_entry(trees, policy_path, files.find("policy.toml"), read_policy_file, settings);
    for (const TreeItem& item : trees.at(files.find("rules").subtree()).items()) {
        if (read && item.name.ends_with(".toml")) {
            read =
                read_entry(trees, fmt::format(".fasttrunk/rules/{}", item.name), item.entry, read_rule_file, settings);
        }
    }
    return read ? Result<PolicySettings>(std::move(settings)) : pass_on(read);
}

}  // namespace ft
