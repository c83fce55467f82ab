find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)

file(GLOB io_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.cpp)
target_sources(pixfuse PRIVATE ${io_sources})
target_link_libraries(pixfuse PRIVATE JPEG::JPEG PNG::PNG)
