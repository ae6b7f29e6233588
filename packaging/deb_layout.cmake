# A script that cpack runs on the staged files: moves what Debian wants elsewhere.
set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)
file(RENAME ${share}/doc/tracewire/LICENSE ${share}/doc/tracewire/copyright)
if(EXISTS ${share}/zsh)
    file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
endif()
