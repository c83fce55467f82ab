find_package(GTest REQUIRED)
find_package(hwy REQUIRED)

# Tests build faster, and run fast enough, with little optimisation.
add_compile_options(-O1)
# The library and the programs must agree on this to share a precompiled header.
set(CMAKE_POSITION_INDEPENDENT_CODE OFF)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
compile_by_folder(test_support)
target_include_directories(test_support PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(test_support PUBLIC PIXFUSE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(test_support PUBLIC pixfuse GTest::gmock GTest::gtest_main)
target_precompile_headers(test_support PRIVATE <gtest/gtest.h> <gmock/gmock.h>)

# Builds every source file in a folder into the test program <folder>_tests.
function(add_test_folder folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(sources)
    add_executable(${folder}_tests ${sources})
    compile_by_folder(${folder}_tests)
    target_link_libraries(${folder}_tests PRIVATE test_support)
    target_precompile_headers(${folder}_tests REUSE_FROM test_support)
    add_test(NAME ${folder} COMMAND ${folder}_tests --gtest_brief=1)
  endif()
endfunction()

add_test_folder(unit)
add_test_folder(conformance)
add_test_folder(cpu)
add_test_folder(io)
add_test_folder(jobs)
add_test_folder(faults)
add_test_folder(fuzz)
target_link_libraries(fuzz_tests PRIVATE pixfuse_commands)
add_test_folder(focus)
add_test_folder(video)
target_link_libraries(video_tests PRIVATE hwy::hwy)
add_library(fake_camera MODULE video/fake_camera/fake_camera.cpp)
set_target_properties(fake_camera PROPERTIES POSITION_INDEPENDENT_CODE ON)

# It links as a user's program does. test_surface.py runs it.
add_executable(surface surface/surface.cpp)
target_link_libraries(surface PRIVATE pixfuse::pixfuse)

# The kernels that this program compiles and loads are sanitized, and need the run-time libraries.
find_package(Boost REQUIRED CONFIG COMPONENTS context)
add_test_folder(emulator)
target_link_libraries(emulator_tests PRIVATE Boost::context ${CMAKE_DL_LIBS})
target_link_options(emulator_tests PRIVATE -fsanitize=address,undefined LINKER:--no-as-needed)
set_source_files_properties(emulator/host_compiler.cpp PROPERTIES
  COMPILE_DEFINITIONS PIXFUSE_HOST_COMPILER="${CMAKE_CXX_COMPILER}")
set_source_files_properties(emulator/blocks.cpp PROPERTIES
  COMPILE_OPTIONS -O3 SKIP_PRECOMPILE_HEADERS ON)

# The emulator behind the driver's own interface, on which the tests of the GPU API run too.
file(GLOB stand_in_sources CONFIGURE_DEPENDS emulator/driver/*.cpp)
add_library(stand_in SHARED ${stand_in_sources} emulator/blocks.cpp emulator/host_compiler.cpp)
set_target_properties(stand_in PROPERTIES OUTPUT_NAME cuda SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY stand_in)
target_include_directories(stand_in PRIVATE . ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(stand_in PRIVATE PIXFUSE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(stand_in PRIVATE Boost::context ${CMAKE_DL_LIBS})
set_target_properties(stand_in PROPERTIES POSITION_INDEPENDENT_CODE ON)
set(stand_in_arguments --gtest_brief=1
  --gtest_filter=GpuApi*:GpuTransfers.*:GpuFaults.*:GpuOutputs.*:-*TooLargeToStage*)
set(stand_in_environment
  "LD_LIBRARY_PATH=$<TARGET_FILE_DIR:stand_in>;PIXFUSE_NVRTC=$<TARGET_FILE:stand_in>;PIXFUSE_CACHE_DIR=$<TARGET_FILE_DIR:stand_in>/cache")
add_test(NAME stand_in COMMAND unit_tests ${stand_in_arguments})
set_tests_properties(stand_in PROPERTIES ENVIRONMENT "${stand_in_environment}")

# The long ones start first, so that no core is idle at the end.
set_tests_properties(conformance PROPERTIES COST 4)
set_tests_properties(unit emulator PROPERTIES COST 2)

if(PIXFUSE_SANITIZERS)
  include(sanitizers.cmake)
endif()
