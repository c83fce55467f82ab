// Batches from files, made ahead.
#include "pixfuse/internal/loader.hpp"

#include <nanobind/stl/shared_ptr.h>

#include <deque>
#include <memory>

#include "bindings.hpp"

namespace pixfuse::python {
namespace {

/// Keeps the bytes that the library reads alive.
class BoundLoader {
 public:
  explicit BoundLoader(jobs::LoaderOptions options)
      : loader_(released([&] { return std::make_unique<jobs::Loader>(std::move(options)); })) {}

  void submit(const nb::tuple& files) {
    std::vector<jobs::Origin> origins;
    origins.reserve(files.size());
    for (const nb::handle file : files) origins.push_back(origin_of(file));
    files_.push_back(files);
    released([&] { loader_->submit(std::move(origins)); });
  }

  /// Gives the failures, the results and the notes. A result is its format, whether it is stacked,
  /// its values, its images, and the formats of its frames on a GPU.
  nb::tuple take() {
    taken_ = interruptible([&] { return loader_->take(); });
    files_.pop_front();
    nb::list failures;
    for (const auto& [place, error] : taken_.failures)
      failures.append(nb::make_tuple(place, error_arguments(error)));
    nb::list results;
    for (jobs::LoadedResult& result : taken_.results) {
      nb::list images;
      for (auto& image : result.images) images.append(std::exchange(image, nullptr));
      nb::list formats;
      for (std::size_t i = 0; !result.is_stacked && i < result.frames.size(); ++i)
        formats.append(result.frames[i].format());
      const nb::bytes values(result.values.data(), result.values.size() * sizeof(double));
      results.append(
          nb::make_tuple(listed({result.format})[0], result.is_stacked, values, images, formats));
    }
    nb::list notes;
    for (const std::string& note : taken_.notes) notes.append(nb::bytes(note.c_str()));
    return nb::make_tuple(failures, results, notes);
  }

  void hand_over(const std::vector<std::vector<View>>& targets, std::uintptr_t stream) {
    released([&] { loader_->hand_over(taken_, targets, pointer_at<Stream>(stream)); });
  }

  void stop() {
    released([&] { loader_->stop(); });
  }

 private:
  std::deque<nb::tuple> files_;
  jobs::LoadedBatch taken_;
  std::unique_ptr<jobs::Loader> loader_;  ///< Last, so that its threads end before the bytes go.
};

}  // namespace

void bind_loader(nb::module_& module) {
  nb::class_<BoundLoader>(module, "Loader")
      .def("__init__",
           [](BoundLoader* self, const Pipeline& pipeline, const Options& run,
              const ReadOptions& read, int ahead) {
             jobs::LoaderOptions options{pipeline, run, read, ahead};
             options.run.max_memory = read.max_memory;
             new (self) BoundLoader(std::move(options));
           })
      .def("submit", &BoundLoader::submit)
      .def("take", &BoundLoader::take)
      .def("hand_over", &BoundLoader::hand_over)
      .def("stop", &BoundLoader::stop);
}

}  // namespace pixfuse::python
