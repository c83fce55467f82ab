add_library(pixfuse STATIC)
target_compile_features(pixfuse PUBLIC cxx_std_20)
target_include_directories(pixfuse PUBLIC ${PROJECT_SOURCE_DIR}/include PRIVATE .)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS
  core/*.cpp primitives/*.cpp steps/*.cpp plan/*.cpp reference/*.cpp engine/*.cpp focus/*.cpp)
target_sources(pixfuse PRIVATE ${sources})
set_source_files_properties(core/version.cpp PROPERTIES
  COMPILE_DEFINITIONS PIXFUSE_VERSION="${PROJECT_VERSION}")

# These have dependencies of their own.
include(cpu/sources.cmake)
include(cuda/sources.cmake)
include(io/sources.cmake)
include(video/sources.cmake)
include(jobs/sources.cmake)

compile_by_folder(pixfuse)
