# Run by cpack on the installed files, before it packs them.
cmake_minimum_required(VERSION 4.4)

set(prefix ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX})
set(doc ${prefix}/share/doc/texel)

# Sets `output` to what a command prints, and stops if it fails.
function(run)
  execute_process(COMMAND ${ARGV} OUTPUT_VARIABLE output OUTPUT_STRIP_TRAILING_WHITESPACE
    COMMAND_ERROR_IS_FATAL ANY)
  set(output "${output}" PARENT_SCOPE)
endfunction()

# Copies the notice of the package that a library came from, with the licences that it refers to.
function(add_notice library)
  get_filename_component(folder ${library} DIRECTORY)
  get_filename_component(folder ${folder} NAME)
  get_filename_component(name ${library} NAME)
  run(dpkg-query --search */${folder}/${name}) # dpkg may know it under /lib or /usr/lib
  string(REGEX MATCH "^([^:]+)(:[a-z0-9]+)?" package "${output}")
  set(notice /usr/share/doc/${CMAKE_MATCH_1}/copyright)
  run(dpkg-query --show [[--showformat=${source:Package} ${source:Version}]] ${package})
  file(APPEND ${doc}/notices/README "${name} is unchanged from the source package ${output}.\n")
  run(install -m 644 ${notice} ${doc}/notices/${name}.txt)
  file(READ ${notice} text)
  string(REGEX MATCHALL "/usr/share/common-licenses/[-+.A-Za-z0-9]*[A-Za-z0-9]" licences "${text}")
  foreach(licence IN LISTS licences)
    run(install -m 644 ${licence} ${doc}/notices)
  endforeach()
endfunction()

# Everything but the C library, which must be the machine's own.
function(bundle_libraries)
  file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${prefix}/bin/texel RESOLVED_DEPENDENCIES_VAR libraries
    PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|resolv)\\.so")
  file(MAKE_DIRECTORY ${prefix}/lib/texel ${doc}/notices)
  foreach(library IN LISTS libraries)
    run(install -m 644 ${library} ${prefix}/lib/texel)
    add_notice(${library})
  endforeach()
  # An RPATH, unlike a RUNPATH, also finds the libraries' own libraries.
  run(patchelf --force-rpath --set-rpath $ORIGIN/../lib/texel ${prefix}/bin/texel)
endfunction()

# A compiler may point the program at its own libraries, which users do not have.
run(patchelf --remove-rpath ${prefix}/bin/texel)

if(CPACK_TEXEL_CUDA_VERSION)
  file(WRITE ${doc}/notices/README
    "bin/texel contains NVIDIA's CUDA runtime ${CPACK_TEXEL_CUDA_VERSION}, which is distributed under\n"
    "the CUDA Toolkit's licence: https://docs.nvidia.com/cuda/eula/\n")
endif()

if(CPACK_GENERATOR STREQUAL "DEB")
  # Debian's own places.
  run(install -m 644 ${doc}/LICENSE ${doc}/copyright)
  run(gzip -9n ${prefix}/share/man/man1/texel.1)
  file(RENAME ${prefix}/share/zsh/site-functions ${prefix}/share/zsh/vendor-completions)
else()
  bundle_libraries()
endif()
