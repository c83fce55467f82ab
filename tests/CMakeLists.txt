find_package(GTest REQUIRED)
find_package(hwy REQUIRED)

# Tests build faster, and run fast enough, with little optimisation.
add_compile_options(-O1)
# The library and the programs must agree on this to share a precompiled header.
set(CMAKE_POSITION_INDEPENDENT_CODE OFF)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(test_support PUBLIC PIXFUSE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(test_support PUBLIC pixfuse GTest::gmock GTest::gtest_main)
target_precompile_headers(test_support PRIVATE <gtest/gtest.h> <gmock/gmock.h>)

# Builds every source file in a folder into the test program <folder>_tests.
function(add_test_folder folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(sources)
    add_executable(${folder}_tests ${sources})
    target_link_libraries(${folder}_tests PRIVATE test_support)
    target_precompile_headers(${folder}_tests REUSE_FROM test_support)
    add_test(NAME ${folder} COMMAND ${folder}_tests --gtest_brief=1)
  endif()
endfunction()

add_test_folder(unit)
add_test_folder(conformance)
add_test_folder(cpu)
add_test_folder(io)
add_test_folder(cli)
target_link_libraries(cli_tests PRIVATE pixfuse_commands)
add_test_folder(focus)
add_test_folder(video)
target_link_libraries(video_tests PRIVATE hwy::hwy)
add_library(fake_camera MODULE video/fake_camera/fake_camera.cpp)
set_target_properties(fake_camera PROPERTIES POSITION_INDEPENDENT_CODE ON)

# The kernels that this program compiles and loads are sanitized, and need the run-time libraries.
find_package(Boost REQUIRED CONFIG COMPONENTS context)
add_test_folder(emulator)
target_link_libraries(emulator_tests PRIVATE Boost::context ${CMAKE_DL_LIBS})
target_link_options(emulator_tests PRIVATE -fsanitize=address,undefined LINKER:--no-as-needed)
set_source_files_properties(emulator/emulated_gpu.cpp PROPERTIES
  COMPILE_DEFINITIONS PIXFUSE_HOST_COMPILER="${CMAKE_CXX_COMPILER}")
set_source_files_properties(emulator/blocks.cpp PROPERTIES
  COMPILE_OPTIONS -O3 SKIP_PRECOMPILE_HEADERS ON)
