#include "notes/seal.hpp"

#include <fmt/core.h>

#include "notes/git/hash.hpp"
#include "notes/keys.hpp"
#include "notes/message.hpp"
#include "notes/signature.hpp"
#include "notes/text/encoding.hpp"

namespace ft {
namespace {

std::string trailers_for(const Note& note, std::string_view bytes, const Placement& placement, const Signer& signer) {
    const NotedProposal& proposal = note.proposals.front();
    const std::string digest = to_hex(sha256(bytes));
    const Signature signature = signer.sign(note_signature_message(digest, placement.tree, placement.parent));
    return fmt::format(
        "FT-Landing: {}\nFT-Proposal: {}\nFT-Agent: {}\nFT-Original: {}\n"
        "FT-Note-Signature: ed25519 {} {}\nFT-Note: sha256:{}\n",
        note.landing_id, proposal.id, proposal.agent_id, proposal.original.hex(), key_id(signer.public_key()),
        to_base64(bytes_of(signature), Base64::url_unpadded), digest);
}

/// Whether an extra header, such as Jujutsu's `change-id`, is still true of a copy with another parent and tree.
bool holds_for_copy(std::string_view header) {
    const std::string name = ascii_lower(cut(header, ' ').first);
    const bool is_well_formed = !name.empty() && !name.contains('\n') && header.ends_with('\n');
    const bool is_signature = name.starts_with("gpgsig") || name.ends_with("sig") || name.contains("signature") ||
                              name == "mergetag" || header.contains("-----BEGIN ");
    // These make Jujutsu and GitButler show other content than the commit's tree.
    const bool replaces_tree = name == "jj:trees" || name == "jj:conflict-labels" || name == "gitbutler-conflicted";
    return is_well_formed && !is_signature && !replaces_tree && !name.starts_with("ft-");
}

}  // namespace

std::string server_person(Time time) {
    return fmt::format("{} <{}> {} +0000", committer_name, committer_email, unix_seconds(time));
}

SealedCommit seal(const Commit& original, const Note& note, const Placement& placement, const Signer& signer) {
    ensure(note.proposals.size() == 1, "a landing comes from one proposal");
    SealedCommit sealed{fmt::format("tree {}\nparent {}\nauthor {}\ncommitter {}\n", placement.tree.hex(),
                                    placement.parent.hex(), original.author.line, server_person(placement.time)),
                        encode_note(note)};
    for (const std::string_view header : original.extra_headers) {
        sealed.commit += holds_for_copy(header) ? header : "";
    }
    const std::size_t end_of_headers = sealed.commit.size();
    sealed.commit += '\n';
    sealed.commit += replace_ft_trailers(original.message, trailers_for(note, sealed.note, placement, signer));
    sealed.commit.insert(end_of_headers, commit_signature_header(signer, sealed.commit));
    return sealed;
}

}  // namespace ft
