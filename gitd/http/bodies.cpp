#include "gitd/http/bodies.hpp"

#include <array>

#include "gitd/wire/inflater.hpp"

namespace ft {
namespace {

class WholeBody final : public Input {
public:
    WholeBody(std::uint64_t bytes_max, std::function<void(std::string)> done, BodyFailed failed)
        : bytes_max_(bytes_max), done_(std::move(done)), failed_(std::move(failed)) {}

    bool feed(std::string_view bytes) override {
        if (body_.size() + bytes.size() > bytes_max_) {
            failed_({ErrorKind::too_large,
                     "the request's body is larger than " + std::to_string(bytes_max_) + " bytes (request_bytes_max)",
                     "send less at once"});
            return false;
        }
        body_ += bytes;
        return true;
    }

    void end() override { done_(std::move(body_)); }

private:
    std::uint64_t bytes_max_;
    std::function<void(std::string)> done_;
    BodyFailed failed_;
    std::string body_;
};

class Gunzipped final : public Input {
public:
    Gunzipped(std::unique_ptr<Input> inner, BodyFailed failed) : inner_(std::move(inner)), failed_(std::move(failed)) {}

    bool feed(std::string_view bytes) override {
        std::array<char, 32768> buffer;
        for (bool more = true; more && !inflater_.done();) {
            const auto made = inflater_.step(bytes, buffer);
            if (!made) {
                failed_({ErrorKind::invalid, "the body is not valid gzip: " + made.error().message, "send it again"});
                return false;
            }
            if (!made->empty() && !inner_->feed(*made)) {
                return false;
            }
            more = !bytes.empty() || made->size() == buffer.size();
        }
        return true;
    }

    void end() override {
        inflater_.done() ? inner_->end() : failed_({ErrorKind::invalid, "the gzip body is cut short", "send it again"});
    }

private:
    std::unique_ptr<Input> inner_;
    BodyFailed failed_;
    Inflater inflater_{Inflater::Format::gzip};
};

}  // namespace

std::unique_ptr<Input> whole_body(std::uint64_t bytes_max, std::function<void(std::string)> done, BodyFailed failed) {
    return std::make_unique<WholeBody>(bytes_max, std::move(done), std::move(failed));
}

std::unique_ptr<Input> gunzipped(std::unique_ptr<Input> inner, BodyFailed failed) {
    return std::make_unique<Gunzipped>(std::move(inner), std::move(failed));
}

}  // namespace ft
