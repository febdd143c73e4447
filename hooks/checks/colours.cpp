#include "hooks/checks/colours.hpp"

#include "hooks/scan/pattern.hpp"

namespace ft {

std::string without_colours(std::string_view log) {
    static const Pattern sequences(R"(\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\)|[()][0-9A-Z]))");
    return sequences.replaced(log, "");
}

}  // namespace ft
