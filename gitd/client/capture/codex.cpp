#include "gitd/client/capture/codex.hpp"

#include <set>
#include <sstream>

#include <fmt/core.h>
#include <toml++/toml.h>

#include "gitd/client/capture/settings_file.hpp"
#include "hooks/agent/shell/tokens.hpp"
#include "hooks/screen/policy_file.hpp"
#include "notes/git/hash.hpp"
#include "notes/json.hpp"

namespace ft::client {
namespace {

const agent::Tool& codex_tool() {
    return *std::ranges::find(agent::tools, "codex", &agent::Tool::name);
}

/// Codex hashes the compact JSON of the hook with its defaults filled in, and its keys in order.
std::string hash_of(const agent::InstalledHook& hook) {
    const nlohmann::json handler{
        {"type", "command"}, {"command", hook.command}, {"timeout", hook.timeout_seconds}, {"async", false}};
    const nlohmann::json identity{
        {"event_name", "post_tool_use"}, {"matcher", hook.matcher}, {"hooks", nlohmann::json::array({handler})}};
    return "sha256:" + to_hex(sha256(identity.dump()));
}

std::string key_of(const fs::path& source, const agent::InstalledHook& hook) {
    return fmt::format("{}:post_tool_use:{}:{}", source.string(), hook.group, hook.position);
}

std::optional<toml::table> parsed_settings(std::string_view text) {
    try {
        return toml::parse(text);
    } catch (const toml::parse_error&) {
        return std::nullopt;
    }
}

std::string trusted_hash(std::string_view settings, const std::string& key) {
    const toml::table table = parsed_settings(settings).value_or(toml::table{});
    return table["hooks"]["state"][key]["trusted_hash"].value_or("");
}

fs::path codex_settings_file() {
    return codex_home() / "config.toml";
}

}  // namespace

fs::path codex_home() {
    const fs::path given = environment_value("CODEX_HOME");
    return given.empty() ? fs::path(environment_value("HOME")) / ".codex" : fs::weakly_canonical(fs::absolute(given));
}

bool is_trusted_by_codex(const fs::path& hooks_file) {
    const auto hook = agent::find_hook(codex_tool(), read_file(hooks_file).value_or(""));
    return hook &&
           trusted_hash(read_file(codex_settings_file()).value_or(""), key_of(hooks_file, *hook)) == hash_of(*hook);
}

Result<void> have_codex_trust(const fs::path& hooks_file) {
    const auto hook = agent::find_hook(codex_tool(), read_file(hooks_file).value_or(""));
    if (!hook || is_trusted_by_codex(hooks_file)) {
        return {};
    }
    const std::string key = key_of(hooks_file, *hook);
    std::string text = read_file(codex_settings_file()).value_or("");
    const std::string older = trusted_hash(text, key);
    if (const std::size_t at = text.find(older, text.find(key)); !older.empty() && at != std::string::npos) {
        text.replace(at, older.size(), hash_of(*hook));
    } else {
        text += fmt::format("{0}[hooks.state.{1}]{0}trusted_hash = \"{2}\"{0}", text.contains("\r\n") ? "\r\n" : "\n",
                            toml_text(key), hash_of(*hook));
    }
    if (trusted_hash(text, key) != hash_of(*hook)) {
        return fail(ErrorKind::invalid, fmt::format("{} cannot be read or added to", codex_settings_file().string()),
                    "trust the hook with /hooks in Codex");
    }
    rewrite_settings(codex_settings_file(), text);
    return {};
}

std::string codex_hook_option(const std::string& command) {
    const agent::InstalledHook hook{.matcher = std::string(codex_tool().matcher),
                                    .command = command,
                                    .timeout_seconds = agent::hook_timeout_seconds};
    return fmt::format(R"(hooks={{PostToolUse=[{{matcher={},hooks=[{{type="command",command={},timeout={}}}]}}],)"
                       "state={{{}={{trusted_hash={}}}}}}}",
                       toml_text(hook.matcher), toml_text(command), hook.timeout_seconds,
                       toml_text(key_of("/<session-flags>/config.toml", hook)), toml_text(hash_of(hook)));
}

std::string codex_model_settings() {
    const auto all = parsed_settings(read_file(codex_settings_file()).value_or("")).value_or(toml::table{});
    toml::table kept;
    for (const auto& [key, value] : all) {
        if (key == "model" || key == "openai_base_url" || key.str().starts_with("model_provider") ||
            key.str().starts_with("model_reasoning")) {
            kept.insert(key, value);
        }
    }
    std::ostringstream written;
    written << kept << '\n';
    return written.str();
}

std::string codex_start_command(const Clone& clone) {
    std::string command = "codex --sandbox workspace-write --config sandbox_workspace_write.network_access=true";
    for (const fs::path& directory : std::set{clone.own_directory().parent_path(), clone.git_directory()}) {
        command += " --add-dir " + agent::shell::quote(directory.string());
    }
    return command;
}

}  // namespace ft::client
