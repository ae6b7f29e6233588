# Installs the recorder for find_package and pkg-config. Firmware gets the sources with a copy of the headers,
# since a cross compiler must not be pointed at /usr/include. Linux gets libraries, if they have been built.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
include(${CMAKE_CURRENT_LIST_DIR}/version.cmake)

get_filename_component(recorder ${CMAKE_CURRENT_LIST_DIR} DIRECTORY)
set(made ${CMAKE_CURRENT_BINARY_DIR}/package)
set(installed_recorder ${CMAKE_INSTALL_DATADIR}/tracewire/recorder)
set(installed_config ${CMAKE_INSTALL_DATADIR}/cmake/tracewire)
set(installed_targets ${CMAKE_INSTALL_LIBDIR}/tracewire)

install(DIRECTORY ${recorder}/ DESTINATION ${installed_recorder} PATTERN compile_flags.txt EXCLUDE)

# A .pc file finds the prefix from its own place, so an installation can be moved.
function(tw_install_pc name folder)
    get_filename_component(place ${folder}/pkgconfig ABSOLUTE BASE_DIR ${CMAKE_INSTALL_PREFIX})
    file(RELATIVE_PATH up ${place} ${CMAKE_INSTALL_PREFIX})
    string(REGEX REPLACE "/$" "" up ${up})
    configure_file(${recorder}/cmake/${name}.pc.in ${made}/${name}.pc @ONLY)
    install(FILES ${made}/${name}.pc DESTINATION ${folder}/pkgconfig)
endfunction()

get_target_property(firmware_sources tracewire_recorder INTERFACE_SOURCES)
string(REPLACE ${recorder} "\${recorder}" firmware_sources "${firmware_sources}")
string(REPLACE ";" " " firmware_sources "${firmware_sources}")
tw_install_pc(tracewire-firmware ${CMAKE_INSTALL_DATADIR})

if(TARGET tracewire_static)
    install(TARGETS tracewire_static tracewire_shared tracewire_preload EXPORT tracewire
            DESTINATION ${CMAKE_INSTALL_LIBDIR})
    install(EXPORT tracewire NAMESPACE tracewire:: DESTINATION ${installed_targets} FILE targets.cmake)
    install(DIRECTORY ${recorder}/include/tracewire DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
    tw_install_pc(tracewire ${CMAKE_INSTALL_LIBDIR})
endif()

configure_package_config_file(${recorder}/cmake/tracewire-config.cmake.in ${made}/tracewire-config.cmake
    INSTALL_DESTINATION ${installed_config} PATH_VARS installed_recorder installed_targets
    NO_SET_AND_CHECK_MACRO NO_CHECK_REQUIRED_COMPONENTS_MACRO)
write_basic_package_version_file(${made}/tracewire-config-version.cmake
    VERSION ${TRACEWIRE_VERSION} COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES ${made}/tracewire-config.cmake ${made}/tracewire-config-version.cmake DESTINATION ${installed_config})
