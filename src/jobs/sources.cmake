find_package(nlohmann_json 3 REQUIRED)

file(GLOB_RECURSE jobs_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.cpp)
target_sources(pixfuse PRIVATE ${jobs_sources})
target_link_libraries(pixfuse PRIVATE nlohmann_json::nlohmann_json)
