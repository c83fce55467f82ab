# Writes OUTPUT, a source file that holds the text of every file that NVRTC may include.
file(GLOB names RELATIVE ${ROOT} ${ROOT}/cuda/kernels/* ${ROOT}/primitives/scalar/*)
set(entries "")
foreach(name IN LISTS names)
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
