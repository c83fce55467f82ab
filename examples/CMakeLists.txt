add_executable(demo demo.cpp chart.cpp)
target_link_libraries(demo PRIVATE pixfuse::pixfuse)
target_compile_definitions(demo PRIVATE KERNEL_FILE="${CMAKE_CURRENT_SOURCE_DIR}/kernel9.csv")
