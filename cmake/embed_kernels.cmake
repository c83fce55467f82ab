# Writes OUTPUT, a source file that holds the text of the NAMES under ROOT, for NVRTC to include.
set(entries "")
foreach(name IN LISTS NAMES)
  file(READ ${ROOT}/${name} text)
  string(APPEND entries "{\"${name}\", R\"embedded(${text})embedded\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"cuda/jit/embedded.hpp\"
std::span<const pixfuse::cuda::EmbeddedFile> pixfuse::cuda::embedded_files() {
static constexpr EmbeddedFile kFiles[] = {
${entries}};
return kFiles;
}
")
