cmake_minimum_required(VERSION 3.25)
project(FastTrunk VERSION 0.1.0 LANGUAGES C CXX)

option(FT_WERROR "Treat warnings as errors" OFF)
option(FT_TESTS "Define the test programs" ON)
set(FT_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined")

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
endif()
# Assertions stay on in release builds. No part is built for size: the linker keeps one copy of each template, and would
# give that part's slow ones, such as for copying a string, to the whole program.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -g1")

# g++ 12 reports overlaps and overreads in correct std::string code, hence the last two.
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers
                    -fstack-protector-strong $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>
                    $<$<CXX_COMPILER_ID:GNU>:-Wno-stringop-overread>)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
if(FT_WERROR)
    add_compile_options(-Werror)
endif()
if(FT_SANITIZE)
    add_compile_options(-fsanitize=${FT_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${FT_SANITIZE})
endif()

find_program(FT_CCACHE ccache)
if(FT_CCACHE)
    # Paths relative to the checkout let every clone share one cache.
    set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1
                                    ${FT_CCACHE})
    set(CMAKE_C_COMPILER_LAUNCHER ${CMAKE_CXX_COMPILER_LAUNCHER})
endif()
find_program(FT_MOLD mold)
if(FT_MOLD AND NOT FT_SANITIZE)
    add_link_options(-fuse-ld=mold)
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.81 REQUIRED COMPONENTS url)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(spdlog REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(ZLIB REQUIRED)
foreach(library cjose libarchive libcurl libdeflate libgit2 libnats libsodium libssh libutf8proc pugixml re2)
    pkg_check_modules(${library} REQUIRED IMPORTED_TARGET ${library})
endforeach()
find_library(FT_ROCKSDB rocksdb REQUIRED)

foreach(folder include notes lanes hooks gitd bench)
    add_subdirectory(${folder})
endforeach()
# Most of a file's compile time goes to the headers that its neighbours include too, so each folder of a target is
# compiled as one unit. Names in unnamed namespaces must therefore differ within a folder.
function(ft_compile_by_folder target)
    get_target_property(sources ${target} SOURCES)
    get_target_property(root ${target} SOURCE_DIR)
    foreach(source ${sources})
        get_filename_component(folder "${source}" DIRECTORY)
        string(MAKE_C_IDENTIFIER "${target}/${folder}" group)
        set_source_files_properties("${root}/${source}" TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${group})
    endforeach()
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
    target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endfunction()
foreach(target ft_notes ft_lanes ft_hooks ft_agent ft_capture ft_server gitd git-ft ft-bench)
    ft_compile_by_folder(${target})
endforeach()
if(FT_SANITIZE)
    # Instrumented code is slow to compile. This overrides each target's own level, and parses the usual headers once.
    target_compile_options(ft_include INTERFACE -Og)
    target_precompile_headers(ft_include INTERFACE <algorithm> <chrono> <deque> <expected> <filesystem> <functional>
                              <future> <map> <memory> <ranges> <set> <unordered_map> <unordered_set> <fmt/core.h>)
endif()
if(FT_SANITIZE MATCHES thread AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # g++ warns that TSan does not follow Asio's fences. Its locks give the same order.
    set_source_files_properties(gitd/http/socket.cpp gitd/os/pool.cpp DIRECTORY gitd PROPERTIES COMPILE_OPTIONS -Wno-tsan)
endif()
if(FT_TESTS)
    enable_testing()
    add_subdirectory(tests EXCLUDE_FROM_ALL)
endif()
