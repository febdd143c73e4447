#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ft/review.hpp"
#include "lanes/merge/glob.hpp"
#include "notes/git/tree.hpp"

namespace ft {

/// A `CODEOWNERS` file, read as GitHub reads it, except that a faulty line is not passed over.
class CodeOwners {
public:
    CodeOwners() = default;
    explicit CodeOwners(std::string_view text);

    /// What `tree` has at the first of `code_owners_paths` at which it has anything.
    [[nodiscard]] static Entry find(Trees& trees, const Oid& tree);
    [[nodiscard]] static CodeOwners read(const Objects& objects, const Entry& file);

    /// None if `path` has no owners. The deciders are empty if only a faulty line may be meant for it.
    [[nodiscard]] std::optional<Concern> concern_about(const Path& path) const;

private:
    struct Line {
        Glob glob;
        bool is_shallow = false;  ///< It ends in `/*`, which takes in no subdirectory.
        std::vector<std::string> owners;
        std::size_t number = 0;
        bool is_faulty = false;

        [[nodiscard]] bool covers(const Path& path) const {
            return is_shallow ? glob.names(path.str()) : glob.covers(path.str());
        }
    };

    void add_line(std::string_view text, std::size_t number);

    std::vector<Line> lines_;
    std::vector<Line> unreadable_;  ///< Each with the widest pattern that it could have meant.
};

}  // namespace ft
