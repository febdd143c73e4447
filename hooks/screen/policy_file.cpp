#include "hooks/screen/policy_file.hpp"

#include <map>

#include <fmt/core.h>
#include <toml++/toml.h>

#include "ft/journal.hpp"
#include "ft/limits.hpp"
#include "ft/variable_name.hpp"
#include "hooks/screen/policy_keys.hpp"

namespace ft {
namespace {

using namespace policy_keys;

constexpr std::size_t policy_bytes_max = mebibyte;
// toml++ recurses once for each dot of a dotted key, with no bound of its own.
constexpr std::ptrdiff_t policy_dots_max = 4096;
constexpr std::uint64_t work_seconds_max = 86'400;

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

void read_protected_keys(const toml::table& files, PolicySettings& settings) {
    for (const auto& [pattern, keys] : files) {
        if (misfit(keys, Form::globs) || pattern.str().empty() || !expand_braces(pattern.str())) {
            mistake(pattern.source(), R"("review.protect_keys" has lines such as "package.json" = ["scripts"])");
        }
        ProtectedKeys& added = settings.protected_keys.emplace_back();
        added.files.add(ascii_lower(pattern.str()));
        added.keys = texts_of(toml::node_view(keys));
    }
}

void read_review(const toml::table& file, PolicySettings& settings) {
    check_section(file, "review",
                  {{"protect", Form::globs},
                   {"protect_keys", Form::table},
                   {"owners", Form::flag},
                   {"self_approval", Form::flag},
                   {"danger", Form::flag},
                   {"ask", Form::table}});
    for (const std::string& glob : texts_of(file["review"]["protect"])) {
        settings.protect.add(glob);
        settings.protect_folded.add(ascii_lower(glob));
    }
    if (const toml::table* files = file["review"]["protect_keys"].as_table()) {
        read_protected_keys(*files, settings);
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

/// A check has one of `run`, `serve` and `external`, and only the keys that go with that.
void read_kind_of_check(const toml::table& table, Check& check) {
    check.external = table["external"].value_or("");
    check.reporter = table["reporter"].value_or("");
    check.serve = table["serve"].value_or("");
    check.p95_ms_max = table["p95_ms"].value_or(0);
    const bool chooses_tests = check.run.contains("FT_AFFECTED") || check.run.contains("FT_CHANGED");
    const bool is_gate = check.when == Check::When::before;
    check.run_affected = table["run_affected"].value_or(chooses_tests && is_gate ? check.run : "");
    if (check.external.empty() && check.run.empty() && check.serve.empty()) {
        mistake(table.source(), R"("check.run" is missing, or "check.external" or "check.serve" in its place)");
    }
    using Pair = std::pair<std::string_view, std::string_view>;
    for (const auto& [key, needed] : {Pair{"reporter", "external"}, {"p95_ms", "serve"}, {"run_affected", "run"}}) {
        if (table.contains(key) && !table.contains(needed)) {
            mistake(table.source(), fmt::format(R"("check.{}" needs "check.{}")", key, needed));
        }
    }
    for (const auto& [key, other] : {Pair{"run", "external"},
                                     {"serve", "external"},
                                     {"setup", "external"},
                                     {"reports", "external"},
                                     {"keep", "external"},
                                     {"run", "serve"},
                                     {"reports", "serve"}}) {
        if (table.contains(key) && table.contains(other)) {
            mistake(table[key].node()->source(), fmt::format(R"("check.{}" does not go with "check.{}")", key, other));
        }
    }
    if (!check.run_affected.empty() && !is_gate) {
        mistake(table["run_affected"].node()->source(), R"("check.run_affected" needs when = "before")");
    }
}

void read_preview(const toml::table& file, PolicySettings& settings) {
    if (check_section(file, "preview",
                      {{"serve", Form::text, true}, {"setup", Form::text}, {"setup_files", Form::globs}})) {
        Check& preview = settings.preview.emplace(read_command(file["preview"], "preview"));
        preview.name = "preview";
        preview.serve = file["preview"]["serve"].value_or("");
    }
}

void read_checks(const toml::table& file, PolicySettings& settings) {
    check_section(file, "red", {{"revert", Form::flag}, {"brake", Form::flag}});
    settings.on_red = {file["red"]["revert"].value_or(false), file["red"]["brake"].value_or(false)};
    check_section(file, "gate", {{"runs", Form::count}});
    settings.gate_runs_max = file["gate"]["runs"].value_or(std::size_t{0});
    check_section(file, "check",
                  {{"name", Form::text, true},
                   {"run", Form::text},
                   {"run_affected", Form::text},
                   {"serve", Form::text},
                   {"p95_ms", Form::count},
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
        read_kind_of_check(*table.as_table(), check);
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

void read_work(const toml::table& file, PolicySettings& settings) {
    check_section(
        file, "work",
        {{"setup", Form::text}, {"setup_files", Form::globs}, {"timeout", Form::seconds}, {"env", Form::table}});
    const Check command = read_command(file["work"], "work");
    const bool is_longest = command.timeout_seconds == 0 || command.timeout_seconds > work_seconds_max;
    settings.work = {command.setup, command.setup_files,
                     std::chrono::seconds(is_longest ? work_seconds_max : command.timeout_seconds)};
    static const toml::table none;
    for (const auto& [name, value] : file["work"]["env"] ? *file["work"]["env"].as_table() : none) {
        if (!value.is_string() || !is_variable_name(name.str())) {
            mistake(name.source(), R"("work.env" has lines such as NAME = "text")");
        }
        settings.work.variables.emplace_back(name.str(), value.value_or(""));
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
                {"gate", Form::table},
                {"preview", Form::table},
                {"red", Form::table},
                {"work", Form::table},
                {"branches", Form::table},
                {"tags", Form::table}});
    if (const toml::table* lanes = file["lanes"].as_table()) {
        read_lanes(*lanes, settings);
    }
    read_merge(file, settings);
    read_reads(file, settings);
    read_generators(file, settings);
    read_work(file, settings);
    read_rules(file, settings);
    read_leases(file, settings.leases);
    read_review(file, settings);
    read_checks(file, settings);
    read_preview(file, settings);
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
