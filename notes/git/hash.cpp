#include "notes/git/hash.hpp"

#include <array>

#include <git2/odb.h>
#include <openssl/evp.h>

#include "notes/git/libgit2.hpp"

namespace ft {
namespace {

const EVP_MD* method_of(Hasher::Algorithm algorithm) {
    // Looking a method up costs more than hashing a small object, so it is done once.
    static const std::array<const EVP_MD*, 3> methods{EVP_MD_fetch(nullptr, "SHA1", nullptr),
                                                      EVP_MD_fetch(nullptr, "SHA256", nullptr),
                                                      EVP_MD_fetch(nullptr, "SHA512", nullptr)};
    return methods.at(static_cast<std::size_t>(algorithm));
}

}  // namespace

Hasher::Hasher(Algorithm algorithm) : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
    ensure(context_ && EVP_DigestInit_ex(context_.get(), method_of(algorithm), nullptr) == 1, "OpenSSL can hash");
}

Hasher& Hasher::add(std::string_view bytes) {
    ensure(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()) == 1, "OpenSSL can hash");
    return *this;
}

std::string Hasher::finish() {
    std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
    unsigned size = 0;
    ensure(EVP_DigestFinal_ex(context_.get(), digest.data(), &size) == 1, "OpenSSL can hash");
    return {reinterpret_cast<const char*>(digest.data()), size};
}

std::string sha256(std::string_view bytes) {
    return Hasher(Hasher::Algorithm::sha256).add(bytes).finish();
}

std::string_view name_of(ObjectType type) {
    constexpr std::array<std::string_view, 4> names{"commit", "tree", "blob", "tag"};
    return names.at(static_cast<std::size_t>(type) - 1);
}

Oid hash_object(ObjectType type, std::string_view data) {
    const std::string header = std::string(name_of(type)) + ' ' + std::to_string(data.size()) + '\0';
    return Oid::from_raw(Hasher(Hasher::Algorithm::sha1).add(header).add(data).finish());
}

Result<Oid> hash_foreign_object(ObjectType type, std::string_view data) {
    libgit2::start();
    git_oid id{};
    if (git_odb_hash(&id, data.data(), data.size(), static_cast<git_object_t>(type)) != 0) {
        return fail(ErrorKind::invalid, "an object cannot be hashed: " + libgit2::last_error());
    }
    return libgit2::to_oid(id);
}

Oid add_object(ObjectSet& set, ObjectType type, std::string data, const Oid& earlier) {
    return add_object(set, make_object(type, std::move(data)), earlier);
}

Oid add_object(ObjectSet& set, ObjectPtr object, const Oid& earlier) {
    const Oid id = hash_object(object->type, object->data);
    set.add({id, std::move(object), earlier});
    return id;
}

}  // namespace ft
