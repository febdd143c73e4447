add_library(ft_command_line STATIC manual.cpp program.cpp)
target_link_libraries(ft_command_line PUBLIC ft_include PRIVATE CLI11::CLI11)
