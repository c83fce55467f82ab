find_package(CLI11 REQUIRED)
find_package(nlohmann_json 3 REQUIRED)

# All but `main` is a library, so that tests can reach its parts.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX /main\\.cpp$)
add_library(pixfuse_commands STATIC ${sources})
compile_by_folder(pixfuse_commands)
target_include_directories(pixfuse_commands PUBLIC .)
target_link_libraries(pixfuse_commands
  PUBLIC pixfuse::pixfuse PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)

add_executable(pixfuse_cli main.cpp)
target_link_libraries(pixfuse_cli PRIVATE pixfuse_commands)
set_target_properties(pixfuse_cli PROPERTIES
  OUTPUT_NAME pixfuse RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# CLI11 is slow to optimise, and runs once.
set_source_files_properties(arguments.cpp PROPERTIES COMPILE_OPTIONS -O0)
