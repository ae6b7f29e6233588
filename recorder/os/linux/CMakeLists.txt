# The recorder for a Linux program, as a project of its own or as a subdirectory:
#
#     add_subdirectory(tracewire/recorder/os/linux)
#     target_link_libraries(service PRIVATE tracewire::static)  # or tracewire::shared
#
# libtracewire-preload.so is the shared library with an allocator in front, for LD_PRELOAD.
cmake_minimum_required(VERSION 3.13)
project(tracewire_linux LANGUAGES C)
include(GNUInstallDirs)
set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)

get_filename_component(headers ../../include ABSOLUTE)
file(GLOB sources CONFIGURE_DEPENDS *.c stacks/*.c)
add_library(tracewire_linux_objects OBJECT ${sources})
add_library(tracewire_static STATIC $<TARGET_OBJECTS:tracewire_linux_objects>)
add_library(tracewire_shared SHARED $<TARGET_OBJECTS:tracewire_linux_objects>)
add_library(tracewire_preload SHARED $<TARGET_OBJECTS:tracewire_linux_objects> preload/malloc.c)
add_library(tracewire::static ALIAS tracewire_static)
add_library(tracewire::shared ALIAS tracewire_shared)

foreach(target linux_objects static shared preload)
    set_target_properties(tracewire_${target} PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden
                                                         EXPORT_NAME ${target})
    target_include_directories(tracewire_${target} PUBLIC
        $<BUILD_INTERFACE:${headers}> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    target_compile_definitions(tracewire_${target} PRIVATE _GNU_SOURCE)
    target_compile_options(tracewire_${target} PRIVATE -O2) # also in a program's debug build
    target_link_libraries(tracewire_${target} PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
endforeach()

# Binding at load keeps the loader out of signal handlers. The service's thread outlives a dlclose.
foreach(target shared preload)
    target_link_options(tracewire_${target} PRIVATE LINKER:-z,now LINKER:-z,nodelete)
endforeach()
set_target_properties(tracewire_static tracewire_shared PROPERTIES OUTPUT_NAME tracewire)
set_target_properties(tracewire_shared tracewire_preload PROPERTIES SOVERSION 1)
set_target_properties(tracewire_preload PROPERTIES OUTPUT_NAME tracewire-preload)
set_target_properties(tracewire_static tracewire_shared tracewire_preload PROPERTIES
    ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR} LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})
