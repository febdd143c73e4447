#include "gitd/store/pack_readers.hpp"

#include "gitd/store/pack_file.hpp"

namespace ft {

/// A pack's data without its index, deleted with the last reader. Recovery deletes any that a kill leaves.
class PackReaders::Retired {
public:
    explicit Retired(const fs::path& pack) : index_(file_of(pack, ".idx")), data_(file_of(pack, ".pack")) {}
    Retired(const Retired&) = delete;
    Retired& operator=(const Retired&) = delete;

    ~Retired() {
        // A pack is named by its content, so the same one may have come back meanwhile.
        std::error_code failure;
        if (!fs::exists(index_, failure) && !failure) {
            fs::remove(data_, failure);
        }
    }

private:
    fs::path index_;
    fs::path data_;
};

std::shared_ptr<const void> PackReaders::enter() {
    auto reader = std::make_shared<Reader>();
    const std::scoped_lock lock(mutex_);
    std::erase_if(readers_, [](const auto& earlier) { return earlier.expired(); });
    readers_.push_back(reader);
    return reader;
}

void PackReaders::retire(const fs::path& pack) {
    hide_pack(pack);
    keep(std::make_shared<const Retired>(pack));
}

void PackReaders::keep(const std::shared_ptr<const void>& files) {
    const std::scoped_lock lock(mutex_);
    for (const auto& known : readers_) {
        if (const auto reader = known.lock()) {
            reader->push_back(files);
        }
    }
}

}  // namespace ft
