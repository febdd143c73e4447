#include "lanes/work/similar_intents.hpp"

#include <map>
#include <span>

#include "lanes/work/intent_spec.hpp"
#include "lanes/work/path_index.hpp"
#include "notes/text/encoding.hpp"

namespace ft {
namespace {

// In a shorter title, one more word makes it other work.
constexpr std::size_t words_before_a_gain_min = 3;
// Many intents may share a title and differ in their paths. Those with the same first path have a key of their own.
constexpr std::size_t candidates_per_key_max = 32;

constexpr auto fillers = std::to_array<std::string_view>(
    {"a", "an", "the", "of", "in", "on", "for", "at", "and", "is", "that", "its", "please"});
/// A title that gains one of these words names other work, or the opposite.
constexpr auto telling_words =
    std::to_array<std::string_view>({"no", "not", "never", "without", "don", "dont", "stop", "undo", "revert", "remove",
                                     "disable", "off", "out", "up", "down", "only", "test", "tests", "docs"});
constexpr auto prepositions = std::to_array<std::string_view>({"to", "into", "from", "with", "before", "after"});

bool is_among(std::string_view word, std::span<const std::string_view> words) {
    return std::ranges::find(words, word) != words.end();
}

bool is_digit(char letter) {
    return letter >= '0' && letter <= '9';
}

/// A version such as 1.2 is one word, and so are C++ and get_user.
std::vector<std::string> words_in(const std::string& text) {
    std::vector<std::string> words(1);
    for (std::size_t at = 0; at < text.size(); ++at) {
        const char letter = text[at];
        if ((letter >= 'a' && letter <= 'z') || is_digit(letter) || letter == '+' || letter == '#' || letter == '_' ||
            static_cast<unsigned char>(letter) >= 0x80 || (letter == '.' && is_digit(text[at + 1]))) {
            words.back() += letter;
        } else if (!words.back().empty()) {
            words.emplace_back();
        }
    }
    words.resize(words.size() - (words.back().empty() ? 1 : 0));
    return words;
}

/// Brings "cache", "caches", "cached" and "caching" to one form, as it does "log" and "logging".
std::string stem_of(std::string word) {
    constexpr std::size_t stem_bytes_min = 3;
    if (std::ranges::any_of(word, is_digit)) {
        return word;
    }
    for (const std::string_view ending : {"s", "ing", "ed", "er", "e", "i", "y"}) {
        if (word.size() >= stem_bytes_min + ending.size() && word.ends_with(ending) && !word.ends_with("ss")) {
            word.resize(word.size() - ending.size());
        }
    }
    if (word.size() > stem_bytes_min && word.back() == word[word.size() - 2]) {
        word.pop_back();
    }
    return word;
}

struct Title {
    explicit Title(const std::string& text) {
        std::string preposition;
        for (const std::string& word : words_in(fold_case(text))) {
            if (is_among(word, prepositions)) {
                preposition = word == "into" ? "to" : word;
                if (word == "before" || word == "after") {
                    words[word] = true;
                }
            } else if (!is_among(word, fillers)) {
                words[stem_of(word)] |=
                    word.size() == 1 || std::ranges::any_of(word, is_digit) || is_among(word, telling_words);
                pointed_at.emplace(std::exchange(preposition, {}), stem_of(word));
            }
        }
        pointed_at.erase("");
        if (words.empty()) {
            words[text] = true;
        }
    }

    /// The same for the same words in any order.
    [[nodiscard]] std::size_t key() const {
        std::size_t sum = 0;
        for (const auto& word : words) {
            sum += std::hash<std::string>{}(word.first);
        }
        return sum;
    }

    /// The keys of the titles that this is with one word gained.
    [[nodiscard]] std::vector<std::size_t> shorter_keys() const {
        std::vector<std::size_t> keys;
        const std::size_t whole = key();
        for (const auto& [word, is_telling] : words) {
            if (!is_telling && words.size() > words_before_a_gain_min) {
                keys.push_back(whole - std::hash<std::string>{}(word));
            }
        }
        return keys;
    }

    [[nodiscard]] bool extends(const Title& other) const {
        const std::vector<std::size_t> shorter = shorter_keys();
        return std::ranges::find(shorter, other.key()) != shorter.end();
    }

    /// Each stem, and whether its presence alone changes the meaning.
    std::map<std::string, bool> words;
    /// What follows each of `prepositions`, which tells "move a to b" from "move b to a".
    std::map<std::string, std::string> pointed_at;
};

std::size_t key_with_path(const Title& title, const IntentSpec& spec) {
    return title.key() ^
           std::hash<std::string>{}(spec.paths.empty() || spec.shares_paths ? "/" : '/' + paths_of(spec).front().str());
}

/// A shortened title is filed under the complement of its key, so that two which each lose a word do not meet.
std::vector<std::size_t> filed_under(const IntentSpec& spec) {
    const Title title(spec.title);
    std::vector<std::size_t> keys{title.key(), key_with_path(title, spec)};
    for (const std::size_t key : title.shorter_keys()) {
        keys.push_back(~key);
    }
    return keys;
}

}  // namespace

bool alike(const IntentSpec& left, const IntentSpec& right) {
    const Title one(left.title);
    const Title other(right.title);
    const bool same_direction = std::ranges::all_of(one.pointed_at, [&](const auto& pointed) {
        const auto found = other.pointed_at.find(pointed.first);
        return found == other.pointed_at.end() || found->second == pointed.second;
    });
    const std::vector<Path> own = paths_of(left);
    const std::vector<Path> theirs = paths_of(right);
    // One word more often names other work, so it takes the very same paths to outweigh it.
    const bool same_work = one.key() == other.key()
                               ? own.empty() || theirs.empty() || overlap(own, theirs)
                               : !own.empty() && own == theirs && (one.extends(other) || other.extends(one));
    return left.branch == right.branch && same_work && same_direction &&
           std::ranges::is_permutation(left.claims, right.claims);
}

bool say_much_the_same(const std::string& left, const std::string& right) {
    constexpr std::size_t shared_percent_min = 60;
    const Title one(left);
    const Title other(right);
    std::size_t shared = 0;
    for (const auto& [own, theirs] : {std::pair{&one, &other}, std::pair{&other, &one}}) {
        for (const auto& [word, is_telling] : own->words) {
            if (is_telling && !theirs->words.contains(word)) {
                return false;
            }
            shared += own == &one && theirs->words.contains(word) ? 1 : 0;
        }
    }
    return shared * 100 >= (one.words.size() + other.words.size() - shared) * shared_percent_min;
}

void SimilarIntents::add(const Intent& intent) {
    for (const std::size_t key : filed_under(intent.spec)) {
        by_key_.emplace(key, intent.id);
    }
}

void SimilarIntents::remove(const Intent& intent) {
    for (const std::size_t key : filed_under(intent.spec)) {
        by_key_.erase({key, intent.id});
    }
}

std::set<IntentId> SimilarIntents::candidates(const IntentSpec& spec) const {
    const Title title(spec.title);
    std::vector<std::size_t> keys = title.shorter_keys();
    keys.insert(keys.end(), {title.key(), ~title.key(), key_with_path(title, spec)});
    std::set<IntentId> found;
    for (const std::size_t key : keys) {
        auto entry = by_key_.lower_bound({key, IntentId::none});
        for (std::size_t left = candidates_per_key_max; left > 0 && entry != by_key_.end() && entry->first == key;
             --left) {
            found.insert((entry++)->second);
        }
    }
    return found;
}

}  // namespace ft
