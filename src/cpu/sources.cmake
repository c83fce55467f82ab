find_package(hwy REQUIRED)
find_package(Threads REQUIRED)

file(GLOB_RECURSE cpu_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.cpp)
target_sources(pixfuse PRIVATE ${cpu_sources})
target_link_libraries(pixfuse PRIVATE hwy::hwy Threads::Threads)

# The plain loops are left to the vectoriser. It may assume that nothing reads floating-point flags
# or errno, which changes no result.
file(GLOB cpu_loops CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/kernels/loops/*.cpp)
set_source_files_properties(${cpu_loops} PROPERTIES
  COMPILE_OPTIONS "$<$<NOT:$<CONFIG:Debug>>:-O3>;-fno-trapping-math;-fno-math-errno")

# These vectorisers can miscompile Highway's emulated vectors (GCC bug 106322).
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 12.3)
  file(GLOB cpu_vectors CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/kernels/vectors/*.cpp)
  set_source_files_properties(${cpu_vectors} PROPERTIES COMPILE_OPTIONS -fno-tree-vectorize)
endif()
