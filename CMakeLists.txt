# The host program and its unit tests. Firmware projects add recorder/ instead.
cmake_minimum_required(VERSION 3.20)

if(CMAKE_CROSSCOMPILING AND NOT CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
    add_subdirectory(recorder)
    return()
endif()

project(tracewire VERSION 0.1.0 LANGUAGES C)

option(TRACEWIRE_TESTS "Build the unit tests" OFF)
option(TRACEWIRE_WERROR "Treat warnings as errors" OFF)
set(TRACEWIRE_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})

add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla)
if(TRACEWIRE_WERROR)
    add_compile_options(-Werror)
endif()
if(TRACEWIRE_SANITIZE)
    add_compile_options(-fsanitize=${TRACEWIRE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${TRACEWIRE_SANITIZE})
endif()

add_subdirectory(host)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|aarch64" AND NOT TRACEWIRE_SANITIZE)
    add_subdirectory(recorder/os/linux)
endif()
if(TRACEWIRE_TESTS)
    enable_testing()
    add_subdirectory(tests/unit)
endif()
