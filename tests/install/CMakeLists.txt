# An outside project. It finds an installed pixfuse, or with PIXFUSE_SOURCE builds its own.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

if(PIXFUSE_SOURCE)
  add_subdirectory(${PIXFUSE_SOURCE} pixfuse)
else()
  find_package(pixfuse 0.1 REQUIRED)
endif()

# Debian's small package of OpenCV's core has no CMake files.
find_path(opencv_headers opencv2/core.hpp PATH_SUFFIXES opencv4 REQUIRED)
find_path(opencv_config opencv2/cvconfig.h PATH_SUFFIXES opencv4 REQUIRED)
find_library(opencv_core opencv_core REQUIRED)

add_executable(consumer consumer.cpp)
target_include_directories(consumer SYSTEM PRIVATE ${opencv_headers} ${opencv_config})
target_link_libraries(consumer PRIVATE pixfuse::pixfuse ${opencv_core})
