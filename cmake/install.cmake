# cmake --install, and the packages that cpack makes: see docs/install.md.
include(GNUInstallDirs)

install(TARGETS texel)
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC)
install(FILES share/texel-array.sbatch DESTINATION ${CMAKE_INSTALL_DOCDIR}/share)

# Installs what `texel --generate WHAT` prints.
function(install_generated what name destination)
  set(path ${PROJECT_BINARY_DIR}/generated/${name})
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/generated)
  add_custom_command(OUTPUT ${path} DEPENDS texel COMMAND texel --generate ${what} > ${path})
  add_custom_target(texel_${what} ALL DEPENDS ${path})
  install(FILES ${path} DESTINATION ${destination})
endfunction()

if(TEXEL_SANITIZE)
  # Some kernels stop a sanitized program from starting, and nobody packages one.
  return()
elseif(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  message(STATUS "texel: no manual page or completions without CMAKE_CROSSCOMPILING_EMULATOR")
else()
  install_generated(man texel.1 ${CMAKE_INSTALL_MANDIR}/man1)
  install_generated(bash texel ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
  install_generated(zsh _texel ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
  install_generated(fish texel.fish ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
endif()

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PACKAGE_CONTACT "The texel authors")
set(CPACK_PACKAGE_VENDOR "The texel authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "convert, resample and compare images on a GPU or a CPU")
set(CPACK_PACKAGE_DESCRIPTION "texel resizes, warps, samples and compares TIFF, PNG, .npy and raw images,
through CUDA textures or the CPU's vector units, with the same bits on both.")
set(CPACK_PACKAGE_FILE_NAME texel-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION graphics)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libproj25, libgeotiff5") # loaded only for maps
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/package.cmake)
set(CPACK_TEXEL_CUDA_VERSION "${CUDAToolkit_VERSION}")
set(CPACK_TEXEL_PROCESSOR ${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
