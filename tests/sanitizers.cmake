# The C++ tests once more, under sanitizers: `ctest -L address` and `ctest -L thread`.
#
# Compiling is most of the cost, so only the code under test is compiled again, and for this
# machine's best instruction set alone. The tests' own objects, and all else, are the plain ones.
set(src ${PROJECT_SOURCE_DIR}/src)
set(cli ${PROJECT_SOURCE_DIR}/cli)

set(tsan_options TSAN_OPTIONS=suppressions='${CMAKE_CURRENT_SOURCE_DIR}/unseen_by_tsan.txt')

# Makes the library <kind>_objects, whose objects take the place of their namesakes in an archive.
# So its sources are whole folders, each of which is one object there.
function(add_sanitized_objects kind sources)
  add_library(${kind}_objects OBJECT ${sources})
  target_include_directories(${kind}_objects PRIVATE
    $<TARGET_PROPERTY:pixfuse,INCLUDE_DIRECTORIES> ${cli})
  target_compile_definitions(${kind}_objects PRIVATE HWY_COMPILE_ONLY_STATIC)
  # The plain build sees to warnings. Sanitizers cause false ones.
  target_compile_options(${kind}_objects PRIVATE -Og -march=native -w ${ARGN})
  target_link_options(${kind}_objects INTERFACE ${ARGN})
  compile_by_folder(${kind}_objects)
  set_target_properties(${kind}_objects PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endfunction()

# Links the program <plain>_<kind>. Of an inline function, the linker keeps the copy that comes first.
function(relink plain kind)
  add_executable(${plain}_${kind} $<TARGET_OBJECTS:${kind}_objects> $<TARGET_OBJECTS:${plain}>)
  get_target_property(libraries ${plain} LINK_LIBRARIES)
  target_link_libraries(${plain}_${kind} PRIVATE ${kind}_objects pixfuse_commands pixfuse ${libraries})
  set_target_properties(${plain}_${kind} PROPERTIES LINKER_LANGUAGE CXX)
endfunction()

function(add_sanitized_test folder kind filter)
  relink(${folder}_tests ${kind})
  add_test(NAME ${folder}_${kind}
    COMMAND ${folder}_tests_${kind} --gtest_brief=1 --gtest_filter=${filter})
  set_tests_properties(${folder}_${kind} PROPERTIES LABELS ${kind} ENVIRONMENT ${tsan_options})
endfunction()

# AddressSanitizer and UBSan: the library and the program's parsers. The reference stays plain,
# since it would be most of the tests' time; and two files have definitions of their own.
get_target_property(sources pixfuse SOURCES)
list(FILTER sources INCLUDE REGEX "^${src}/")
list(FILTER sources EXCLUDE REGEX "/src/(reference/.*|core/version.cpp|video/module.cpp)$")
file(GLOB program CONFIGURE_DEPENDS ${cli}/*.cpp ${cli}/run/*.cpp)
list(FILTER program EXCLUDE REGEX "/(arguments|main).cpp$")
list(APPEND sources ${program})
# UBSan's checks of each pointer would double the time to compile. The fuzzers do have them.
add_sanitized_objects(address "${sources}" -fsanitize=address,undefined,float-cast-overflow
  -fno-sanitize=null,alignment,vptr,object-size,pointer-overflow -fno-sanitize-recover=all)
target_compile_definitions(address_objects PRIVATE _GLIBCXX_ASSERTIONS)

# tests/faults has an allocator of its own, and the emulator's kernels are sanitized as it is.
add_sanitized_test(unit address -*Nvrtc*)
add_sanitized_test(conformance address -*/reference:*/cpu_*_threads)
# The sanitizer holds freed memory back, which spoils a measure of it.
add_sanitized_test(cpu address -*_2_threads:Memory.*)
foreach(folder IN ITEMS io jobs fuzz focus video)
  add_sanitized_test(${folder} address *)
endforeach()
add_test(NAME stand_in_address COMMAND unit_tests_address ${stand_in_arguments})
set_tests_properties(stand_in_address PROPERTIES LABELS address ENVIRONMENT "${stand_in_environment}")

# ThreadSanitizer: all that the threads of these tests run. In plain code it would see the copies
# and the frees, but not the atomics that order them, and report races that are none.
list(FILTER sources EXCLUDE REGEX "^${src}/(cuda|focus)/")
add_sanitized_objects(thread "${sources}" -fsanitize=thread)

add_sanitized_test(unit thread *Thread*)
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
    ENVIRONMENT "${tsan_options};PIXFUSE_PROGRAM=$<TARGET_FILE:pixfuse_cli_thread>")
endif()
