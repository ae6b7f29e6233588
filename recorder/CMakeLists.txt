# The recorder, for a firmware project or a Linux program:
#
#     add_subdirectory(tracewire/recorder)
#     target_link_libraries(firmware PRIVATE tracewire::recorder)
#
# In firmware, the sources are compiled as part of the target that links them, with its CPU flags and its
# tracewire_config.h. A library that only records links tracewire::headers.
cmake_minimum_required(VERSION 3.14)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
    project(tracewire_recorder LANGUAGES C)
    set(TRACEWIRE_INSTALL ON)
endif()

add_library(tracewire_headers INTERFACE)
target_include_directories(tracewire_headers INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}/include)
add_library(tracewire::headers ALIAS tracewire_headers)

file(GLOB sources CONFIGURE_DEPENDS src/*.c src/black_box/*.c arch/*.c arch/cortex-m/*.c arch/riscv/*.c transport/*.c)
add_library(tracewire_recorder INTERFACE)
target_sources(tracewire_recorder INTERFACE ${sources})
target_link_libraries(tracewire_recorder INTERFACE tracewire_headers)

include(cmake/detect.cmake)
if(TRACEWIRE_LINUX_CPU)
    add_subdirectory(os/linux)
    add_library(tracewire::recorder ALIAS tracewire_static)
else()
    add_library(tracewire::recorder ALIAS tracewire_recorder)
endif()

# With FreeRTOS, link this instead, to a target that also has the kernel's headers.
file(GLOB freertos_sources os/freertos/*.c)
add_library(tracewire_freertos INTERFACE)
target_sources(tracewire_freertos INTERFACE ${freertos_sources})
target_link_libraries(tracewire_freertos INTERFACE tracewire_recorder)
add_library(tracewire::freertos ALIAS tracewire_freertos)

if(TRACEWIRE_INSTALL)
    include(cmake/install.cmake)
endif()
