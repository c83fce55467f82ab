find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
find_package(ZLIB REQUIRED)
find_package(pugixml REQUIRED)
find_package(nlohmann_json 3 REQUIRED)
# 4.5 is the first whose error handlers belong to a file, and not to the whole process.
find_package(TIFF 4.5 REQUIRED)
find_library(LCMS_LIBRARY lcms2 REQUIRED)
find_path(LCMS_INCLUDE_DIR lcms2.h REQUIRED)
find_library(WEBP_LIBRARY webp REQUIRED)
find_library(WEBP_DEMUX_LIBRARY webpdemux REQUIRED)
find_path(WEBP_INCLUDE_DIR webp/demux.h REQUIRED)

file(GLOB_RECURSE io_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.cpp)
target_sources(pixfuse PRIVATE ${io_sources})
target_include_directories(pixfuse SYSTEM PRIVATE ${LCMS_INCLUDE_DIR} ${WEBP_INCLUDE_DIR})
target_link_libraries(pixfuse PRIVATE
  JPEG::JPEG PNG::PNG ZLIB::ZLIB TIFF::TIFF pugixml::pugixml nlohmann_json::nlohmann_json
  ${LCMS_LIBRARY}
  ${WEBP_DEMUX_LIBRARY} ${WEBP_LIBRARY})
