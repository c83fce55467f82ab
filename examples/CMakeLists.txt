add_executable(demo demo.cpp chart.cpp)
target_link_libraries(demo PRIVATE pixfuse::pixfuse)
target_compile_definitions(demo PRIVATE KERNEL_FILE="${CMAKE_CURRENT_SOURCE_DIR}/kernel9.csv")

add_executable(camera_loop camera_loop.cpp)
target_link_libraries(camera_loop PRIVATE pixfuse::pixfuse)
# Where the video module lies until it is installed.
set_target_properties(camera_loop PROPERTIES BUILD_RPATH ${PROJECT_BINARY_DIR})

add_executable(stage stage.cpp chart.cpp)
target_link_libraries(stage PRIVATE pixfuse::pixfuse)
