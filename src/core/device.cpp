#include "pixfuse/device.hpp"

#include <charconv>

#include "core/fail.hpp"

namespace pixfuse {

Device Device::parse(std::string_view name) {
  if (name == "auto") return {};
  if (name == "cpu") return cpu();
  if (name == "cuda") return cuda();
  if (name == "reference") return reference();
  if (constexpr std::string_view kPrefix = "cuda:"; name.starts_with(kPrefix)) {
    const char* end = name.data() + name.size();
    int index = -1;
    if (std::from_chars(name.data() + kPrefix.size(), end, index).ptr == end && index >= 0) {
      return cuda(index);
    }
  }
  fail(Category::argument, "unknown device '", name, "'; use auto, cpu, cuda, cuda:N or reference");
}

std::string to_string(Device device) {
  switch (device.kind()) {
    case Device::Kind::automatic: return "auto";
    case Device::Kind::cpu: return "cpu";
    case Device::Kind::cuda: return concat("cuda:", device.index());
    case Device::Kind::reference: return "reference";
  }
  return "unknown";
}

}  // namespace pixfuse
