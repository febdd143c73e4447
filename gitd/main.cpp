#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <fmt/core.h>

#include "gitd/serve.hpp"
#include "gitd/store/data_directory.hpp"

int main(int argc, char** argv) {
    using namespace ft;
    CLI::App app("FastTrunk's git server", "gitd");
    app.set_version_flag("--version", "gitd " FT_VERSION);
    app.require_subcommand(1);
    std::string data = default_data_directory().string();
    std::string http = "127.0.0.1:8417";
    std::string ssh = "127.0.0.1:8422";
    std::vector<std::string> limits;
    CLI::App* command = app.add_subcommand("serve", "Run the server");
    command->add_option("--data", data);
    command->add_option("--http", http);
    command->add_option("--ssh", ssh);
    command->add_option("--limit", limits);
    CLI11_PARSE(app, argc, argv);
    try {
        ServerConfig config{data, Address::parse(http).value(), Address::parse(ssh).value()};
        Result<void> result;
        for (const std::string& limit : limits) {
            result = result ? set_limit(config.limits, cut(limit, '=').first, cut(limit, '=').second) : result;
        }
        result = result ? serve(config) : result;
        if (!result) {
            fmt::print(stderr, "gitd: {}\nhint: {}\n", result.error().message, result.error().hint);
        }
        return result ? 0 : 1;
    } catch (const std::exception& failure) {
        fmt::print(stderr, "gitd: {}\n", failure.what());
        return 1;
    }
}
