# Most of the time to compile a file goes on the standard library's templates, so the files of each
# folder are compiled as one. A name in an unnamed namespace must therefore be unique in its folder.
# A file with flags of its own is compiled apart.
#
# -DPIXFUSE_UNITY=OFF takes three times as long from clean, and less after a small edit.
option(PIXFUSE_UNITY "Compile the files of each folder as one" ON)

function(compile_by_folder target)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(IS_PREFIX PROJECT_SOURCE_DIR "${folder}" is_ours)
    cmake_path(IS_PREFIX PROJECT_BINARY_DIR "${folder}" is_generated)
    # Highway includes each of its kernels' files again for every instruction set.
    if(is_ours AND NOT is_generated AND NOT folder MATCHES /cpu/kernels)
      file(RELATIVE_PATH group ${PROJECT_SOURCE_DIR} ${folder})
      string(MAKE_C_IDENTIFIER ${group} group)
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${PIXFUSE_UNITY} UNITY_BUILD_MODE GROUP)
  # GCC takes an included source for a header, in which such types would be a mistake.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endfunction()
