// The numbers of one call that its plan leaves open, so that a kernel reads them when it runs.
#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "core/number_table.hpp"
#include "cuda/gpu.hpp"
#include "pixfuse/options.hpp"
#include "steps/step.hpp"

namespace pixfuse {

class OpenNumbers {
 public:
  OpenNumbers() = default;
  /// Opens each of the `names` that is `open`, and those `open_on_host` that lie there. The
  /// variables outlive it.
  OpenNumbers(const std::vector<std::string>& names, const Variables& variables,
              const std::set<std::string>& open, const std::set<std::string>& open_on_host = {});

  /// Whether some are open, and no other lies on a GPU or has a value for each frame.
  [[nodiscard]] bool can_serve() const { return !columns_.empty() && !misses_some_; }
  /// For all the names.
  [[nodiscard]] const steps::Bindings& bindings() const { return bindings_; }

  /// Whether the values on the host meet the graph's conditions, for those frames.
  [[nodiscard]] bool suit(const Graph& graph, std::int64_t first, std::int64_t count) const;
  /// It is on the host.
  [[nodiscard]] double value(const Number& number, std::int64_t frame) const;
  /// Whether frames may differ in that number.
  [[nodiscard]] bool varies(const Number& number) const;

  /// What a kernel needs. It must last until the launches have been enqueued.
  struct Uploaded {
    [[nodiscard]] NumberTable from(std::int64_t frame) const { return {columns, frame}; }

    std::vector<NumberColumn> columns;
    std::shared_ptr<cuda::ConstantBuffer> buffer;
  };
  /// Throws if some lie on another GPU.
  [[nodiscard]] Uploaded upload(Device gpu, Stream stream) const;

 private:
  struct Column {
    const Variable* variable;
    const NumberArray* array;  ///< Null for a lone number.
    std::int64_t index;        ///< Within a frame's value.
    std::int64_t stride;       ///< To the next frame's. 0 if they all have the same.

    [[nodiscard]] bool is_on_gpu() const { return array != nullptr && array->on_gpu; }
    [[nodiscard]] double at(std::int64_t frame) const;
  };

  template <class Test>
  [[nodiscard]] bool any_column(const Number& number, Test test) const;

  steps::Bindings bindings_;
  std::vector<Column> columns_;
  bool misses_some_ = false;
};

}  // namespace pixfuse
