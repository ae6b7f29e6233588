cmake_minimum_required(VERSION 3.20)
cmake_path(GET CMAKE_CURRENT_SOURCE_DIR PARENT_PATH examples)
set(CMAKE_TOOLCHAIN_FILE ${examples}/mps2/toolchain.cmake)
project(motor LANGUAGES C)

add_subdirectory(${examples}/../recorder tracewire)

add_executable(motor.elf main.c control.c encoder.c motor_model.c ${examples}/mps2/board.c)
target_include_directories(motor.elf PRIVATE ${examples}/mps2) # holds tracewire_config.h
target_link_libraries(motor.elf PRIVATE tracewire::recorder)

target_compile_options(motor.elf PRIVATE -O2 -g -Wall -Wextra -fmacro-prefix-map=${examples}=examples)
target_link_options(motor.elf PRIVATE -nostartfiles -Wl,--gc-sections -L${examples}/mps2 -Tan385.ld)
