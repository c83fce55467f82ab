include(cpu.cmake)
include(gpu.cmake)

find_package(JPEG REQUIRED)
add_executable(decode_alone EXCLUDE_FROM_ALL decode_alone.cpp)
target_link_libraries(decode_alone PRIVATE JPEG::JPEG)
