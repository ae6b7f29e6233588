# FOLDER/test_NAME.c is the cmocka program test_FOLDER_NAME, linked with the host's FOLDER library and
# with the other sources of its own folder.
find_package(PkgConfig REQUIRED)
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

file(GLOB tests CONFIGURE_DEPENDS */test_*.c)
foreach(source ${tests})
    cmake_path(GET source PARENT_PATH directory)
    cmake_path(GET directory FILENAME folder)
    cmake_path(GET source STEM stem)
    string(REGEX REPLACE "^test_" "test_${folder}_" name ${stem})
    file(GLOB helpers CONFIGURE_DEPENDS ${directory}/*.c)
    list(FILTER helpers EXCLUDE REGEX "/test_[^/]*$")
    if(folder STREQUAL export)
        list(APPEND helpers analysis/scenario.c analysis/support.c)
    endif()

    add_executable(${name} ${source} ${helpers})
    target_include_directories(${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
    target_compile_definitions(${name} PRIVATE TW_GOLDEN_DIR="${PROJECT_SOURCE_DIR}/tests/golden")
    target_link_libraries(${name} PRIVATE tw_${folder} PkgConfig::cmocka)
    add_test(NAME ${name} COMMAND ${name})
endforeach()

# The end-to-end tests find it beside the program.
add_executable(ctf_print ../tools/ctf_print.c)
target_link_libraries(ctf_print PRIVATE tw_decode)
set_target_properties(ctf_print PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
