#include "engine/open_numbers.hpp"

#include <algorithm>
#include <array>

#include "cuda/driver/driver_gpu.hpp"
#include "engine/variables.hpp"

namespace pixfuse {

OpenNumbers::OpenNumbers(const std::vector<std::string>& names, const Variables& variables,
                         const std::set<std::string>& open,
                         const std::set<std::string>& open_on_host)
    : bindings_(bindings_for(names, variables)) {
  for (auto& [name, binding] : bindings_) {
    if (std::holds_alternative<Format>(binding)) continue;
    const Variable* variable = find_variable(name, variables);
    const auto* array = std::get_if<NumberArray>(&variable->value);
    const bool is_on_gpu = array != nullptr && array->on_gpu;
    if (!open.contains(name) && (is_on_gpu || !open_on_host.contains(name))) {
      misses_some_ |= is_on_gpu || (array != nullptr && array->is_per_frame);
      continue;
    }
    if (array == nullptr) binding = steps::GivenNumbers{{0}};
    auto& given = std::get<steps::GivenNumbers>(binding);
    std::ranges::fill(given.values, 1);
    given.first_column = static_cast<int>(columns_.size());
    const std::int64_t size = std::ssize(given.values);
    for (std::int64_t i = 0; i < size; ++i)
      columns_.push_back({variable, array, i, array != nullptr && array->frames > 1 ? size : 0});
  }
}

double OpenNumbers::Column::at(std::int64_t frame) const {
  return array != nullptr ? array->values[frame * stride + index]
                          : std::get<double>(variable->value);
}

template <class Test>
bool OpenNumbers::any_column(const Number& number, Test test) const {
  return (number.plus >= 0 && test(columns_[number.plus])) ||
         (number.minus >= 0 && test(columns_[number.minus]));
}

double OpenNumbers::value(const Number& number, std::int64_t frame) const {
  double value = number.constant;
  if (number.plus >= 0) value += columns_[number.plus].at(frame);
  if (number.minus >= 0) value -= columns_[number.minus].at(frame);
  return value;
}

bool OpenNumbers::varies(const Number& number) const {
  return any_column(number, [](const Column& column) { return column.stride > 0; });
}

bool OpenNumbers::suit(const Graph& graph, std::int64_t first, std::int64_t count) const {
  const auto is_on_gpu = [&](const Number& number) {
    return any_column(number, [](const Column& column) { return column.is_on_gpu(); });
  };
  std::array<double, scalar::Warping::kMostNumbers> values{};
  for (const auto& [numbers, holds] : graph.conditions()) {
    if (std::ranges::any_of(numbers, is_on_gpu)) continue;
    const bool differ = std::ranges::any_of(numbers, [&](const Number& n) { return varies(n); });
    for (std::int64_t frame = first; frame < first + (differ ? count : 1); ++frame) {
      for (std::size_t i = 0; i < numbers.size(); ++i) values.at(i) = value(numbers[i], frame);
      if (!holds(values.data())) return false;
    }
  }
  return true;
}

OpenNumbers::Uploaded OpenNumbers::upload(Device gpu, Stream stream) const {
  Uploaded uploaded;
  if (columns_.empty()) return uploaded;
  const auto starts_host_table = [](const Column& column) {
    return column.index == 0 && column.stride > 0 && !column.is_on_gpu();
  };
  std::vector<double> tables;
  for (const Column& column : columns_) {
    if (starts_host_table(column))
      tables.insert(tables.end(), column.array->values.begin(), column.array->values.end());
  }
  const std::byte* next_table = nullptr;
  if (!tables.empty()) {
    const std::span<const std::byte> bytes = std::as_bytes(std::span(tables));
    uploaded.buffer = cuda::DriverGpu::get(gpu.index()).allocate_constant(std::ssize(bytes));
    uploaded.buffer->write(bytes);
    uploaded.buffer->will_be_read_on(stream);
    next_table = uploaded.buffer->data();
  }

  for (const Column& column : columns_) {
    if (!column.is_on_gpu() && column.stride == 0) {
      uploaded.columns.push_back({.value = column.at(0)});
    } else if (column.index > 0) {
      NumberColumn next = uploaded.columns.back();
      next.data += bytes_of(next.type);
      uploaded.columns.push_back(next);
    } else if (starts_host_table(column)) {
      uploaded.columns.push_back({next_table, column.stride * bytes_of(NumberType::f64)});
      next_table += column.array->values.size() * sizeof(double);
    } else {
      const GpuNumbers& numbers = column.array->on_gpu.value();
      check_gpu_numbers(column.variable->name, numbers, gpu, stream);
      uploaded.columns.push_back({static_cast<const std::byte*>(numbers.data),
                                  column.stride * bytes_of(numbers.type), numbers.type});
    }
  }
  return uploaded;
}

}  // namespace pixfuse
