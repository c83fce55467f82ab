cmake_minimum_required(VERSION 3.22)
project(pixfuse VERSION 0.1.0 LANGUAGES C CXX)

option(PIXFUSE_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(PIXFUSE_WERROR "Make warnings errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# A fused multiply-add rounds differently, and results must not depend on the machine.
add_compile_options(-ffp-contract=off -Wall -Wextra $<$<BOOL:${PIXFUSE_WERROR}>:-Werror>)

add_subdirectory(src)
add_subdirectory(cli)
add_subdirectory(examples)
add_subdirectory(bench)
if(PIXFUSE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
