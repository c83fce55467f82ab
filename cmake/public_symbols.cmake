# Gives the linker's patterns for what the headers in `folder` declare. It relies on their layout:
# each declaration of the namespace starts at the left margin.
function(find_declared_symbols folder namespace result)
  file(GLOB headers CONFIGURE_DEPENDS ${folder}/*.hpp)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})
  set(patterns "")
  foreach(header IN LISTS headers)
    file(READ ${header} text)
    string(REPLACE "[[nodiscard]] " "" text "${text}")

    # Methods, but not those of a nested class, whose name would start with a capital.
    string(REGEX MATCHALL "\n(class|struct) [A-Za-z0-9]+" classes "${text}")
    list(TRANSFORM classes REPLACE ".* " "")
    foreach(class IN LISTS classes)
      list(APPEND patterns "${namespace}::${class}::[!A-Z]*" "${namespace}::${class}::${class}[!A-Za-z::]*")
    endforeach()

    string(REGEX MATCHALL "\n[A-Za-z][A-Za-z0-9_:<>,&* ]* [a-z0-9_]+\\(" functions "${text}")
    list(TRANSFORM functions REPLACE ".* ([a-z0-9_]+)\\(" "${namespace}::\\1[!a-z0-9_::]*")
    list(APPEND patterns ${functions})
  endforeach()
  list(REMOVE_DUPLICATES patterns)
  list(JOIN patterns ";\n" patterns)
  set(${result} "${patterns}" PARENT_SCOPE)
endfunction()

# Writes a linker script that exports the public API, and nothing else but what the program needs of
# internal/.
function(write_public_symbols folder script)
  find_declared_symbols(${folder} pixfuse public)
  find_declared_symbols(${folder}/internal pixfuse::jobs internal)
  file(CONFIGURE OUTPUT ${script} CONTENT [[{
global: extern "C++" {
typeinfo*pixfuse::Error;
vtable*pixfuse::Error;
${public};
${internal};
};
# An inner overload of a public name is hidden by its exact name.
local: *; extern "C++" { "pixfuse::to_string(pixfuse::BorderRule)"; };
};
]])
endfunction()
