file(GLOB_RECURSE cuda_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.cpp)
file(GLOB kernel_files CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/kernels/*
  ${CMAKE_CURRENT_SOURCE_DIR}/primitives/scalar/*)

set(embedded ${CMAKE_CURRENT_BINARY_DIR}/embedded_kernels.cpp)
add_custom_command(
  OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DROOT=${CMAKE_CURRENT_SOURCE_DIR} -DOUTPUT=${embedded}
          -P ${PROJECT_SOURCE_DIR}/cmake/embed_kernels.cmake
  DEPENDS ${kernel_files} ${PROJECT_SOURCE_DIR}/cmake/embed_kernels.cmake
  COMMENT "Embedding the GPU kernels")

find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
target_sources(pixfuse PRIVATE ${cuda_sources} ${embedded})
target_include_directories(pixfuse SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_libraries(pixfuse PRIVATE ${CMAKE_DL_LIBS})
