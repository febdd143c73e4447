#pragma once

#include "gitd/client/api/server.hpp"

namespace ft::client {

/// Prints comments, each with its id and place.
void say_comments(const std::vector<Json>& comments, std::string_view indent);

/// The caller's inbox. The notices in it count as told, and do not come again.
[[nodiscard]] std::vector<Json> take_inbox(const Server& server);
void say_inbox_item(const Json& item);

}  // namespace ft::client
