#pragma once

#include <map>
#include <string>
#include <vector>

#include "ft/pusher.hpp"
#include "gitd/os/files.hpp"

namespace ft {

/// The OpenID Connect provider through which people sign in.
struct ProviderSettings {
    std::string issuer;  ///< Empty if there is none.
    std::string label;   ///< What the button calls it.
    std::string client_id;
    std::string client_secret;  ///< Empty for a public client.
    fs::path client_secret_file;
    fs::path ca_file;
    std::vector<std::string> scopes{"profile", "groups"};
    std::string name_claim = "preferred_username";
    std::string groups_claim = "groups";
    std::map<Role, std::vector<std::string>> groups;  ///< Whoever is in none of them is not admitted.
};

}  // namespace ft
