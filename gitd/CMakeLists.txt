add_library(ft_os STATIC os/files.cpp os/process.cpp)
target_link_libraries(ft_os PUBLIC ft_include Threads::Threads)

add_subdirectory(client)
