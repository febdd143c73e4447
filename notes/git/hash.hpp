#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "ft/objects.hpp"

struct evp_md_ctx_st;

namespace ft {

/// A running hash, on the processor's SHA instructions where it has them.
class Hasher {
public:
    enum class Algorithm { sha1, sha256, sha512 };

    explicit Hasher(Algorithm algorithm);
    Hasher& add(std::string_view bytes);
    /// The raw digest of all that was added.
    [[nodiscard]] std::string finish();

private:
    std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

[[nodiscard]] std::string sha256(std::string_view bytes);
[[nodiscard]] std::string_view name_of(ObjectType type);

/// The id of an object that this program built.
[[nodiscard]] Oid hash_object(ObjectType type, std::string_view data);

/// The id of an object that a client sent. Slower, because it fails on the marks of a SHA-1 collision attack.
[[nodiscard]] Result<Oid> hash_foreign_object(ObjectType type, std::string_view data);

/// Hashes an object that this program built, and adds it to `set`.
Oid add_object(ObjectSet& set, ObjectType type, std::string data, const Oid& earlier = {});
Oid add_object(ObjectSet& set, ObjectPtr object, const Oid& earlier = {});

}  // namespace ft
