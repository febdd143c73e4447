#pragma once

#include <span>
#include <string>

#include "ft/proposal.hpp"

namespace ft {

/// A proposal as a reviewer reads it: each commit that is to land, with its message and its diff. Secrets are masked.
struct Brief {
    std::string text;
    std::string omission;  ///< What `text` leaves out, if anything.
};

[[nodiscard]] Brief write_brief(std::span<const Step> steps, const Objects& objects, std::size_t bytes_max);

}  // namespace ft
