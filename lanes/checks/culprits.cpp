#include "lanes/checks/culprits.hpp"

#include <set>

#include "lanes/checks/runs.hpp"
#include "lanes/ledger/history.hpp"
#include "lanes/references/imports.hpp"
#include "lanes/validate/base.hpp"
#include "notes/git/commit.hpp"

namespace ft {
namespace {

// The writer reads a note for each landing, and landings wait meanwhile.
constexpr std::uint64_t weighed_landings_max = 1'000;
constexpr std::size_t culprits_max = 20;
constexpr std::size_t parsed_files_max = 100;

struct Suspect {
    Oid commit;
    NotedProposal landing;
    int weight = 0;
};

/// The files that a failure names, by any ending of their paths, since a log may give them from anywhere.
class Mentions {
public:
    explicit Mentions(const RunResult& result) {
        add(result.log_end);
        std::ranges::for_each(result.failing, [this](const std::string& test) { add(test); });
    }

    [[nodiscard]] bool has(const Path& path) const {
        return endings_.contains(path.str()) || bare_names_.contains(path.name());
    }

    [[nodiscard]] std::vector<Path> files_in(const Oid& tree, Trees& trees) const {
        std::vector<Path> files;
        for (const std::string& ending : endings_) {
            if (const auto path = Path::parse(ending); path && trees.find(tree, *path).is_file()) {
                files.push_back(*path);
            }
        }
        return files;
    }

private:
    void add(std::string text) {
        std::ranges::replace_if(
            text, [](char letter) { return std::string_view("\t\r\n:,;'\"`()[]<>=").contains(letter); }, ' ');
        for (std::string_view word : split(text, ' ')) {
            if (!word.contains('/') && word.contains('.')) {
                bare_names_.emplace(word);
            }
            for (; !word.empty(); word = cut(word, '/').second) {
                endings_.emplace(word);
            }
        }
    }

    std::set<std::string, std::less<>> endings_;
    std::set<std::string, std::less<>> bare_names_;
};

/// The landings in a range that wrote anything on which `check` depends, newest first.
std::vector<Suspect> suspects_in(const Check& check, std::uint64_t good, std::uint64_t bad, const Ledger& ledger,
                                 const Objects& objects) {
    std::vector<Suspect> suspects;
    Trees trees(objects);
    for (std::uint64_t height = bad; height > good && bad - height < weighed_landings_max; --height) {
        const Oid commit = ledger.commit_at(height);
        NotedProposal landing = account_of(commit, ledger, trees);
        std::vector<Change> changes;
        std::ranges::transform(landing.write_set, std::back_inserter(changes),
                               [](const NotedWrite& write) { return Change{write.path}; });
        if (touches(check, changes)) {
            suspects.push_back({commit, std::move(landing)});
        }
    }
    return suspects;
}

/// What the files that `failure` names import, at trunk's `height`.
std::set<Path> imported_by_named_files(const Run& failure, std::uint64_t height, Cycle& cycle) {
    Trees trees(cycle.objects());
    const Oid tree = read_commit(cycle.objects(), cycle.ledger().commit_at(height)).tree;
    return references::files_needed(Mentions(failure.result).files_in(tree, trees), parsed_files_max, tree, trees,
                                    *cycle.context().syntax);
}

/// Sorts the likeliest first. A landing weighs most for writing a file that the failure names, less for writing what
/// is relied on or what such a landing read, and least for reading a named file.
void weigh(std::vector<Suspect>& suspects, const RunResult& failure, std::set<Path> relied_on) {
    const Mentions mentions(failure);
    const auto writes_named = [&](const NotedWrite& write) { return mentions.has(write.path); };
    const auto reads_named = [&](const NotedRead& noted) { return mentions.has(noted.read.path()); };
    const auto writes_relied_on = [&](const NotedWrite& write) { return relied_on.contains(write.path); };
    for (Suspect& suspect : suspects) {
        const NotedProposal& landing = suspect.landing;
        if (std::ranges::any_of(landing.write_set, writes_named)) {
            suspect.weight += 4;
            std::ranges::for_each(landing.read_set,
                                  [&](const NotedRead& noted) { relied_on.insert(noted.read.path()); });
        }
        suspect.weight += std::ranges::any_of(landing.read_set, reads_named) ? 1 : 0;
    }
    for (Suspect& suspect : suspects) {
        suspect.weight += std::ranges::any_of(suspect.landing.write_set, writes_relied_on) ? 2 : 0;
    }
    std::ranges::stable_sort(suspects, std::greater{}, &Suspect::weight);
}

std::vector<Oid> heaviest(const std::vector<Suspect>& suspects, int weight_min) {
    std::vector<Oid> commits;
    for (const Suspect& suspect : suspects) {
        if (suspect.weight >= weight_min && commits.size() < culprits_max) {
            commits.push_back(suspect.commit);
        }
    }
    return commits;
}

}  // namespace

std::vector<Oid> likely_culprits(const Run& failure, std::uint64_t good, std::uint64_t bad, Cycle& cycle) {
    std::vector<Suspect> suspects = suspects_in(failure.check, good, bad, cycle.ledger(), cycle.objects());
    weigh(suspects, failure.result, imported_by_named_files(failure, bad, cycle));
    // With no clue, it may be any of them.
    return heaviest(suspects, !suspects.empty() && suspects.front().weight > 0 ? 1 : 0);
}

std::vector<Oid> with_unseen_culprits(const Oid& first_bad, const NotedProposal& landing, const Run& failure,
                                      const Ledger& ledger, const Objects& objects) {
    std::vector<Suspect> unseen = suspects_in(failure.check, trunk_within(landing.base, ledger),
                                              ledger.height_of(first_bad).value() - 1, ledger, objects);
    std::erase_if(unseen,
                  [&](const Suspect& suspect) { return !landing.id.empty() && suspect.landing.id == landing.id; });
    std::set<Path> relied_on;
    std::ranges::for_each(landing.read_set, [&](const NotedRead& noted) { relied_on.insert(noted.read.path()); });
    std::ranges::for_each(landing.merged, [&](const NotedMerge& merge) { relied_on.insert(merge.path); });
    weigh(unseen, failure.result, std::move(relied_on));
    std::vector<Oid> culprits = heaviest(unseen, 1);
    culprits.insert(culprits.begin(), first_bad);
    return culprits;
}

}  // namespace ft
