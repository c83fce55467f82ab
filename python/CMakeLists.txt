# Leaves the whole package in build/python/pixfuse, where PYTHONPATH=build/python finds it.
if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.26)
  set(stable_abi OPTIONAL_COMPONENTS Development.SABIModule)
endif()
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${stable_abi})
# nanobind takes this target as leave to use the stable ABI. On Linux it links nothing.
if(NOT TARGET Python::SABIModule)
  add_library(Python::SABIModule ALIAS Python::Module)
endif()

if(NOT nanobind_DIR)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
    OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
endif()
find_package(nanobind CONFIG REQUIRED)

set(package ${CMAKE_CURRENT_BINARY_DIR}/pixfuse)
file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(_core STABLE_ABI NB_SUPPRESS_WARNINGS NB_DOMAIN pixfuse ${sources})
compile_by_folder(_core)
target_link_libraries(_core PRIVATE pixfuse::pixfuse)
set_target_properties(_core PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH $ORIGIN/${CMAKE_INSTALL_LIBDIR})

file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS pixfuse/*.py pixfuse/*.pyi pixfuse/py.typed)
foreach(module IN LISTS modules)
  cmake_path(GET module FILENAME name)
  file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC COPY_ON_ERROR)
endforeach()

set(stubs ${package}/_builder.pyi ${package}/_functions.pyi)
add_custom_command(
  OUTPUT ${stubs}
  COMMAND ${Python_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/write_stubs.py ${package}
  DEPENDS _core pixfuse::pixfuse write_stubs.py ${modules}
  COMMENT "Writing the type stubs of the steps")
add_custom_target(python_package ALL DEPENDS ${stubs})

# scikit-build-core adds the modules, and makes the package's folder the prefix.
if(SKBUILD)
  install(TARGETS _core LIBRARY DESTINATION . COMPONENT runtime)
  install(FILES ${stubs} DESTINATION . COMPONENT runtime)
  install(FILES _pixfuse_command.py DESTINATION ${SKBUILD_PLATLIB_DIR} COMPONENT runtime)
endif()
