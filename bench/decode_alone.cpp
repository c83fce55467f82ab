// The peer of `folders.py`: libjpeg-turbo at its best, from memory into buffers that are reused.
// usage: decode_alone PHOTO.jpg THREADS COUNT, which prints the seconds taken.
#include <atomic>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <iterator>
#include <string>
#include <thread>
#include <vector>

// It needs <cstdio> first.
#include <jpeglib.h>

namespace {

using Bytes = std::vector<unsigned char>;

void decode(const Bytes& file, Bytes& pixels) {
  jpeg_decompress_struct jpeg{};
  jpeg_error_mgr errors{};
  jpeg.err = jpeg_std_error(&errors);
  jpeg_create_decompress(&jpeg);
  jpeg_mem_src(&jpeg, file.data(), file.size());
  jpeg_read_header(&jpeg, TRUE);
  jpeg_start_decompress(&jpeg);
  const std::size_t pitch = std::size_t{jpeg.output_width} * jpeg.output_components;
  pixels.resize(pitch * jpeg.output_height);
  std::vector<unsigned char*> rows;
  for (std::size_t y = 0; y < jpeg.output_height; ++y) rows.push_back(&pixels[y * pitch]);
  while (jpeg.output_scanline < jpeg.output_height) {
    const JDIMENSION y = jpeg.output_scanline;
    jpeg_read_scanlines(&jpeg, &rows[y], jpeg.output_height - y);
  }
  jpeg_destroy_decompress(&jpeg);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) {
    std::fputs("usage: decode_alone PHOTO.jpg THREADS COUNT\n", stderr);
    return 2;
  }
  std::ifstream stream(argv[1], std::ios::binary);
  const Bytes file{std::istreambuf_iterator<char>(stream), {}};
  std::vector<Bytes> buffers(std::stoul(argv[2]));
  for (Bytes& buffer : buffers) decode(file, buffer);

  std::atomic<int> left = std::stoi(argv[3]);
  const auto start = std::chrono::steady_clock::now();
  std::vector<std::jthread> threads;
  for (Bytes& buffer : buffers) {
    threads.emplace_back([&] {
      while (left-- > 0) decode(file, buffer);
    });
  }
  threads.clear();
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  std::printf("%f\n", taken.count());
}
