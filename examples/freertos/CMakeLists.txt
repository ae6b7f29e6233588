cmake_minimum_required(VERSION 3.20)
cmake_path(GET CMAKE_CURRENT_SOURCE_DIR PARENT_PATH examples)
set(CMAKE_TOOLCHAIN_FILE ${examples}/mps2/toolchain.cmake)
project(freertos LANGUAGES C)

set(FREERTOS_KERNEL ${examples}/../build/peers/freertos CACHE PATH "A FreeRTOS kernel, V10 or V11")
set(port ${FREERTOS_KERNEL}/portable/GCC/ARM_CM3)
set(kernel list.c queue.c tasks.c timers.c portable/MemMang/heap_4.c)
list(TRANSFORM kernel PREPEND ${FREERTOS_KERNEL}/)

add_subdirectory(${examples}/../recorder tracewire)

add_executable(freertos.elf main.c setup.c ${examples}/mps2/board.c ${kernel} ${port}/port.c)
target_include_directories(freertos.elf PRIVATE . ${examples}/mps2 ${FREERTOS_KERNEL}/include ${port})
target_link_libraries(freertos.elf PRIVATE tracewire::freertos)

target_compile_options(freertos.elf PRIVATE -O2 -g -Wall -Wextra -fmacro-prefix-map=${examples}=examples)
target_link_options(freertos.elf PRIVATE -nostartfiles -Wl,--gc-sections -L${examples}/mps2 -Tan385.ld)
