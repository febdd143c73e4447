#include "gitd/demo/demo_script.hpp"

#include <fmt/core.h>

namespace ft::cli {
namespace {

constexpr std::size_t breaking_round = 12;
constexpr std::size_t mending_round = 27;
constexpr std::size_t rounds_between_races = 7;
constexpr const char* breaking_line = "export const discount = unfinished()\n";

constexpr const char* demo_policy = R"([review]
protect = ["infra/**", "/test.sh"]
danger = true

[[rule]]
id = "no-console"
paths = ["src/**"]
forbid = 'console\.log'
hint = "Use the logger."

[[check]]
name = "unit"
run = "sh test.sh"

[preview]
serve = "perl serve.pl"
)";

// Every Debian has this much of Perl.
constexpr const char* demo_app = R"(use IO::Socket::INET;
my $server = IO::Socket::INET->new(LocalAddr => "127.0.0.1:$ENV{PORT}", Listen => 16) or die $!;
my $page = "The shop\n\n" . `cat web/strings.txt infra/deploy.yml src/rate.ts`;
$SIG{PIPE} = "IGNORE";
while (my $client = $server->accept) {
    while (<$client>) { last if /^\r?$/ }
    print $client "HTTP/1.0 200 OK\r\nContent-Type: text/plain\r\n\r\n$page";
}
)";

constexpr std::string_view imports_end = " } from './rate'\n";

constexpr const char* demo_tests = R"(n=0
for file in src/*.ts src/*/*.ts; do
    n=$((n + 1))
    if grep -q unfinished "$file"; then echo "not ok $n - $file"; else echo "ok $n - $file"; fi
done
echo "1..$n"
)";

std::map<std::string, std::string> first_files() {
    return {
        {"README.md", "# Demo\n\nA made-up shop. The users named scripted-* follow a script, and are not models.\n"},
        {"CHANGES", "- Start the demo\n"},
        {".fasttrunk/policy.toml", demo_policy},
        {"test.sh", demo_tests},
        {"serve.pl", demo_app},
        {"src/index.ts", "import { perSecond" + std::string(imports_end)},
        {"counter.txt", "0\n"},
        {"docs/guide.md", "# Guide\n\n"},
        {"docs/faq.md", "# Questions\n\n"},
        {"infra/deploy.yml", "service: shop\nreplicas: 1\n"},
        {"src/rate.ts", "export const perSecond = 5\nexport const perDay = 9000\n"},
        {"src/api/cart.ts", "export const cartItemsMax = 50\n"},
        {"src/api/orders.ts", "export const ordersPerPage = 20\n"},
        {"src/api/search.ts", "export const resultsPerPage = 10\n"},
        {"web/checkout.css", ".checkout { display: grid }\n"},
        {"web/strings.txt", "welcome = Welcome to the shop\n"}};
}

}  // namespace

DemoScript::DemoScript(const std::string& url, const std::string& owner_token, const fs::path& clones, Pause pause)
    : pause_(std::move(pause)) {
    const AdminClient owner(LocalServer{url, owner_token});
    const auto add_user = [&](const std::string& name, const char* role) {
        return owner.call("POST", {"users"}, {{"name", name}, {"role", role}}).at("token").get<std::string>();
    };
    owner.call("POST", {"repos"}, {{"name", "demo"}});
    admin_token_ = add_user("you", "admin");
    agent_token_ = add_user("agent-1", "agent");
    planner_ = std::make_unique<DemoUser>(url, "scripted-planner", add_user("scripted-planner", "agent"), clones);
    for (const std::string name : {"scripted-1", "scripted-2", "scripted-3"}) {
        agents_.push_back(std::make_unique<DemoUser>(url, name, add_user(name, "agent"), clones));
    }
    const DemoUser importer(url, "owner", owner_token, clones);
    importer.commit(first_files(), "Start the demo");
    if (!importer.push("refs/heads/main")) {
        throw Fault("git could not push the demo's first commit");
    }
}

std::string DemoScript::declare(const Task& task, const std::vector<std::string>& after) const {
    const Json intent{
        {"title", task.title}, {"why", task.why}, {"paths", {task.path}}, {"after", after}, {"force", true}};
    return planner_->call("POST", {"intents"}, intent).at("id");
}

void DemoScript::write(const DemoUser& agent, const Task& task) {
    agent.catch_up();
    agent.commit({{task.path, agent.read(task.path) + task.line}}, task.title);
}

bool DemoScript::propose(const DemoUser& agent, const std::string& intent, std::vector<std::string> options) const {
    pause_();
    options.emplace_back("model=script");
    if (!intent.empty()) {
        options.push_back("intent=" + intent);
    }
    return agent.push("refs/for/main", options);
}

void DemoScript::carry_out(const DemoUser& agent, const Task& task, const std::string& intent) const {
    agent.call("POST", {"intents", intent, "take"}, Json::object());
    write(agent, task);
    propose(agent, intent, {"read=" + task.path, "read=README.md"});
}

void DemoScript::open() {
    const DemoUser& first = *agents_[0];
    const DemoUser& second = *agents_[1];
    const DemoUser& third = *agents_[2];
    const Task burst{"Allow bursts of 20 requests", "Checkout sends its calls all at once, and was being throttled.",
                     "src/rate.ts", "export const burst = 20\n"};
    Task guide{"Document the rate limit", "Integrators keep asking what the limit is.", "docs/guide.md",
               "Five requests a second are allowed, with no bursts.\n"};
    const Task replica{"Run in a second region", "One region is a single point of failure.", "infra/deploy.yml",
                       "regions: [east, west]\n"};
    const Task search{"Let search forgive typos", "One search in ten finds nothing.", "src/api/search.ts",
                      "export const typosAllowed = 1\n"};
    const std::string burst_id = declare(burst);
    const std::string guide_id = declare(guide);
    const std::string replica_id = declare(replica);
    const std::string search_id = declare(search);
    const std::string prices_id =
        declare({"Choose the price of express delivery", "The checkout needs a number.", "docs/prices.md"});
    const std::string failover_id =
        declare({"Fail over between regions", "A second region helps only if traffic can move.", "infra/dns.yml"},
                {replica_id});
    declare({"Announce express delivery", "Customers should hear of it.", "docs/news.md"},
            {prices_id, failover_id, search_id});

    second.call("POST", {"intents", guide_id, "take"}, Json::object());
    write(second, guide);
    carry_out(first, burst, burst_id);
    // It read the limit before that landing, so its sentence is now false and it is sent back.
    propose(second, guide_id, {"read=src/rate.ts"});
    guide.line = "Five requests a second are allowed, in bursts of up to 20.\n";
    write(second, guide);
    propose(second, guide_id, {"read=src/rate.ts"});
    carry_out(third, replica, replica_id);
    carry_out(first, search, search_id);
    import_on_one_line();
    second.call("POST", {"intents", prices_id, "take"}, Json::object());
    second.call("POST", {"intents", prices_id, "escalate"}, {{"reason", "A price is for a person to decide."}});
}

void DemoScript::import_on_one_line() const {
    for (const auto& [agent, name] : {std::pair(agents_[0].get(), "burst"), {agents_[1].get(), "perDay"}}) {
        agent->catch_up();
        std::string index = agent->read("src/index.ts");
        index.insert(std::min(index.find(imports_end), index.size()), fmt::format(", {}", name));
        agent->commit({{"src/index.ts", index}}, fmt::format("Import {}", name));
    }
    propose(*agents_[0], {});
    propose(*agents_[1], {});
}

std::string DemoScript::start_preview() const {
    return planner_->call("POST", {"previews"}, Json::object()).at("url");
}

void DemoScript::race_on_the_counter() const {
    const auto increment = [](const DemoUser& agent) {
        agent.catch_up();
        const std::uint64_t count = parse_number<std::uint64_t>(trim(agent.read("counter.txt"))).value_or(0) + 1;
        agent.commit({{"counter.txt", fmt::format("{}\n", count)}}, fmt::format("Count order {}", count));
    };
    increment(*agents_[0]);
    increment(*agents_[1]);
    propose(*agents_[0], {});
    if (!propose(*agents_[1], {})) {
        increment(*agents_[1]);
        propose(*agents_[1], {});
    }
}

void DemoScript::mend_trunk() const {
    const DemoUser& agent = *agents_[2];
    const Json repair = agent.call("GET", {"status"}).at("repair");
    agent.catch_up();
    std::string cart = agent.read("src/api/cart.ts");
    // The visitor may have reverted it.
    if (const auto at = cart.find(breaking_line); at != std::string::npos) {
        cart.replace(at, std::string_view(breaking_line).size(), "export const discount = 0.1\n");
        agent.commit({{"src/api/cart.ts", cart}}, "Finish the discount");
        propose(agent, repair.is_null() ? "" : repair.get<std::string>());
    }
}

void DemoScript::run_round(std::size_t round) {
    const std::vector<Task> chores{
        {fmt::format("Add order filter {}", round), "Support narrows orders down by hand.", "src/api/orders.ts",
         fmt::format("export const filter{0} = 'field-{0}'\n", round)},
        {fmt::format("Answer question {}", round), "It came up in support.", "docs/faq.md",
         fmt::format("- Question {}: see the guide.\n", round)},
        {fmt::format("Style checkout step {}", round), "The step looked unlike the others.", "web/checkout.css",
         fmt::format(".step-{} {{ padding: 1rem }}\n", round)},
        {fmt::format("Add message {}", round), "It was written into the page, where it cannot be translated.",
         "web/strings.txt", fmt::format("message-{} = Thank you\n", round)}};
    const Task discount{"Start on discounts", "The spring sale needs them.", "src/api/cart.ts", breaking_line};
    const Task& task = round == breaking_round ? discount : chores[round % chores.size()];
    pause_();
    if (round == mending_round) {
        mend_trunk();
    } else if (round % rounds_between_races == 3) {
        race_on_the_counter();
    } else {
        carry_out(*agents_[round % agents_.size()], task, declare(task));
    }
}

}  // namespace ft::cli
