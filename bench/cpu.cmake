# `cmake --build build --target cpu_bench` fills build/cpu_bench. With its copies of the scripts, the
# kernel and Highway, that folder also runs on another machine.
find_package(hwy REQUIRED)
set(folder ${PROJECT_BINARY_DIR}/cpu_bench)

add_library(cpu_bridge MODULE EXCLUDE_FROM_ALL cpu_bridge.cpp)
target_include_directories(cpu_bridge PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(cpu_bridge PRIVATE pixfuse hwy::hwy)
target_link_options(cpu_bridge PRIVATE LINKER:--as-needed)
set_target_properties(cpu_bridge PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${folder} BUILD_RPATH $ORIGIN)

set(companions ${CMAKE_CURRENT_LIST_DIR}/cpu_vs_opencv.py ${CMAKE_CURRENT_LIST_DIR}/cpu_workloads.py
  ${CMAKE_CURRENT_LIST_DIR}/cpu_report.py ${PROJECT_SOURCE_DIR}/examples/kernel9.csv)
get_target_property(hwy_type hwy::hwy TYPE)
if(hwy_type STREQUAL SHARED_LIBRARY)
  list(APPEND companions $<TARGET_SONAME_FILE:hwy::hwy>)
endif()
add_custom_target(cpu_bench COMMAND ${CMAKE_COMMAND} -E copy ${companions} ${folder})
add_dependencies(cpu_bench cpu_bridge)
