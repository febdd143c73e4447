# A project of its own, since it needs clang and only the parsers. The script `run` configures and builds it.
cmake_minimum_required(VERSION 3.25)
project(FastTrunkFuzz LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_EXTENSIONS OFF)
add_compile_options(-O1 -gline-tables-only -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
add_compile_definitions(_GLIBCXX_ASSERTIONS)

find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(tomlplusplus REQUIRED)
pkg_check_modules(libraries REQUIRED IMPORTED_TARGET libcrypto libdeflate libgit2 libsodium libutf8proc re2 zlib)

cmake_path(SET root NORMALIZE "${PROJECT_SOURCE_DIR}/../..")
# Whole folders, so that a new file needs no line here. The linker takes only what the targets reach.
set(patterns gitd/os/files.cpp gitd/wire/*.cpp hooks/receive/*.cpp hooks/scan/*.cpp hooks/screen/*.cpp
             hooks/screen/danger/*.cpp lanes/land/*.cpp lanes/ledger/*.cpp lanes/lockfiles/*.cpp lanes/merge/*.cpp
             lanes/references/*.cpp lanes/references/*/*.cpp lanes/structure/*.cpp lanes/syntax/*.cpp
             lanes/validate/*.cpp notes/*.cpp notes/git/*.cpp notes/text/*.cpp)
list(TRANSFORM patterns PREPEND "${root}")
file(GLOB parsers CONFIGURE_DEPENDS ${patterns})
add_subdirectory("${root}lanes/syntax/grammars" grammars)
add_library(parsers STATIC ${parsers})
target_include_directories(parsers PUBLIC "${root}" "${root}include")
target_link_libraries(parsers
    PUBLIC fmt::fmt PkgConfig::libraries
    PRIVATE ft_grammars nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus)

file(GLOB targets CONFIGURE_DEPENDS targets/*.cpp)
add_executable(fuzz main.cpp ${targets})
target_link_options(fuzz PRIVATE -fsanitize=fuzzer,address,undefined)
target_link_libraries(fuzz PRIVATE parsers)
