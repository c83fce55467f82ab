#include "cuda/jit/nvrtc.hpp"

#include <cstdlib>
#include <filesystem>
#include <memory>

#include "core/fail.hpp"
#include "core/own_folder.hpp"
#include "cuda/jit/embedded.hpp"
#include "cuda/shared_library.hpp"

namespace pixfuse::cuda {
namespace {

using Program = void*;

struct NvrtcApi {
  int (*version)(int*, int*);
  const char* (*error_string)(int);
  int (*architecture_count)(int*);
  int (*architectures)(int*);
  int (*create)(Program*, const char*, const char*, int, const char* const*, const char* const*);
  int (*destroy)(Program*);
  int (*compile)(Program, int, const char* const*);
  int (*log_size)(Program, std::size_t*);
  int (*log)(Program, char*);
  int (*cubin_size)(Program, std::size_t*);
  int (*cubin)(Program, char*);
  int (*ptx_size)(Program, std::size_t*);
  int (*ptx)(Program, char*);
};

/// The newest major version of CUDA that the driver runs, or that NVRTC may have if there is no
/// driver. What a newer NVRTC compiles would not load.
int newest_usable_major() {
  const SharedLibrary library("libcuda.so.1");
  if (!library.is_open()) return 13;
  int (*driver_version)(int*) = nullptr;
  library.bind(driver_version, "cuDriverGetVersion");
  int version = 0;
  return driver_version(&version) == 0 && version < 13000 ? 12 : 13;
}

/// Where to look, in order. Each ends in a slash, but for one that is empty and leaves it to the
/// loader.
std::vector<std::string> library_folders() {
  std::vector<std::string> folders;
  // In a Python environment this library is in pixfuse/lib, beside the other packages.
  const std::filesystem::path package = own_folder().parent_path();
  if (std::error_code error; package.is_absolute() && exists(package / "__init__.py", error)) {
    const std::string site = package.parent_path();
    folders.insert(folders.end(),
                   {concat(site, "/nvidia/cu13/lib/"), concat(site, "/nvidia/cuda_nvrtc/lib/"),
                    concat(site, "/torch/lib/")});
  }
  folders.emplace_back("");  // which also finds a copy that PyTorch has loaded
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"}) {
    if (const char* root = std::getenv(variable); root != nullptr && *root != '\0') {
      folders.insert(folders.end(), {concat(root, "/lib64/"), concat(root, "/lib/")});
    }
  }
  folders.emplace_back("/usr/local/cuda/lib64/");
  return folders;
}

SharedLibrary find_library() {
  if (const char* named = std::getenv("PIXFUSE_NVRTC"); named != nullptr && *named != '\0') {
    SharedLibrary library(named);
    if (!library.is_open()) fail(Category::device, "PIXFUSE_NVRTC cannot be opened: ", dlerror());
    return library;
  }
  const std::vector<std::string> folders = library_folders();
  const int newest = newest_usable_major();
  for (int major = newest; major >= 12; --major) {
    for (const std::string& folder : folders) {
      SharedLibrary library(concat(folder, "libnvrtc.so.", major));
      if (library.is_open()) return library;
    }
  }
  fail(Category::device, "NVRTC (libnvrtc.so.", newest,
       "), which compiles the kernels, was not found. Install the CUDA toolkit; or, with "
       "the Python package, run pip install 'pixfuse[cuda]'; or run 'pip install ",
       newest == 12 ? "nvidia-cuda-nvrtc-cu12" : "nvidia-cuda-nvrtc==13.*",
       "' and set PIXFUSE_NVRTC to the path of its libnvrtc.so.", newest);
}

NvrtcApi open_nvrtc() {
  const SharedLibrary library = find_library();
  NvrtcApi api{};
  library.bind(api.version, "nvrtcVersion");
  library.bind(api.error_string, "nvrtcGetErrorString");
  library.bind(api.architecture_count, "nvrtcGetNumSupportedArchs");
  library.bind(api.architectures, "nvrtcGetSupportedArchs");
  library.bind(api.create, "nvrtcCreateProgram");
  library.bind(api.destroy, "nvrtcDestroyProgram");
  library.bind(api.compile, "nvrtcCompileProgram");
  library.bind(api.log_size, "nvrtcGetProgramLogSize");
  library.bind(api.log, "nvrtcGetProgramLog");
  library.bind(api.cubin_size, "nvrtcGetCUBINSize");
  library.bind(api.cubin, "nvrtcGetCUBIN");
  library.bind(api.ptx_size, "nvrtcGetPTXSize");
  library.bind(api.ptx, "nvrtcGetPTX");

  // NVRTC opens its built-ins by name alone, so it finds them outside the loader's path only if
  // they are open already.
  int major = 0;
  int minor = 0;
  api.version(&major, &minor);
  Dl_info found{};
  dladdr(reinterpret_cast<void*>(api.version), &found);
  const auto folder = std::filesystem::path(found.dli_fname).parent_path();
  const SharedLibrary builtins(folder / concat("libnvrtc-builtins.so.", major, '.', minor));
  return api;
}

const NvrtcApi& nvrtc() {
  static const NvrtcApi api = open_nvrtc();
  return api;
}

void check(int status) {
  if (status != 0) fail(Category::device, "NVRTC failed: ", nvrtc().error_string(status));
}

std::string fetch(Program program, int (*size_of)(Program, std::size_t*),
                  int (*get)(Program, char*)) {
  std::size_t size = 0;
  check(size_of(program, &size));
  std::string bytes(size, '\0');
  check(get(program, bytes.data()));
  return bytes;
}

}  // namespace

bool has_nvrtc() try {
  nvrtc();
  return true;
} catch (const Error&) {
  return false;
}

std::string nvrtc_version() {
  int major = 0;
  int minor = 0;
  check(nvrtc().version(&major, &minor));
  return concat(major, '.', minor);
}

Target nvrtc_target(int capability) {
  int count = 0;
  check(nvrtc().architecture_count(&count));
  std::vector<int> known(count);
  check(nvrtc().architectures(known.data()));
  int nearest = 0;
  for (const int architecture : known) {
    if (architecture <= capability) nearest = std::max(nearest, architecture);
  }
  if (nearest == 0) {
    fail(Category::device, "NVRTC ", nvrtc_version(), " cannot compile for sm_", capability);
  }
  const bool ptx = nearest != capability;
  return {{concat("--gpu-architecture=", ptx ? "compute_" : "sm_", nearest), "--std=c++17",
           "--fmad=false", "--ftz=false", "--device-int128", "--device-as-default-execution-space"},
          ptx};
}

std::string nvrtc_compile(const std::string& text, const Target& target) {
  std::vector<const char*> names;
  std::vector<const char*> contents;
  for (const EmbeddedFile& file : embedded_files()) {
    names.push_back(file.name);
    contents.push_back(file.text);
  }
  std::vector<const char*> options;
  options.reserve(target.options.size());
  for (const std::string& option : target.options) options.push_back(option.c_str());

  const NvrtcApi& api = nvrtc();
  Program program = nullptr;
  check(api.create(&program, text.c_str(), "pass.cu", static_cast<int>(names.size()),
                   contents.data(), names.data()));
  const std::unique_ptr<Program, int (*)(Program*)> owner(&program, api.destroy);
  if (api.compile(program, static_cast<int>(options.size()), options.data()) != 0) {
    fail(Category::device, "NVRTC ", nvrtc_version(), " could not compile a kernel:\n",
         fetch(program, api.log_size, api.log).c_str(), "\nThe kernel was:\n", text);
  }
  return target.ptx ? fetch(program, api.ptx_size, api.ptx)
                    : fetch(program, api.cubin_size, api.cubin);
}

}  // namespace pixfuse::cuda
