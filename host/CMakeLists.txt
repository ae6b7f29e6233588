find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
foreach(package glib-2.0 jansson libdw libelf liblz4 libuv libxxhash libzstd sqlite3 yajl yaml-0.1 zlib)
    pkg_check_modules(${package} REQUIRED IMPORTED_TARGET GLOBAL ${package})
endforeach()

# GCC fills vectors to copy a few members, which costs the loops over events more than it saves.
add_compile_options($<$<C_COMPILER_ID:GNU>:-fno-tree-slp-vectorize>)

# Each folder is a library, tw_FOLDER, made of every source below it.
function(tw_layer folder)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.c)
    add_library(tw_${folder} STATIC ${sources})
    target_include_directories(tw_${folder} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
    target_compile_definitions(tw_${folder} PUBLIC _GNU_SOURCE TW_VERSION="${PROJECT_VERSION}")
    target_link_libraries(tw_${folder} PUBLIC ${ARGN})
endfunction()

tw_layer(base PkgConfig::glib-2.0 m)
tw_layer(model tw_base)
tw_layer(link tw_base PkgConfig::libuv)
tw_layer(symbols tw_model PkgConfig::libelf PkgConfig::libdw PkgConfig::jansson iberty)
tw_layer(decode tw_symbols PkgConfig::libxxhash PkgConfig::liblz4 PkgConfig::yajl PkgConfig::zlib)
tw_layer(store tw_model PkgConfig::libuv PkgConfig::libzstd PkgConfig::libxxhash Threads::Threads)
tw_layer(index tw_store)
tw_layer(analysis tw_index PkgConfig::jansson PkgConfig::sqlite3 PkgConfig::yaml-0.1)
tw_layer(export tw_analysis tw_decode)
tw_layer(capture tw_link tw_decode tw_index)
tw_layer(server tw_export)
tw_layer(cli tw_capture tw_server)

# The wire format and the kernel events are defined once, in headers that the recorder shares with the host.
target_include_directories(tw_base PUBLIC ${PROJECT_SOURCE_DIR}/recorder/include)

include(server/viewer.cmake)

add_executable(tracewire main.c)
target_link_libraries(tracewire PRIVATE tw_cli)
