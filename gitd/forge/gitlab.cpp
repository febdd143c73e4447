// GitLab's REST API, in which a pull request is a merge request.

#include <fmt/format.h>

#include "gitd/forge/rest_api.hpp"
#include "hooks/http_client/percent.hpp"

namespace ft {
namespace {

using Json = RestApi::Json;

constexpr int developer_access_level = 30;

HostedPull merge_request_in(const Json& request) {
    using enum HostedPull::State;
    // A request is `locked` while it is being merged.
    HostedPull pull{request.at("iid"), text_at(request, "/web_url"),
                    request.at("state") == "merged"   ? merged
                    : request.at("state") == "closed" ? closed
                                                      : open};
    // A fast-forward makes no merge commit.
    for (const char* field : {"/merge_commit_sha", "/squash_commit_sha", "/sha"}) {
        if (pull.state == merged && !pull.merged_as) {
            pull.merged_as = Oid::from_hex(text_at(request, field)).value_or(Oid{});
        }
    }
    return pull;
}

class GitLab final : public Forge {
public:
    explicit GitLab(std::unique_ptr<RestApi> api) : api_(std::move(api)) {}

    std::optional<HostedPull> find_pull(const std::string& branch) override {
        for (const Json& request :
             api_->list("/merge_requests?state=all&source_branch=" + percent_encoded(branch), nullptr, 1)) {
            if (request.at("source_project_id") == request.at("target_project_id")) {
                return merge_request_in(request);
            }
        }
        return std::nullopt;
    }

    HostedPull open_pull(const NewPull& pull) override {
        return merge_request_in(api_->send("POST", "/merge_requests",
                                           {{"source_branch", pull.branch},
                                            {"target_branch", pull.base},
                                            {"title", pull.title},
                                            {"description", pull.body}}));
    }

    HostedPull pull(std::uint64_t number) override { return merge_request_in(api_->get(path_of(number))); }

    void close_pull(std::uint64_t number) override { api_->send("PUT", path_of(number), {{"state_event", "close"}}); }

    std::vector<CommitStatus> statuses(const Oid& commit) override {
        using enum CommitStatus::State;
        std::vector<CommitStatus> all;
        for (const Json& status :
             newest_first(api_->list(fmt::format("/repository/commits/{}/statuses", commit.hex())))) {
            const std::string state = text_at(status, "/status");
            all.push_back({text_at(status, "/name"),
                           state == "success"  ? passed
                           : state == "failed" ? failed
                                               : pending,
                           text_at(status, "/author/username"), text_at(status, "/description"),
                           text_at(status, "/target_url"), status.value("allow_failure", Json()) == true});
        }
        return all;
    }

    /// A review has no text of its own here, so it is that of the reviewer's comments.
    std::vector<ChangeRequest> change_requests(std::uint64_t number) override {
        std::vector<ChangeRequest> requests;
        for (const Json& reviewer : api_->list(path_of(number) + "/reviewers")) {
            if (text_at(reviewer, "/state") != "requested_changes" || !may_write(reviewer.at("user"))) {
                continue;
            }
            ChangeRequest& request =
                requests.emplace_back(reviewer.at("user").at("id").dump(), text_at(reviewer, "/user/username"));
            for (const Json& note : api_->list(path_of(number) + "/notes?sort=asc")) {
                if (text_at(note, "/author/username") == request.reviewer && note.value("system", Json()) != true) {
                    const Json::json_pointer line("/position/new_line");
                    request.text += quote_comment(text_at(note, "/position/new_path"),
                                                  note.contains(line) ? note[line] : Json(), text_at(note, "/body"));
                }
            }
        }
        return requests;
    }

private:
    static std::string path_of(std::uint64_t number) { return fmt::format("/merge_requests/{}", number); }

    bool may_write(const Json& user) {
        const Json member = api_->get_if_shown("/members/all/" + user.at("id").dump());
        return member.is_object() && member.value("access_level", 0) >= developer_access_level;
    }

    std::unique_ptr<RestApi> api_;
};

}  // namespace

std::unique_ptr<Forge> gitlab_forge(std::unique_ptr<RestApi> api) {
    return std::make_unique<GitLab>(std::move(api));
}

}  // namespace ft
