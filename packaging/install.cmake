# What `cmake --install` adds to the recorder: the program, its manuals and completions, and the two-file recorder.
include(GNUInstallDirs)
set(made ${PROJECT_BINARY_DIR}/share)
file(MAKE_DIRECTORY ${made})

install(TARGETS tracewire)
install(FILES README.md LICENSE ${viewer_built}/third-party.txt TYPE DOC)
install(DIRECTORY docs TYPE DOC)

# Installs into FOLDER what the shell words after it print, as the file NAME.
function(tw_install_output name folder)
    add_custom_command(OUTPUT ${made}/${name} COMMAND ${ARGN} > ${made}/${name} DEPENDS tracewire VERBATIM)
    target_sources(tracewire_data PRIVATE ${made}/${name})
    install(FILES ${made}/${name} DESTINATION ${folder})
endfunction()

add_custom_target(tracewire_data ALL)
if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
    message(WARNING "The man page and the completions are left out: making them needs CMAKE_CROSSCOMPILING_EMULATOR")
else()
    tw_install_output(tracewire.1.gz ${CMAKE_INSTALL_MANDIR}/man1 tracewire man | gzip -9n)
    tw_install_output(tracewire ${CMAKE_INSTALL_DATADIR}/bash-completion/completions tracewire completion bash)
    tw_install_output(tracewire.fish ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d tracewire completion fish)
    tw_install_output(_tracewire ${CMAKE_INSTALL_DATADIR}/zsh/site-functions tracewire completion zsh)
endif()

find_package(Python3 3.9 REQUIRED)
set(two_files ${PROJECT_BINARY_DIR}/single-file/tracewire.c ${PROJECT_BINARY_DIR}/single-file/tracewire.h)
file(GLOB_RECURSE recorder_files CONFIGURE_DEPENDS recorder/*.[ch])
add_custom_command(OUTPUT ${two_files}
    COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/tools/amalgamate.py ${PROJECT_BINARY_DIR}/single-file
    DEPENDS ${recorder_files} tools/amalgamate.py tools/c_text.py VERBATIM)
target_sources(tracewire_data PRIVATE ${two_files})
install(FILES ${two_files} DESTINATION ${CMAKE_INSTALL_DATADIR}/tracewire/single-file)
