# A project of its own, since libFuzzer needs Clang. Only the parsers are compiled again, with
# coverage and sanitizers. The rest, such as the executors, comes from the build in PIXFUSE_BUILD.
cmake_minimum_required(VERSION 3.22)
project(fuzzer LANGUAGES CXX)
cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../../..)

file(GLOB_RECURSE steps CONFIGURE_DEPENDS ${root}/src/steps/*.cpp ${root}/src/primitives/*.cpp)
file(GLOB parsers CONFIGURE_DEPENDS
  ${root}/src/core/fail.cpp ${root}/src/core/limits.cpp ${root}/src/core/matrix.cpp
  ${root}/src/video/y4m.cpp ${root}/src/cuda/jit/disk_cache.cpp
  ${root}/cli/kernel_table.cpp ${root}/cli/text_file.cpp ${root}/src/jobs/journal*.cpp)
file(GLOB_RECURSE formats CONFIGURE_DEPENDS ${root}/src/io/*.cpp)
file(GLOB targets CONFIGURE_DEPENDS ../*.cpp)
list(FILTER targets EXCLUDE REGEX _test\\.cpp$)

add_executable(fuzzer main.cpp ${targets} ${steps} ${parsers} ${formats})
target_compile_features(fuzzer PRIVATE cxx_std_20)
target_include_directories(fuzzer PRIVATE ${root}/include ${root}/src ${root}/cli ${root}/tests)
target_precompile_headers(fuzzer PRIVATE <algorithm> <cmath> <filesystem> <fstream> <functional>
  <map> <memory> <optional> <set> <span> <string> <variant> <vector>)
set(sanitize -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_compile_options(fuzzer PRIVATE
  ${sanitize} -O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS -Wno-deprecated-declarations)
target_link_options(fuzzer PRIVATE ${sanitize})
target_link_libraries(fuzzer PRIVATE
  ${PIXFUSE_BUILD}/cli/libpixfuse_commands.a ${PIXFUSE_BUILD}/src/libpixfuse.a
  hwy jpeg png z tiff pugixml lcms2 webpdemux webp)
