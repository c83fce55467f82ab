#pragma once

#include <filesystem>

namespace pixfuse {

/// Of the program or shared library that this code is part of. Empty if that cannot be found.
std::filesystem::path own_folder();

}  // namespace pixfuse
