# The pages' libraries, from their makers' npm packages: dagre lays out graphs, and Prism finds a file's tokens.
include("${CMAKE_CURRENT_LIST_DIR}/../../../.ci/npm_packages.cmake")
install_npm_packages(web packages)

configure_file("${packages}/@dagrejs/dagre/dist/dagre.esm.js" dagre.js COPYONLY)

# Prism is a script for each language, which comes after those that it extends. They become one module.
set(prism "window.Prism = { manual: true };\n")
foreach(part core markup css clike javascript typescript jsx tsx c cpp csharp java kotlin go rust python ruby swift bash
             sql json yaml toml markdown docker makefile cmake hcl)
    file(READ "${packages}/prismjs/components/prism-${part}.min.js" text)
    string(APPEND prism "${text}\n")
endforeach()
file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/prism.new" "${prism}export default Prism;\n")
configure_file("${CMAKE_CURRENT_BINARY_DIR}/prism.new" prism.js COPYONLY)

set(web_libraries "${CMAKE_CURRENT_BINARY_DIR}/dagre.js" "${CMAKE_CURRENT_BINARY_DIR}/prism.js" PARENT_SCOPE)

foreach(package @dagrejs/dagre @dagrejs/graphlib prismjs)
    cmake_path(GET package FILENAME name)
    install(FILES "${packages}/${package}/LICENSE" DESTINATION share/doc/fasttrunk/licences RENAME ${name})
endforeach()
