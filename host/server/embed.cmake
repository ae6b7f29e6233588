# A script: builds the viewer of SOURCE into the folder BUILT if NPM is given, and writes BUILT to OUTPUT as C.
cmake_minimum_required(VERSION 3.20)

if(NPM)
    # Every build folder shares the one node_modules, so they take turns.
    file(LOCK ${SOURCE}/.build.lock)

    file(SHA256 ${SOURCE}/package-lock.json lock_hash)
    set(installed ${SOURCE}/node_modules/.installed-${lock_hash})
    if(NOT EXISTS ${installed})
        execute_process(COMMAND ${NPM} ci --include=dev WORKING_DIRECTORY ${SOURCE} COMMAND_ERROR_IS_FATAL ANY)
        file(TOUCH ${installed})
    endif()
    execute_process(COMMAND ${NPM} run --silent build -- --outDir ${BUILT} --emptyOutDir --logLevel warn
                    WORKING_DIRECTORY ${SOURCE} COMMAND_ERROR_IS_FATAL ANY)
    foreach(package preact @preact/signals @preact/signals-core)
        file(READ ${SOURCE}/node_modules/${package}/LICENSE licence)
        file(APPEND ${BUILT}/third-party.txt "The viewer holds ${package}.\n\n${licence}\n")
    endforeach()
endif()

set(arrays "")
set(table "")
file(GLOB_RECURSE names RELATIVE ${BUILT} ${BUILT}/*)
foreach(name IN LISTS names)
    string(MAKE_C_IDENTIFIER ${name} array)
    file(READ ${BUILT}/${name} hex HEX)
    string(REGEX REPLACE ".." "0x\\0," bytes "${hex}")
    string(APPEND arrays "static const unsigned char ${array}[] = {${bytes}};\n")
    string(APPEND table "    {\"/${name}\", ${array}, sizeof ${array}},\n")
endforeach()
file(WRITE ${OUTPUT}
     "#include \"server/assets.h\"\n${arrays}const struct tw_asset tw_assets[] = {\n${table}    {0},\n};\n")
