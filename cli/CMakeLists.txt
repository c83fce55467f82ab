find_package(CLI11 REQUIRED)
find_package(nlohmann_json 3 REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(pixfuse_cli ${sources})
target_include_directories(pixfuse_cli PRIVATE .)
target_link_libraries(pixfuse_cli PRIVATE pixfuse::pixfuse CLI11::CLI11 nlohmann_json::nlohmann_json)
set_target_properties(pixfuse_cli PROPERTIES
  OUTPUT_NAME pixfuse RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# CLI11 is slow to optimise, and runs once.
set_source_files_properties(arguments.cpp PROPERTIES COMPILE_OPTIONS -O0)
