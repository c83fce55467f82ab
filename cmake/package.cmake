# The library as others use it: a shared one, with the rules that install it.
#
# The target `pixfuse` is a static archive of the same objects, for the tests of inner parts.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
include(${CMAKE_CURRENT_LIST_DIR}/public_symbols.cmake)

set(symbols ${PROJECT_BINARY_DIR}/public_symbols.map)
write_public_symbols(${PROJECT_SOURCE_DIR}/include/pixfuse ${symbols})

add_library(pixfuse_shared SHARED $<TARGET_OBJECTS:pixfuse>)
add_library(pixfuse::pixfuse ALIAS pixfuse_shared)
target_compile_features(pixfuse_shared PUBLIC cxx_std_20)
target_include_directories(pixfuse_shared PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(pixfuse_shared PRIVATE pixfuse)
# Its threads and exit handlers outlive any dlclose, so it stays loaded.
target_link_options(pixfuse_shared PRIVATE
  LINKER:--version-script=${symbols},--no-undefined,-z,nodelete)
set_target_properties(pixfuse_shared PROPERTIES
  OUTPUT_NAME pixfuse
  EXPORT_NAME pixfuse
  LINKER_LANGUAGE CXX
  LINK_DEPENDS ${symbols}
  SOVERSION 1 # Rises when a public struct changes, which a built program would misread.
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

if(NOT PIXFUSE_INSTALL)
  return()
endif()

# A wheel takes the component `runtime`, and not `development`.
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/pixfuse)
install(TARGETS pixfuse_shared EXPORT pixfuse
  LIBRARY COMPONENT runtime NAMELINK_COMPONENT development
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ TYPE INCLUDE COMPONENT development
  PATTERN internal EXCLUDE)
install(EXPORT pixfuse NAMESPACE pixfuse:: FILE pixfuse-config.cmake
  DESTINATION ${package_folder} COMPONENT development)
write_basic_package_version_file(pixfuse-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/pixfuse-config-version.cmake
  DESTINATION ${package_folder} COMPONENT development)

if(TARGET pixfuse_video)
  install(TARGETS pixfuse_video
    LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/pixfuse COMPONENT runtime)
endif()

if(TARGET pixfuse_cli)
  file(RELATIVE_PATH to_library ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(pixfuse_cli PROPERTIES INSTALL_RPATH $ORIGIN/${to_library})
  install(TARGETS pixfuse_cli RUNTIME COMPONENT runtime)

  # A wheel's own prefix is the package's folder, where no shell looks.
  set(share ${CMAKE_INSTALL_DATADIR})
  if(SKBUILD)
    set(share ${SKBUILD_DATA_DIR}/share)
  endif()
  set(scripts ${PROJECT_SOURCE_DIR}/cli/completions)
  install(FILES ${scripts}/pixfuse.bash RENAME pixfuse
    DESTINATION ${share}/bash-completion/completions COMPONENT runtime)
  install(FILES ${scripts}/_pixfuse DESTINATION ${share}/zsh/site-functions COMPONENT runtime)
  install(FILES ${scripts}/pixfuse.fish
    DESTINATION ${share}/fish/vendor_completions.d COMPONENT runtime)
endif()
