find_package(hwy REQUIRED)
find_package(Threads REQUIRED)

file(GLOB_RECURSE cpu_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.cpp)
target_sources(pixfuse PRIVATE ${cpu_sources})
target_link_libraries(pixfuse PRIVATE hwy::hwy Threads::Threads)

# These vectorisers can miscompile Highway's emulated vectors (GCC bug 106322).
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 12.3)
  set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/kernels/kernels.cpp PROPERTIES
    COMPILE_OPTIONS -fno-tree-vectorize)
endif()
