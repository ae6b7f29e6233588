set(recorder ${CMAKE_CURRENT_LIST_DIR}/../recorder)
set(port ${recorder}/os/zephyr)

# Without CONFIG_TRACEWIRE the headers are still there, and their macros make no code.
zephyr_include_directories(${recorder}/include include)
if(NOT CONFIG_TRACEWIRE)
  return()
endif()

if(CONFIG_TRACING_CORE OR CONFIG_TRACING_USER OR CONFIG_SEGGER_SYSTEMVIEW OR CONFIG_PERCEPIO_TRACERECORDER)
  message(FATAL_ERROR "CONFIG_TRACEWIRE replaces Zephyr's tracing formats: set CONFIG_TRACING_NONE=y")
endif()
if(CONFIG_LTO OR NOT CONFIG_SYS_CLOCK_EXISTS)
  message(FATAL_ERROR "CONFIG_TRACEWIRE needs the kernel's clock, and CONFIG_LTO=n for the linker's --wrap")
endif()

# Ahead of Zephyr's own, so that its zephyr/tracing/tracing.h is found first.
target_include_directories(zephyr_interface BEFORE INTERFACE ${CMAKE_CURRENT_LIST_DIR}/shadow)
zephyr_linker_sources(SECTIONS sites.ld)

add_subdirectory(${recorder} recorder)
get_target_property(recorder_sources tracewire_recorder INTERFACE_SOURCES)
zephyr_library_named(tracewire)
zephyr_library_sources(${recorder_sources})
zephyr_library_compile_definitions(TW__IN_RECORDER)
zephyr_library_sources(${port}/clock.c ${port}/hooks.c ${port}/interrupts.c ${port}/roster.c ${port}/start.c
                       ${port}/threads.c)
zephyr_library_sources_ifdef(CONFIG_TRACEWIRE_OBJECTS ${port}/objects.c)

# Where Zephyr has no hook, the linker sends the callers of a function to __wrap_FUNCTION in the port.
function(tw_wrap option)
  if(${option})
    foreach(name ${ARGN})
      zephyr_link_libraries(-Wl,--wrap=${name} -Wl,--undefined=__wrap_${name})
    endforeach()
  endif()
endfunction()

tw_wrap(CONFIG_TRACEWIRE_FATAL_ERRORS z_fatal_error)
tw_wrap(CONFIG_TRACEWIRE_STAY_AWAKE arch_cpu_idle)
tw_wrap(CONFIG_TRACEWIRE_FOLLOWS_SYSTICK sys_clock_set_timeout)
zephyr_library_sources_ifdef(CONFIG_TRACEWIRE_FOLLOWS_SYSTICK ${port}/systick.c)

# Zephyr's own empty hooks are not weak in every version.
tw_wrap(CONFIG_TRACING_ISR sys_trace_isr_enter sys_trace_isr_exit)

if(CONFIG_TRACEWIRE_HEAPS)
  zephyr_library_sources(${port}/heaps.c)
  foreach(call init alloc aligned_alloc noalign_alloc realloc aligned_realloc free)
    zephyr_link_libraries(-Wl,--wrap=sys_heap_${call})
  endforeach()
endif()

if(CONFIG_TRACEWIRE_OBJECTS)
  tw_wrap(CONFIG_TRACING_TIMER z_add_timeout)

  # The kernel's target is made after the modules'.
  cmake_language(DEFER DIRECTORY ${ZEPHYR_BASE} CALL set_property SOURCE ${ZEPHYR_BASE}/kernel/work.c
                 TARGET_DIRECTORY kernel APPEND PROPERTY COMPILE_DEFINITIONS TW__IN_WORK_QUEUE)
endif()

if(CONFIG_USERSPACE)
  zephyr_library_sources(${port}/user.c)
  zephyr_syscall_header(${port}/tracewire_user.h)
endif()

zephyr_library_sources_ifdef(CONFIG_TRACEWIRE_UART_POLLED ${port}/transport/uart_polled.c)
zephyr_library_sources_ifdef(CONFIG_TRACEWIRE_UART_ASYNC ${port}/transport/uart_async.c)
zephyr_library_sources_ifdef(CONFIG_TRACEWIRE_USB_CDC ${port}/transport/usb_cdc.c)
zephyr_library_sources_ifdef(CONFIG_TRACEWIRE_TCP ${port}/transport/socket.c)
zephyr_library_sources_ifdef(CONFIG_TRACEWIRE_FILE ${port}/transport/file_system.c)
if(CONFIG_TRACEWIRE_RTT OR CONFIG_TRACEWIRE_ITM OR CONFIG_TRACEWIRE_SEMIHOST OR CONFIG_TRACEWIRE_NO_TRANSPORT)
  zephyr_library_sources(${port}/transport/debugger.c)
endif()
