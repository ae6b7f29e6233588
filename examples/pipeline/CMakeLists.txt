# Three services that pass pictures down pipes: camera | model | encoder
cmake_minimum_required(VERSION 3.13)
project(pipeline LANGUAGES C)
add_subdirectory(../../recorder/os/linux tracewire EXCLUDE_FROM_ALL)

foreach(service camera model encoder)
    add_executable(${service} ${service}.c)
    target_compile_options(${service} PRIVATE -O2 -Wall -Wextra)
    target_link_libraries(${service} PRIVATE tracewire::static)
endforeach()
