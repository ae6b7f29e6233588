# Sets TRACEWIRE_LINUX_CPU if the compiler makes programs for a Linux that has a recorder. It asks the
# compiler, since a project that only names a cross compiler leaves the system's name as the host's.
enable_language(C)
set(TRACEWIRE_LINUX_CPU "")
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    include(CheckCSourceCompiles)
    foreach(tracewire_cpu x86_64 aarch64)
        check_c_source_compiles("int main(void) { return __linux__ + __${tracewire_cpu}__; }"
                                TRACEWIRE_FOR_${tracewire_cpu})
        if(TRACEWIRE_FOR_${tracewire_cpu})
            set(TRACEWIRE_LINUX_CPU ${tracewire_cpu})
            break()
        endif()
    endforeach()
endif()
