# tree-sitter's runtime and grammars, compiled from the C in their makers' npm packages. Debian's runtime is too old
# for these grammars.
include("${CMAKE_CURRENT_LIST_DIR}/../../../.ci/npm_packages.cmake")
install_npm_packages(grammars packages)
set(runtime "${packages}/tree-sitter/vendor/tree-sitter/lib")

add_library(ft_grammars STATIC "${runtime}/src/lib.c")
set_source_files_properties("${runtime}/src/lib.c" PROPERTIES INCLUDE_DIRECTORIES "${runtime}/src")
target_include_directories(ft_grammars SYSTEM PUBLIC "${runtime}/include")
foreach(grammar tree-sitter-c tree-sitter-cpp tree-sitter-go tree-sitter-java tree-sitter-javascript tree-sitter-json
                tree-sitter-python tree-sitter-rust tree-sitter-typescript/tsx tree-sitter-typescript/typescript
                @tree-sitter-grammars/tree-sitter-toml @tree-sitter-grammars/tree-sitter-yaml)
    set(folder "${packages}/${grammar}/src")
    file(GLOB sources "${folder}/parser.c" "${folder}/scanner.c")
    target_sources(ft_grammars PRIVATE ${sources})
    set_source_files_properties(${sources} PROPERTIES INCLUDE_DIRECTORIES "${folder}")
endforeach()
# Their warnings and their sanitizer reports are for their makers.
target_compile_options(ft_grammars PRIVATE -O2 -g0 -w -fno-sanitize=all)

# Their licences ask to go along with the programs.
file(GLOB licences RELATIVE "${packages}" "${packages}/tree-sitter*/LICENSE" "${packages}/@*/*/LICENSE"
     "${runtime}/src/unicode/LICENSE")
foreach(licence ${licences})
    cmake_path(GET licence PARENT_PATH package)
    cmake_path(GET package FILENAME package)
    install(FILES "${packages}/${licence}" DESTINATION share/doc/fasttrunk/licences RENAME ${package})
endforeach()
