add_library(ft_notes STATIC
    git/commit.cpp
    git/delta.cpp
    git/hash.cpp
    git/known_deltas.cpp
    git/lfs_pointer.cpp
    git/libgit2.cpp
    git/object_set.cpp
    git/tree.cpp
    git/tree_diff.cpp
    git/tree_edit.cpp
    adoption_note.cpp
    check_note.cpp
    text/encoding.cpp
    fold.cpp
    json_writer.cpp
    keys.cpp
    message.cpp
    note.cpp
    note_encoding.cpp
    notes_tree.cpp
    seal.cpp
    secrets.cpp
    signature.cpp
    signed_note.cpp
    verify.cpp
    verify_history.cpp
    verify_notes.cpp
)
target_link_libraries(ft_notes
    PUBLIC ft_include PkgConfig::libgit2
    PRIVATE nlohmann_json::nlohmann_json OpenSSL::Crypto PkgConfig::libsodium PkgConfig::libutf8proc PkgConfig::re2)
