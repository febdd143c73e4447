#include "gitd/web/pages.hpp"

#include <algorithm>
#include <array>

#include "ft/text.hpp"
#include "gitd/web/assets.hpp"

namespace ft {
namespace {

// With trusted types required and no policy allowed, the browser refuses to read any string as markup.
constexpr const char* page_headers =
    "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'\r\n"
    "Cross-Origin-Opener-Policy: same-origin\r\n"
    "Referrer-Policy: same-origin\r\n";

// What may follow /NAME/. app.js has a page for each.
constexpr auto sections =
    std::to_array<std::string_view>({"", "landings", "code", "requests", "board", "review", "checks"});

std::string media_type_of(std::string_view name) {
    return name.ends_with(".js")     ? "text/javascript; charset=utf-8"
           : name.ends_with(".css")  ? "text/css; charset=utf-8"
           : name.ends_with(".svg")  ? "image/svg+xml"
           : name.ends_with(".yaml") ? "application/yaml"
                                     : "text/html; charset=utf-8";
}

}  // namespace

bool serve_page(const HttpRequest& request, HttpReply& reply) {
    if ((request.method != "GET" && request.method != "HEAD") || !request.path.starts_with('/')) {
        return false;
    }
    // No repository's name starts with a dash.
    const auto [first, rest] = cut(std::string_view(request.path).substr(1), '/');
    // A program that asks for what looks like a file must not take the page for it.
    const bool may_be_name = !first.contains('.') || request.header("accept").contains("text/html");
    const std::string_view section = cut(rest, '/').first;
    const bool is_page = first == "-" ? section == "sign-in" || section == "users"
                                      : may_be_name && std::ranges::count(sections, section) > 0;
    const std::string_view name = is_page ? "index.html" : first == "-" ? rest : "";
    const auto content = name.ends_with(".md") ? std::nullopt : embedded_file(name);
    if (content) {
        reply.send({200, media_type_of(name), page_headers}, std::string(*content));
    }
    return content.has_value();
}

}  // namespace ft
