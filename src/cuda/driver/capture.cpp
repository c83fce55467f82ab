#include "cuda/driver/capture.hpp"

#include <utility>

namespace pixfuse::cuda {

Handle capturing_graph(Stream stream) {
  if (stream == nullptr) return nullptr;  // the default stream cannot be captured
  CaptureStatus status = CaptureStatus::none;
  Handle graph = nullptr;
  check(driver().capture_info(stream, &status, nullptr, &graph, nullptr, nullptr),
        "look up a stream");
  return status == CaptureStatus::active ? graph : nullptr;
}

void give_to_graph(Handle graph, std::shared_ptr<const void> owner) {
  using Owner = std::shared_ptr<const void>;
  const char* action = "give memory to a graph";
  auto held = std::make_unique<Owner>(std::move(owner));
  const auto destroy = [](void* each) { delete static_cast<Owner*>(each); };
  Handle object = nullptr;
  check(driver().user_object_create(&object, held.get(), destroy, 1, kUserObjectNoDestructorSync),
        action);
  std::ignore = held.release();  // the user object owns it now
  const Status status = driver().graph_retain_user_object(graph, object, 1, kGraphUserObjectMove);
  if (status != kSuccess) driver().user_object_release(object, 1);
  check(status, action);
}

}  // namespace pixfuse::cuda
