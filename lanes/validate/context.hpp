#pragma once

#include <functional>
#include <string>

#include "ft/journal.hpp"
#include "ft/limits.hpp"
#include "ft/screen.hpp"
#include "ft/signer.hpp"
#include "lanes/references/words/word_index.hpp"
#include "lanes/syntax/syntax_cache.hpp"
#include "lanes/validate/change_summaries.hpp"

namespace ft {

/// All that landing in one repository takes from outside. Each part outlives whatever is given this.
struct Context {
    std::string repository;
    std::string trunk;  ///< The short name of the repository's trunk.
    const Objects* objects;
    const State* state;
    Journal* journal;
    const Screen* screen;
    const Signers* signers;
    const Clock* clock;
    const Limits* limits;
    const Refs* refs;
    bool has_release = false;  ///< The host runs a command for each certified commit.
    /// Tells the operator of a failure that the writer has outlived.
    std::function<void(std::string_view cause)> log_fault = [](std::string_view /*cause*/) {};
    const SyntaxCache* syntax = &SyntaxCache::in_process();
    /// How many runs can be made at once, by the server and its runners.
    std::function<std::size_t()> runners = [] { return std::size_t{1}; };
    /// The words that trunk's landings have changed. Copies of this context share it.
    std::shared_ptr<references::WordIndex> words = std::make_shared<references::WordIndex>();
    std::shared_ptr<ChangeSummaries> summaries = std::make_shared<ChangeSummaries>();

    [[nodiscard]] std::string trunk_ref() const { return ref_of_branch(trunk); }
    /// The name by which users know `branch`, which is empty for trunk.
    [[nodiscard]] const std::string& name_of(const std::string& branch) const {
        return branch.empty() ? trunk : branch;
    }
    [[nodiscard]] std::string ref_of(const std::string& branch) const { return ref_of_branch(name_of(branch)); }

    /// A copy for a protected branch, whose landings change other words than trunk's.
    [[nodiscard]] Context for_branch() const {
        Context own = *this;
        own.words = std::make_shared<references::WordIndex>();
        own.has_release = false;
        return own;
    }
};

}  // namespace ft
