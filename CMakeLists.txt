cmake_minimum_required(VERSION 4.4)
project(texel VERSION 0.1.0 LANGUAGES C)

set(TEXEL_CUDA ON CACHE STRING "The GPU path: ON builds it if nvcc is found; or OFF, or REQUIRED")
option(TEXEL_WERROR "Treat warnings as errors" OFF)
set(TEXEL_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined")
# Machine code from Turing to Blackwell. The driver compiles the PTX for later GPUs, which is slow.
set(architectures 75-real 80-real 90-real 100-real 120)
if(DEFINED ENV{CUDAARCHS})
  set(architectures $ENV{CUDAARCHS})
endif()
set(CMAKE_CUDA_ARCHITECTURES ${architectures} CACHE STRING "GPUs to compile for")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
if((CMAKE_C_COMPILER_ID STREQUAL "GNU" AND CMAKE_C_COMPILER_VERSION VERSION_LESS 16) OR
   (CMAKE_C_COMPILER_ID STREQUAL "Clang" AND CMAKE_C_COMPILER_VERSION VERSION_LESS 22))
  message(FATAL_ERROR "texel needs GCC 16 or Clang 22, but ${CMAKE_C_COMPILER} is ${CMAKE_C_COMPILER_VERSION}")
endif()
set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET
  libpng libtiff-4>=4.5 libjpeg libwebp libwebpmux libisal libdeflate zlib lcms2 expat jansson)

# Settings that all C shares. Every device gives the same bits only if nothing fuses a multiply
# and an add unasked.
add_library(texel_settings INTERFACE)
target_include_directories(texel_settings INTERFACE src .)
target_compile_definitions(texel_settings INTERFACE
  _GNU_SOURCE _FILE_OFFSET_BITS=64 TX_VERSION="${PROJECT_VERSION}")
target_compile_options(texel_settings INTERFACE
  -ffp-contract=off -fno-math-errno -fno-trapping-math
  -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wno-psabi
  $<$<BOOL:${TEXEL_WERROR}>:-Werror>)
target_link_libraries(texel_settings INTERFACE PkgConfig::LIBRARIES Threads::Threads m)
if(TEXEL_SANITIZE)
  target_compile_options(texel_settings INTERFACE
    -fsanitize=${TEXEL_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_link_options(texel_settings INTERFACE -fsanitize=${TEXEL_SANITIZE})
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
file(GLOB_RECURSE simd_sources CONFIGURE_DEPENDS src/*_simd.c)
file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c)
list(FILTER sources EXCLUDE REGEX "(_simd|/no_gpu|/(cli|cuda)/[^/]*)\\.c$")
list(FILTER cli_sources EXCLUDE REGEX "/main\\.c$")

# The engine, which never prints or exits: see src/base/context.h.
add_library(texel_core STATIC ${sources})
target_link_libraries(texel_core PUBLIC texel_settings)
include(share/report/embed.cmake)

# Each *_simd.c is compiled once for each instruction set: see src/base/isa.h.
set(isas portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND isas avx2 avx512)
  set(avx2_flags -mavx2 -mfma -mf16c -mbmi -mbmi2 -mlzcnt -mpopcnt)
  set(avx512_flags ${avx2_flags} -mavx512f -mavx512bw -mavx512dq -mavx512vl)
endif()
foreach(isa IN LISTS isas)
  add_library(texel_${isa} OBJECT ${simd_sources})
  target_link_libraries(texel_${isa} PRIVATE texel_settings)
  target_compile_definitions(texel_${isa} PRIVATE TX_ISA=${isa})
  target_compile_options(texel_${isa} PRIVATE ${${isa}_flags}
    $<$<C_COMPILER_ID:GNU>:--param=vect-epilogues-nomask=0>)
  target_sources(texel_core PRIVATE $<TARGET_OBJECTS:texel_${isa}>)
endforeach()

include(cmake/cuda.cmake)

add_library(texel_cli STATIC ${cli_sources})
target_link_libraries(texel_cli PUBLIC texel_core)
add_executable(texel src/cli/main.c)
target_link_libraries(texel PRIVATE texel_cli)

include(cmake/install.cmake)
include(tests/CMakeLists.txt OPTIONAL)
