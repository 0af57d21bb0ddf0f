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

# Copies the distribution's library of a name, though a compiler may have brought one of its own,
# with its package's notice and the licences that the notice refers to.
function(add_library_and_notice name)
  run(dpkg-query --search */${CPACK_TEXEL_PROCESSOR}-linux-gnu/${name})
  string(REGEX MATCH "^(([^:]+)(:[a-z0-9]+)?): ([^\n]+)" found "${output}")
  set(package ${CMAKE_MATCH_1})
  run(install -m 644 ${CMAKE_MATCH_4} ${prefix}/lib/texel)
  set(notice /usr/share/doc/${CMAKE_MATCH_2}/copyright)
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
    cmake_path(GET library FILENAME name)
    add_library_and_notice(${name})
  endforeach()
  # An RPATH, unlike a RUNPATH, also finds the libraries' own libraries.
  run(patchelf --force-rpath --set-rpath $ORIGIN/../lib/texel ${prefix}/bin/texel)
endfunction()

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
