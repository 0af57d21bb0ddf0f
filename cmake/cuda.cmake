# Adds the GPU path to texel_core if there is a CUDA compiler, and a stand-in that says so if not.
if(TEXEL_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
endif()

if(TEXEL_CUDA STREQUAL "REQUIRED" AND NOT CMAKE_CUDA_COMPILER)
  message(FATAL_ERROR "TEXEL_CUDA is REQUIRED, but no working nvcc was found")
elseif(NOT TEXEL_CUDA OR NOT CMAKE_CUDA_COMPILER)
  message(STATUS "texel: building for the CPU alone, without CUDA")
  target_sources(texel_core PRIVATE src/device/no_gpu.c)
  return()
endif()

enable_language(CUDA)
find_package(CUDAToolkit 12.8 REQUIRED)
message(STATUS "texel: building with CUDA ${CUDAToolkit_VERSION}")

file(GLOB cuda_host_sources CONFIGURE_DEPENDS src/*/cuda/*.c)
file(GLOB_RECURSE cuda_sources CONFIGURE_DEPENDS src/*.cu)

# The launchers use nothing of the C++ library, so the program starts without loading it.
add_library(texel_cuda_settings INTERFACE)
target_include_directories(texel_cuda_settings INTERFACE src .)
target_compile_features(texel_cuda_settings INTERFACE cuda_std_20)
target_compile_options(texel_cuda_settings INTERFACE "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false;--extended-lambda;--threads=0;-Xfatbin=-compress-all;-Xcompiler=-fno-exceptions,-fno-threadsafe-statics,-ffp-contract=off;$<$<BOOL:${TEXEL_WERROR}>:--Werror=all-warnings>>")

add_library(texel_cuda OBJECT ${cuda_sources})
target_link_libraries(texel_cuda PRIVATE texel_cuda_settings)
target_sources(texel_core PRIVATE ${cuda_host_sources} $<TARGET_OBJECTS:texel_cuda>)
target_link_libraries(texel_core PUBLIC CUDA::cudart_static)
target_link_options(texel_core INTERFACE LINKER:--as-needed)
