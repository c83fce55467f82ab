file(GLOB_RECURSE cuda_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.cpp)
file(GLOB kernel_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
  ${CMAKE_CURRENT_LIST_DIR}/kernels/* ${CMAKE_CURRENT_SOURCE_DIR}/primitives/scalar/*)

set(embedded ${CMAKE_CURRENT_BINARY_DIR}/embedded_kernels.cpp)
# The names are part of the command, so that a new file is embedded however old its date is.
add_custom_command(
  OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DROOT=${CMAKE_CURRENT_SOURCE_DIR} -DOUTPUT=${embedded}
          "-DNAMES=${kernel_files}" -P ${PROJECT_SOURCE_DIR}/cmake/embed_kernels.cmake
  DEPENDS ${kernel_files} ${PROJECT_SOURCE_DIR}/cmake/embed_kernels.cmake
  COMMENT "Embedding the GPU kernels"
  VERBATIM)

find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
target_sources(pixfuse PRIVATE ${cuda_sources} ${embedded})
target_include_directories(pixfuse SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_libraries(pixfuse PRIVATE ${CMAKE_DL_LIBS})
