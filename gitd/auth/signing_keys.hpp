#pragma once

#include <mutex>
#include <vector>

#include "gitd/os/files.hpp"
#include "notes/keys.hpp"

namespace ft {

/// The key that signs landings, and the public halves of those that did. Safe to call from any thread.
class SigningKeys final : public Signers {
public:
    /// Makes the first key if `directory` has none.
    SigningKeys(const fs::path& directory, const Clock& clock);

    [[nodiscard]] std::shared_ptr<const Signer> at(Time time) const override;
    /// Oldest first.
    [[nodiscard]] std::vector<PublishedKey> published() const;

    /// Retires the key in use, erasing its secret from disk, and returns the one that takes over.
    PublishedKey rotate();

private:
    void save(const std::vector<PublishedKey>& keys, std::string_view seed) const;

    fs::path file_;
    const Clock* clock_;
    mutable std::mutex mutex_;
    std::string seed_;
    std::vector<PublishedKey> published_;
    /// One for each of the last of `published_`. A cycle that began before a rotation still signs with the old key.
    std::vector<std::shared_ptr<const Signer>> signers_;
};

}  // namespace ft
