#include "gitd/auth/signing_keys.hpp"

#include "gitd/auth/credentials.hpp"
#include "notes/encoding.hpp"
#include "notes/signature.hpp"

namespace ft {

// The file is one line with the secret in base64, and then the published list. One rename changes both.
SigningKeys::SigningKeys(const fs::path& directory, const Clock& clock) : file_(directory / "signing"), clock_(&clock) {
    if (!fs::exists(file_)) {
        const std::string seed = random_bytes(Ed25519Signer::seed_bytes);
        save({{Ed25519Signer(seed).public_key(), {}, {}}}, seed);
    }
    const std::string text = read_file(file_).value_or("");
    const auto seed = from_base64(cut(text, '\n').first);
    published_ = parse_keys(cut(text, '\n').second).value_or(std::vector<PublishedKey>{});
    if (seed && seed->size() == Ed25519Signer::seed_bytes) {
        seed_ = *seed;
        signers_.push_back(std::make_shared<Ed25519Signer>(seed_));
    }
    if (signers_.empty() || published_.empty() || published_.back().key != signers_.back()->public_key()) {
        throw Fault("the signing key in " + file_.string() + " is damaged; restore it from a backup");
    }
}

void SigningKeys::save(const std::vector<PublishedKey>& keys, std::string_view seed) const {
    replace_file(file_, to_base64(seed) + '\n' + encode_keys(keys), 0600);
}

std::shared_ptr<const Signer> SigningKeys::at(Time time) const {
    const std::scoped_lock lock(mutex_);
    std::size_t back = 1;
    while (back < signers_.size() && !published_[published_.size() - back].valid_at(unix_seconds(time))) {
        ++back;
    }
    return signers_[signers_.size() - back];
}

std::vector<PublishedKey> SigningKeys::published() const {
    const std::scoped_lock lock(mutex_);
    return published_;
}

PublishedKey SigningKeys::rotate() {
    const std::scoped_lock lock(mutex_);
    const std::string seed = random_bytes(Ed25519Signer::seed_bytes);
    auto signer = std::make_shared<Ed25519Signer>(seed);
    const std::int64_t now = unix_seconds(clock_->now());
    std::vector<PublishedKey> keys = published_;
    // OpenSSH refuses a key whose span is empty, as it would be after two rotations in one second.
    keys.back().until = std::max(now, keys.back().since.value_or(0) + 1);
    keys.push_back({signer->public_key(), now, {}});
    try {
        save(keys, seed);
    } catch (const Fault&) {
        // The rename may have worked. The key in use must not go on signing past an end that the disk has for it.
        save(published_, seed_);
        throw;
    }
    seed_ = seed;
    published_ = std::move(keys);
    signers_.push_back(std::move(signer));
    return published_.back();
}

}  // namespace ft
