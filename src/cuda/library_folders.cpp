#include "cuda/library_folders.hpp"

#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "core/fail.hpp"
#include "core/own_folder.hpp"

namespace pixfuse::cuda {

std::vector<std::string> library_folders(std::string_view wheel) {
  std::vector<std::string> folders;
  // In a Python environment this library is in pixfuse/lib, beside the other packages.
  const std::filesystem::path package = own_folder().parent_path();
  if (std::error_code error; package.is_absolute() && exists(package / "__init__.py", error)) {
    const std::string site = package.parent_path();
    folders.insert(folders.end(),
                   {concat(site, "/nvidia/cu13/lib/"), concat(site, "/nvidia/", wheel, "/lib/"),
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

}  // namespace pixfuse::cuda
