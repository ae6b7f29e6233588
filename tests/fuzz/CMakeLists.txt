# With Clang and TRACEWIRE_SANITIZE=address,undefined,fuzzer-no-link the program is steered by coverage. Any
# other build with ASan links libFuzzer too, for the short run that is a test. The rest only let it be linted.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(fuzz EXCLUDE_FROM_ALL ${sources})
target_compile_definitions(fuzz PRIVATE TW_TESTS_DIR="${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(fuzz PRIVATE tw_cli fuzz_board fuzz_service)
target_link_options(fuzz PRIVATE -Wl,--wrap=clock_gettime)

# The recorder's own sources, which take addresses to have 32 bits.
add_library(fuzz_board STATIC EXCLUDE_FROM_ALL target/board.c)
foreach(name crc frame remote watch)
    target_sources(fuzz_board PRIVATE ${PROJECT_SOURCE_DIR}/recorder/src/${name}.c)
endforeach()
target_include_directories(fuzz_board PRIVATE target)
target_compile_options(fuzz_board PRIVATE -U__linux__ -w)

add_library(fuzz_service STATIC EXCLUDE_FROM_ALL target/service.c ${PROJECT_SOURCE_DIR}/recorder/os/linux/outbox.c)
target_include_directories(fuzz_service PRIVATE ${PROJECT_SOURCE_DIR}/recorder/include)
target_compile_definitions(fuzz_service PRIVATE _GNU_SOURCE)

if(TRACEWIRE_SANITIZE MATCHES address)
    execute_process(COMMAND clang -print-file-name=libclang_rt.fuzzer-${CMAKE_SYSTEM_PROCESSOR}.a
                    OUTPUT_VARIABLE libfuzzer OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
    target_link_libraries(fuzz PRIVATE ${libfuzzer} stdc++)
    set_target_properties(fuzz PROPERTIES EXCLUDE_FROM_ALL OFF)
    add_test(NAME fuzz COMMAND ${PROJECT_SOURCE_DIR}/build/venv/bin/python ${CMAKE_CURRENT_SOURCE_DIR}/run.py
                               $<TARGET_FILE:fuzz> --short)
endif()
