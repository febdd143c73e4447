# Writes OUTPUT, a C++ file that defines embedded_file() for the text files in FILES.
set(entries "")
foreach(file ${FILES})
    get_filename_component(name "${file}" NAME)
    file(READ "${file}" text)
    string(APPEND entries "    if (name == \"${name}\") return R\"ft_embedded(${text})ft_embedded\";\n")
endforeach()
file(WRITE "${OUTPUT}" "#include \"gitd/web/assets.hpp\"
std::optional<std::string_view> ft::embedded_file(std::string_view name) {
${entries}    return std::nullopt;
}
")
