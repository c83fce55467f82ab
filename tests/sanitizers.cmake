# The C++ tests once more, under sanitizers: `ctest -L address` and `ctest -L thread`.
#
# Compiling is most of the cost, so only the code under test is compiled again, and for this
# machine's best instruction set alone. The tests' own objects, and all else, are the plain ones.
set(src ${PROJECT_SOURCE_DIR}/src)
set(cli ${PROJECT_SOURCE_DIR}/cli)

# Recording the whole stack of every allocation would be a good part of the time.
set(sanitizer_options ASAN_OPTIONS=malloc_context_size=4
  TSAN_OPTIONS=suppressions='${CMAKE_CURRENT_SOURCE_DIR}/unseen_by_tsan.txt')

# GCC 12's sanitizers can leave their own locks held in a child, if a thread was busy at the fork.
set(busy_fork Fork.NoChildHangsOnAPipelineThatAnotherThreadRuns)

# Makes the library <name>_objects, whose objects take the place of their namesakes in an archive.
# So its sources are whole folders, each of which is one object there.
function(add_sanitized_objects name sources)
  add_library(${name}_objects OBJECT ${sources})
  target_include_directories(${name}_objects PRIVATE
    $<TARGET_PROPERTY:pixfuse,INCLUDE_DIRECTORIES> ${cli})
  target_compile_definitions(${name}_objects PRIVATE HWY_COMPILE_ONLY_STATIC)
  # The plain build sees to warnings. Sanitizers cause false ones.
  target_compile_options(${name}_objects PRIVATE -Og -march=native -w ${ARGN})
  target_link_options(${name}_objects INTERFACE ${ARGN})
  compile_by_folder(${name}_objects)
  set_target_properties(${name}_objects PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endfunction()

# Links the program <plain>_<kind>, with any further objects. Of an inline function, the linker keeps
# the copy that comes first.
function(relink plain kind)
  add_executable(${plain}_${kind}
    $<TARGET_OBJECTS:${kind}_objects> ${ARGN} $<TARGET_OBJECTS:${plain}>)
  get_target_property(libraries ${plain} LINK_LIBRARIES)
  target_link_libraries(${plain}_${kind} PRIVATE ${kind}_objects pixfuse_commands pixfuse ${libraries})
  set_target_properties(${plain}_${kind} PROPERTIES LINKER_LANGUAGE CXX)
endfunction()

function(add_sanitized_test folder kind filter)
  relink(${folder}_tests ${kind} ${ARGN})
  add_test(NAME ${folder}_${kind}
    COMMAND ${folder}_tests_${kind} --gtest_brief=1 --gtest_filter=${filter})
  set_tests_properties(${folder}_${kind} PROPERTIES LABELS ${kind} ENVIRONMENT "${sanitizer_options}")
endfunction()

# AddressSanitizer and UBSan: the library and the program's parsers. The reference stays plain,
# since it would be most of the tests' time; and two files have definitions of their own.
get_target_property(library pixfuse SOURCES)
list(FILTER library INCLUDE REGEX "^${src}/")
list(FILTER library EXCLUDE REGEX "/src/(reference/.*|core/version.cpp|video/module.cpp)$")
set(kernel_sources ${library})
list(FILTER kernel_sources INCLUDE REGEX /cpu/kernels/)
list(FILTER library EXCLUDE REGEX /cpu/kernels/)
file(GLOB parsers CONFIGURE_DEPENDS ${cli}/*.cpp)
list(FILTER parsers EXCLUDE REGEX "/(arguments|main).cpp$")
# UBSan's checks of each pointer would double the time to compile. The fuzzers do have them.
set(address_flags -fsanitize=address,undefined,float-cast-overflow -D_GLIBCXX_ASSERTIONS
  -fno-sanitize=null,alignment,vptr,object-size,pointer-overflow -fno-sanitize-recover=all)
add_sanitized_objects(address "${library};${parsers}" ${address_flags})
add_sanitized_objects(address_kernels "${kernel_sources}" ${address_flags})
set(kernels $<TARGET_OBJECTS:address_kernels_objects>)

# tests/faults has an allocator of its own, and the emulator's kernels are sanitized as it is.
add_sanitized_test(unit address -*Nvrtc*:${busy_fork} ${kernels})
add_sanitized_test(conformance address -*/reference:*/cpu_*_threads ${kernels})
# The sanitizer holds freed memory back, which spoils a measure of it.
add_sanitized_test(cpu address -*_2_threads:Memory.* ${kernels})
# The JPEG decoder also reads strangers' bytes on the host.
add_sanitized_test(emulator address *Jpeg*/emulated ${kernels})
foreach(folder IN ITEMS io jobs fuzz video)
  add_sanitized_test(${folder} address * ${kernels})
endforeach()
# Its trials would spend minutes in a few kernels, which the tests above cover.
add_sanitized_test(focus address *)
add_test(NAME stand_in_address COMMAND unit_tests_address ${stand_in_arguments})
set_tests_properties(stand_in_address PROPERTIES LABELS address ENVIRONMENT "${stand_in_environment}")

# ThreadSanitizer: the code that starts threads, or shares objects between them. Where plain code has
# atomics, it would see the copies and frees but not what orders them, and report races that are none.
list(FILTER library EXCLUDE REGEX "^${src}/(cuda|focus)/")
add_sanitized_objects(thread "${library};${src}/cpu/kernels/kernels.cpp" -fsanitize=thread)

add_sanitized_test(unit thread *Thread*:-${busy_fork})
add_sanitized_test(conformance thread *Thread*:*Example*_7_threads:*Random*_7_threads)
# ThreadSanitizer cannot follow threads that are started after a fork.
add_sanitized_test(cpu thread ThreadPool.*:SharedExecutor.*:-*Fork*)
add_sanitized_test(jobs thread *)
add_sanitized_test(video thread LiveFeed.*:Clip.*)
if(PIXFUSE_PYTHON)
  relink(pixfuse_cli thread)
  add_test(NAME folders_thread WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMAND ${Python_EXECUTABLE} -m pytest tests/cli/test_folders.py)
  set_tests_properties(folders_thread PROPERTIES LABELS thread
    ENVIRONMENT "${sanitizer_options};PIXFUSE_PROGRAM=$<TARGET_FILE:pixfuse_cli_thread>")
endif()

# The plain run leaves the hashes of what the reference gave, so that these need not run it again.
set(outcomes ${CMAKE_CURRENT_BINARY_DIR}/reference_outcomes.txt)
set_tests_properties(conformance PROPERTIES
  FIXTURES_SETUP outcomes ENVIRONMENT PIXFUSE_TEST_SAVE_OUTCOMES=${outcomes})
set_property(TEST conformance_address conformance_thread PROPERTY FIXTURES_REQUIRED outcomes)
set_property(TEST conformance_address conformance_thread
  APPEND PROPERTY ENVIRONMENT PIXFUSE_TEST_LOAD_OUTCOMES=${outcomes})
set_tests_properties(conformance_address PROPERTIES COST 3)
