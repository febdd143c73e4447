// GitHub's REST API, and Gitea's, which follows it but for the differences that its class shows.

#include <set>

#include <fmt/format.h>

#include "gitd/forge/rest_api.hpp"
#include "hooks/http_client/percent.hpp"

namespace ft {
namespace {

using Json = RestApi::Json;

/// An open pull request has a `merge_commit_sha` too, of a trial merge.
HostedPull pull_in(const Json& pull) {
    using enum HostedPull::State;
    const bool is_merged = pull.value("merged", Json()) == true || !text_at(pull, "/merged_at").empty();
    return {pull.at("number"), text_at(pull, "/html_url"),
            is_merged                    ? merged
            : pull.at("state") == "open" ? open
                                         : closed,
            is_merged ? Oid::from_hex(text_at(pull, "/merge_commit_sha")).value_or(Oid{}) : Oid{}};
}

CommitStatus::State state_named(const std::string& name) {
    static const std::set<std::string> failures{"failure", "error", "timed_out", "action_required", "startup_failure"};
    return name == "success"         ? CommitStatus::State::passed
           : failures.contains(name) ? CommitStatus::State::failed
                                     : CommitStatus::State::pending;
}

class GitHubLike : public Forge {
public:
    explicit GitHubLike(std::unique_ptr<RestApi> api) : api_(std::move(api)) {}

    HostedPull open_pull(const NewPull& pull) override {
        return pull_in(
            api_->send("POST", "/pulls",
                       {{"head", pull.branch}, {"base", pull.base}, {"title", pull.title}, {"body", pull.body}}));
    }

    HostedPull pull(std::uint64_t number) override { return pull_in(api_->get(fmt::format("/pulls/{}", number))); }

    void close_pull(std::uint64_t number) override {
        api_->send("PATCH", fmt::format("/pulls/{}", number), {{"state", "closed"}});
    }

    std::vector<CommitStatus> statuses(const Oid& commit) override {
        std::vector<CommitStatus> all;
        for (const Json& status : newest_first(api_->list(fmt::format("/commits/{}/statuses", commit.hex())))) {
            // Gitea calls the state `status`.
            all.push_back({text_at(status, "/context"),
                           state_named(text_at(status, status.contains("state") ? "/state" : "/status")),
                           text_at(status, "/creator/login"), text_at(status, "/description"),
                           text_at(status, "/target_url")});
        }
        return all;
    }

    std::vector<ChangeRequest> change_requests(std::uint64_t number) override {
        std::vector<ChangeRequest> requests;
        std::set<std::string> decided;
        for (const Json& review : newest_first(api_->list(fmt::format("/pulls/{}/reviews", number)))) {
            const std::string reviewer = text_at(review, "/user/login");
            const std::string state = text_at(review, "/state");
            const bool asks = state == "CHANGES_REQUESTED" || state == "REQUEST_CHANGES";
            // A later review that only comments leaves the reviewer's verdict as it was.
            if ((asks || state == "APPROVED" || state == "DISMISSED") && decided.insert(reviewer).second && asks &&
                counts(review)) {
                requests.push_back({review.at("id").dump(), reviewer, text_of(number, review)});
            }
        }
        return requests;
    }

protected:
    [[nodiscard]] RestApi& api() const { return *api_; }

private:
    /// Anyone can review a public repository, and a review's text becomes an agent's task.
    [[nodiscard]] virtual bool counts(const Json& review) = 0;
    [[nodiscard]] virtual std::string quote_comments(std::uint64_t number, const Json& review_id) = 0;

    std::string text_of(std::uint64_t number, const Json& review) {
        return text_at(review, "/body") + quote_comments(number, review.at("id"));
    }

    std::unique_ptr<RestApi> api_;
};

class GitHub final : public GitHubLike {
public:
    GitHub(std::unique_ptr<RestApi> api, std::string owner) : GitHubLike(std::move(api)), owner_(std::move(owner)) {}

    std::optional<HostedPull> find_pull(const std::string& branch) override {
        const Json pulls = api().list("/pulls?state=all&head=" + percent_encoded(owner_ + ':' + branch), nullptr, 1);
        return pulls.empty() ? std::nullopt : std::optional(pull_in(pulls.front()));
    }

    /// GitHub Actions reports check runs, and no statuses. Not every kind of token may see those.
    std::vector<CommitStatus> statuses(const Oid& commit) override {
        std::vector<CommitStatus> all = GitHubLike::statuses(commit);
        try {
            for (const Json& run :
                 newest_first(api().list(fmt::format("/commits/{}/check-runs", commit.hex()), "check_runs"))) {
                all.push_back({text_at(run, "/name"), state_named(text_at(run, "/conclusion")),
                               text_at(run, "/app/slug"),
                               text_at(run, "/output/title") + '\n' + text_at(run, "/output/summary"),
                               text_at(run, "/html_url")});
            }
        } catch (const HostTrouble& trouble) {
            if (trouble.error.kind != ErrorKind::forbidden) {
                throw;
            }
        }
        return all;
    }

private:
    bool counts(const Json& review) override {
        const std::string login = percent_encoded(text_at(review, "/user/login"));
        const std::string permission =
            text_at(api().get_if_shown("/collaborators/" + login + "/permission"), "/permission");
        const std::string association = text_at(review, "/author_association");
        return permission.empty() ? association == "OWNER" || association == "MEMBER" || association == "COLLABORATOR"
                                  : permission == "admin" || permission == "write";
    }

    /// Only the list for the whole pull request gives lines of the file.
    std::string quote_comments(std::uint64_t number, const Json& review_id) override {
        std::string text;
        for (const Json& comment : api().list(fmt::format("/pulls/{}/comments", number))) {
            if (comment.value("pull_request_review_id", Json()) == review_id) {
                // An outdated comment has only its original line.
                const char* line = comment.value("line", Json()).is_null() ? "original_line" : "line";
                text +=
                    quote_comment(text_at(comment, "/path"), comment.value(line, Json()), text_at(comment, "/body"));
            }
        }
        return text;
    }

    std::string owner_;
};

class Gitea final : public GitHubLike {
public:
    using GitHubLike::GitHubLike;

    /// Gitea does not filter by head, and lists the newest first.
    std::optional<HostedPull> find_pull(const std::string& branch) override {
        for (const Json& pull : api().list("/pulls?state=all", nullptr, 2)) {
            const Json& head = pull.at("head");
            if (head.value("label", "") == branch &&
                head.value("repo_id", Json()) == pull.at("base").value("repo_id", Json())) {
                return pull_in(pull);
            }
        }
        return std::nullopt;
    }

private:
    bool counts(const Json& review) override {
        return review.value("official", false) && !review.value("dismissed", false);
    }

    std::string quote_comments(std::uint64_t number, const Json& review_id) override {
        std::string text;
        for (const Json& comment : api().list(fmt::format("/pulls/{}/reviews/{}/comments", number, review_id.dump()))) {
            text +=
                quote_comment(text_at(comment, "/path"), comment.value("position", Json()), text_at(comment, "/body"));
        }
        return text;
    }
};

}  // namespace

std::unique_ptr<Forge> github_forge(std::unique_ptr<RestApi> api, std::string owner) {
    return std::make_unique<GitHub>(std::move(api), std::move(owner));
}

std::unique_ptr<Forge> gitea_forge(std::unique_ptr<RestApi> api) {
    return std::make_unique<Gitea>(std::move(api));
}

}  // namespace ft
