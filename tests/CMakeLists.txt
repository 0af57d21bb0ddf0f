option(TEXEL_TESTS "Build the unit tests, for ctest" OFF)
option(TEXEL_FUZZ "Build the libFuzzer targets; needs clang" OFF)

file(GLOB unit_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/unit/*.c)
file(GLOB fuzz_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/fuzz/*.c)

if(TEXEL_TESTS OR TEXEL_FUZZ)
  find_package(ZLIB REQUIRED)
endif()

# tests/unit/NAME.c becomes the program unit_NAME, which exits with 77 if it cannot run here.
if(TEXEL_TESTS)
  enable_testing()
  # The linker then takes no GPU device from texel_core, as this one has all its functions.
  add_executable(texel_mock_gpu src/cli/main.c ${CMAKE_CURRENT_LIST_DIR}/mock_gpu.c)
  target_link_libraries(texel_mock_gpu PRIVATE texel_core)
  foreach(source IN LISTS unit_sources)
    get_filename_component(name ${source} NAME_WE)
    add_executable(unit_${name} ${source})
    target_link_libraries(unit_${name} PRIVATE texel_core ZLIB::ZLIB)
    add_test(NAME ${name} COMMAND unit_${name})
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
  endforeach()
endif()

# tests/fuzz/NAME.c becomes the program fuzz_NAME.
if(TEXEL_FUZZ)
  if(NOT CMAKE_C_COMPILER_ID MATCHES "Clang")
    message(FATAL_ERROR "TEXEL_FUZZ needs clang: add -DCMAKE_C_COMPILER=clang")
  endif()
  target_compile_options(texel_settings INTERFACE -g -fsanitize=fuzzer-no-link)
  target_link_options(texel_settings INTERFACE -fsanitize=fuzzer-no-link)
  foreach(source IN LISTS fuzz_sources)
    get_filename_component(name ${source} NAME_WE)
    add_executable(fuzz_${name} ${source})
    target_link_libraries(fuzz_${name} PRIVATE texel_core ZLIB::ZLIB)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  endforeach()
elseif(TEXEL_TESTS AND fuzz_sources)
  # Compiled but not linked, so that warnings and clang-tidy cover them in every test build.
  add_library(fuzz_objects OBJECT ${fuzz_sources})
  target_link_libraries(fuzz_objects PRIVATE texel_core ZLIB::ZLIB)
endif()
