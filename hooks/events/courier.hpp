#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "hooks/events/networks.hpp"

namespace ft {

struct Post {
    std::string url;
    std::vector<std::string> headers;
    std::string body;
};

struct PostResult {
    std::string name;
    long status = 0;      ///< 0 if there was no answer.
    std::string failure;  ///< Empty on success. It quotes neither the URL nor the answer.
    std::chrono::seconds retry_after{0};
};

/// Has many POSTs under way at once, on the one thread that calls `start` and `wait`.
class Courier {
public:
    explicit Courier(Networks networks);
    ~Courier();

    /// Refuses a URL that could never be posted to. It looks up no name. Safe to call from any thread.
    [[nodiscard]] Result<void> check(const std::string& url) const;

    /// `name` comes back in its result.
    void start(std::string name, Post post);
    /// Returns once a POST has ended, `wake` is called, or `patience` is up; and at times sooner.
    [[nodiscard]] std::vector<PostResult> wait(std::chrono::milliseconds patience);
    /// Safe to call from any thread.
    void wake();

private:
    struct Transfer;

    Networks networks_;
    std::unique_ptr<void, void (*)(void*)> multi_;
    std::map<void*, std::unique_ptr<Transfer>> transfers_;
};

}  // namespace ft
