include(GNUInstallDirs)
option(PIXFUSE_VIDEO "Build the video module, if FFmpeg and SDL2 are found" ON)

file(GLOB video_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.cpp)
target_sources(pixfuse PRIVATE ${video_sources})
target_link_libraries(pixfuse PRIVATE ${CMAKE_DL_LIBS})
set_source_files_properties(video/colour.cpp PROPERTIES
  COMPILE_OPTIONS "$<$<NOT:$<CONFIG:Debug>>:-O3>;-fno-trapping-math")

find_package(PkgConfig)
if(PIXFUSE_VIDEO AND PKG_CONFIG_FOUND)
  # These are the libraries of FFmpeg 5.1.
  pkg_check_modules(VIDEO_LIBRARIES IMPORTED_TARGET libavdevice>=59.7 libavformat>=59.27
    libavcodec>=59.37 libswscale libswresample libavutil sdl2)
endif()

set(video_packages "FFmpeg 5.1 or later")
if(PIXFUSE_VIDEO AND VIDEO_LIBRARIES_FOUND)
  string(REGEX MATCH "^[0-9]+" major ${VIDEO_LIBRARIES_libavdevice_VERSION})
  set(video_packages "on Debian or Ubuntu: apt install libavdevice${major} libsdl2-2.0-0")

  # The library looks for it beside its own binary, and in <libdir>/pixfuse of its prefix.
  file(GLOB module_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/module/*.cpp)
  add_library(pixfuse_video MODULE ${module_sources})
  target_include_directories(pixfuse_video PRIVATE . ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(pixfuse_video PRIVATE PkgConfig::VIDEO_LIBRARIES)
  target_link_options(pixfuse_video PRIVATE LINKER:--no-undefined)
  compile_by_folder(pixfuse_video)
  set_target_properties(pixfuse_video PROPERTIES
    PREFIX "" OUTPUT_NAME pixfuse-video LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
    CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  # Whatever uses the library may load it.
  add_dependencies(pixfuse pixfuse_video)
elseif(PIXFUSE_VIDEO)
  message(WARNING "FFmpeg 5.1 or later, SDL2 or pkg-config is missing, so video is only Y4M. "
    "On Debian or Ubuntu: apt install pkg-config libavdevice-dev libsdl2-dev")
endif()

set_property(SOURCE video/module.cpp PROPERTY COMPILE_DEFINITIONS
  PIXFUSE_FFMPEG_PACKAGES="${video_packages}" PIXFUSE_LIBDIR="${CMAKE_INSTALL_LIBDIR}"
  PIXFUSE_FULL_LIBDIR="${CMAKE_INSTALL_FULL_LIBDIR}")
