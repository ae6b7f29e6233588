# Links the server to CivetWeb, and gives it the viewer: built into this build folder, then embedded.
# A source archive has it built already, in viewer/built.
find_library(CIVETWEB_LIBRARY civetweb REQUIRED)

set(viewer_source ${PROJECT_SOURCE_DIR}/viewer)
set(viewer_assets ${CMAKE_CURRENT_BINARY_DIR}/viewer_assets.c)
file(GLOB_RECURSE viewer_inputs CONFIGURE_DEPENDS ${viewer_source}/src/* ${viewer_source}/public/*)
foreach(name index.html package.json package-lock.json tsconfig.json vite.config.ts)
    list(APPEND viewer_inputs ${viewer_source}/${name})
endforeach()

set(viewer_built ${viewer_source}/built)
if(NOT EXISTS ${viewer_built}/index.html)
    set(viewer_built ${CMAKE_CURRENT_BINARY_DIR}/viewer)
    find_program(NPM_PROGRAM npm REQUIRED)
    set(build_with -DNPM=${NPM_PROGRAM})
endif()
set(viewer_built ${viewer_built} PARENT_SCOPE)

add_custom_command(
    OUTPUT ${viewer_assets}
    COMMAND ${CMAKE_COMMAND} ${build_with} -DSOURCE=${viewer_source} -DBUILT=${viewer_built} -DOUTPUT=${viewer_assets}
            -P ${CMAKE_CURRENT_LIST_DIR}/embed.cmake
    DEPENDS ${viewer_inputs} ${CMAKE_CURRENT_LIST_DIR}/embed.cmake
    COMMENT "Building the viewer"
    VERBATIM)

target_sources(tw_server PRIVATE ${viewer_assets})
target_link_libraries(tw_server PUBLIC ${CIVETWEB_LIBRARY})
