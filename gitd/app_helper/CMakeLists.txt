# gitd copies this program into each sandbox that serves an app, so it is kept small.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page.js)
file(READ page.js page_script)
configure_file(page_script.cpp.in page_script.cpp @ONLY)
add_executable(gitd-app app.cpp chromium.cpp main.cpp tab.cpp tour.cpp "${CMAKE_CURRENT_BINARY_DIR}/page_script.cpp")
target_link_libraries(gitd-app PRIVATE ft_notes ft_os nlohmann_json::nlohmann_json)
target_link_options(gitd-app PRIVATE LINKER:--as-needed)
add_dependencies(gitd gitd-app)
