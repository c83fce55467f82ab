// Uses every public name of the C++ library. Later releases must build and pass it as it stands, so
// add to it, and change nothing. It writes in the current folder.
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <iostream>
#include <pixfuse/pixfuse.hpp>
#include <source_location>
#include <sstream>
#include <utility>

namespace {

using namespace pixfuse;
using Category = Error::Category;

void check(bool holds, std::source_location place = std::source_location::current()) {
  if (holds) return;
  std::cerr << "line " << place.line() << " does not hold\n";
  std::exit(1);
}

template <class Call>
bool refuses(Category category, const Call& call) {
  try {
    call();
  } catch (const Error& error) {
    return error.category() == category;
  }
  return false;
}

/// Through both kinds of move.
template <class Owner>
Owner moved(Owner first) {
  Owner second(std::move(first));
  first = std::move(second);
  return first;
}

int first_level(const ConstView& image) { return std::to_integer<int>(*image.data()); }

constexpr Format kGray{.width = 32, .height = 24};

/// Squares of 4 pixels, of levels 200 and 40.
Image board() {
  Image image(kGray, 1, Device::cpu());
  const View view = image.view().frame(0);
  for (int y = 0; y < kGray.height; ++y) {
    for (int x = 0; x < kGray.width; ++x)
      view.row(y)[x] = (x / 4 + y / 4) % 2 == 0 ? std::byte{200} : std::byte{40};
  }
  return image;
}

void use_devices_and_views() {
  check(!version().empty() && available_threads() >= 1 && kDefaultMaxPixels == 1LL << 33);
  check(parse_bytes("1.5K") == 1536 && default_max_memory() > 0);
  check(Options().max_memory == kUnlimitedMemory);
  check(Device::parse("cuda:1") == Device::cuda(1) && Device::cuda(1).index() == 1);
  check(to_string(Device::reference()) == "reference" &&
        Device().kind() == Device::Kind::automatic);
  const DeviceInfo cpu = devices().front();
  check(cpu.device == Device::cpu() && cpu.usable && !cpu.description.empty());

  const Format format{4, 2, 4, Type::u16, ChannelOrder::bgr, true, false};
  check(format.pixel_bytes() == 8 && format.row_bytes() == 32 && format.rows() == 2);
  check(format.frame_bytes() == 64 && sample_bytes(Type::f16) == sample_bytes(Type::bf16));
  check(to_string(Type::f32) == "f32" && to_string(kGray).starts_with("32x24"));

  const Image image = moved(board()).to(Device::cpu(), Stream{});
  check(image.format() == kGray && image.frames() == 1 && image.device() == Device::cpu());
  const ConstView halves(image.view().data(), {32, 12},
                         {.pitch = 32, .frames = 2, .frame_pitch = 384, .device = Device::cpu()});
  check(halves.pitch() == 32 && halves.frame_pitch() == 384 && first_level(halves.frame(1)) == 40);
  const Region box{.x = 4, .y = 0, .width = 1, .height = 1};
  std::byte pixel{};
  copy(regions(image, {&box, 1}).front(), View(&pixel, {1, 1}));
  check(pixel == std::byte{40});
  check(refuses(Category::argument, [&] { moved(Pin(image, Device::cpu())); }));
}

void use_steps() {
  const Pipeline p;
  const std::pair<Pipeline, const char*> chains[] = {
      {p.rgb().channels({2, 1, 0}).flatten("black").gray().invert().levels(0, 200, {{"gamma", 2}}),
       "rgb | channels 2,1,0 | flatten black | gray | invert | levels 0,200 gamma=2"},
      {p.add(1).subtract("$dark").absdiff(p.box(3)).multiply(2).divide(p.close({5, 3})).mask(1),
       "add 1 | subtract $dark | absdiff (box 3) | multiply 2 | divide (close 5x3) | mask 1"},
      {p.flatfield("$flat").convert(Type::f32).normalize({0.5}, {0.25}).planar(),
       "flatfield $flat | convert f32 | normalize mean=0.5 std=0.25 | planar"},
      {p.convolve({{1, 2}, {3, 4}}).gaussian(2).gaussian({{"size", 5}}).sharpen().sobel().stats(),
       "convolve 1,2/3,4 | gaussian 2 | gaussian size=5 | sharpen 1 | sobel | stats"},
      {p.laplacian().median(3).erode(3).dilate(3).open(3).adaptive(5).sauvola(5).histogram(),
       "laplacian | median 3 | erode 3 | dilate 3 | open 3 | adaptive 5 | sauvola 5 | histogram"},
      {p.histogram(0, 99), "histogram range=0,99"},
      {p.resize(8, 6).resize({{"long", 4}}).translate(1, 2).crop(4, 3).pad(1).pad(1, 2, 3, 4),
       "resize 8x6 | resize long=4 | translate 1,2 | crop 4x3 | pad 1 | pad 1,2,3,4"},
      {p.flip("vertical").rotate(9, {{"expand", true}}).affine({1, 0, 0, 0, 1, 0}).focus("ratio"),
       "flip vertical | rotate 9 expand=true | affine 1,0,0,0,1,0 | focus ratio"},
      {p.perspective({1, 0, 0, 0, 1, 0, 0, 0, 1}).threshold(9).threshold("otsu").count(),
       "perspective 1,0,0,0,1,0,0,0,1 | threshold 9 | threshold otsu | count"},
      {p.then("add", {{"operand", p.gray()}})
           .then(p.box(3, {{"border", "wrap"}}))
           .normalize("imagenet"),
       "add (gray) | box 3 border=wrap | normalize imagenet"}};
  for (const auto& [built, text] : chains) check(built.text() == Pipeline::parse(text).text());
  check(refuses(Category::pipeline, [] { Pipeline::parse("guassian 2"); }));

  const StepInfo box = describe_step("box");
  check(box.name == "box" && !(box.usage + box.summary + box.formula + box.example).empty());
  const StepInfo::Parameter& size = box.parameters.front();
  check(size.name == "size" && size.required && size.positional && size.default_value.empty());
  check(!size.accepts.empty() && !size.summary.empty() && list_steps().size() >= 42);
}

void use_running() {
  const Image image = board();
  Image out(kGray);
  const Pipeline darker = Pipeline::parse("subtract $by");
  const Options options{.device = Device::cpu(),
                        .threads = 1,
                        .stream = nullptr,
                        .max_pixels = 1000,
                        .variables = {{"by", 50}},
                        .store_measured = true,
                        .on_note = [](std::string_view) { check(false); }};
  check(darker.variable_names() == std::vector<std::string>{"by"} && !darker.measures());
  check(darker.output_format(kGray, options) == kGray);
  check(first_level(darker.run(image, options)) == 150);
  darker.run(image, out, {.variables = {{"by", image}}});
  check(first_level(out) == 0);
  const ConstView inputs[] = {image, image};
  check(darker.run_batch(inputs, options).front().frames() == 2);
  const View outputs[] = {out};
  darker.run_batch(std::span(inputs, 1), outputs, options);
  check(first_level(out) == 150);
  check(refuses(Category::limit, [&] { (void)Pipeline().run(image, {.max_pixels = 1}); }));

  const Pipeline bright = darker.count();
  const Measurements counts = bright.measure(image, options);
  check(counts.names.front() == "count" && counts.values.front() == 384);
  check(bright.measure(image, out, options).at("count") == 384);
  check(bright.measure_batch(inputs, options).at("count", 1) == 384);

  const Prepared ready = darker.prepare(kGray, {.variables = {{"by", kGray}}});
  check(ready.device() == Device::cpu() && ready.output_format() == kGray);
  ready.run(image, out, RunOptions{.stream = nullptr, .variables = {{"by", image}}});
  check(first_level(out) == 0 && ready.value_names().empty());
  double values[2] = {};
  Pipeline().count().prepare(kGray).measure(image, {values, 1});
  bright.prepare(kGray, options).measure(image, out, {values + 1, 1});
  check(values[0] == 768 && values[1] == 384);

  const Explanation plan = Pipeline().box(3).explain(kGray, {.device = Device::cuda()});
  check(plan.device == Device::cuda() && plan.output == kGray && plan.kernels == 1);
  check(!plan.passes[0].method.empty() && !plan.passes[0].operations.empty());
  check(plan.scratch_bytes == 0 && Pipeline().translate(3, 0).transform(kGray)[2] == 3);
  check(halo(Pipeline().box({5, 3}), kGray) == Halo{.left = 2, .top = 1, .right = 2, .bottom = 1});
  const Timing timing = benchmark(darker, kGray, 1, options);
  check(timing.device == Device::cpu() && timing.kernels == 1 && timing.ms * timing.floor_ms > 0);
}

void use_batches() {
  const Image image = board();
  const ConstView inputs[] = {image, image};
  const Batch both(inputs);
  check(both.size() == 2 && both.device() == Device::cpu() && both.views(nullptr).size() == 2);
  const Pipeline darker = Pipeline::parse("resize 1x1 filter=floor | subtract $by");
  const Options each{.variables = {{"by", NumberArray::per_frame({50, 60}, 2, 1)}}};
  check(first_level(darker.run_batch(both, each).front().view().frame(1)) == 140);
  check(darker.operand_names() == std::vector<std::string>{"by"});
  check(darker.open_names() == darker.operand_names());
  const GpuNumbers unread{
      .data = nullptr, .count = 1, .type = NumberType::f32, .device = Device::cuda()};
  for (const NumberArray& by :
       {NumberArray::gpu_list(unread, 1), NumberArray::gpu_per_frame(unread, 1, 1)})
    check(darker.output_format(image.format(), {.variables = {{"by", by}}}).width == 1);

  const std::int32_t rows[] = {1, 4, 0, 8, 4};
  const Batch part(both, Boxes{.data = rows,
                               .count = 1,
                               .type = NumberType::i32,
                               .format = BoxFormat::xyxy,
                               .has_index = true,
                               .device = Device::cpu(),
                               .pitch = 0,
                               .step = 0});
  const Options options{.variables = {{"by", NumberArray::list({10}, 1)}}};
  Image pixel(darker.stacked_formats(part, options).front().format);
  darker.run_batch(part, pixel, options);
  check(first_level(pixel) == 30);
  darker.prepare_batch(part, options).run_batch(part, pixel, {.variables = {{"by", 20}}});
  check(first_level(pixel) == 20);
  darker.output("a").run_all_batch(part, {{"a", pixel}}, options);
  check(first_level(pixel) == 30);
  darker.output("a")
      .prepare_batch(part, options)
      .run_all_batch(part, {{"a", pixel}}, {.variables = {{"by", 5}}});
  check(first_level(pixel) == 35);
  check(Pipeline().letterbox(8).patches(4).text() == "letterbox 8x8 | patches 4");
}

void use_files() {
  const Image image = board();
  const Metadata metadata{.profile = {}, .resolution = {{300, 300}}, .exif = {}, .duration = 0};
  check(metadata_after(Pipeline().resize(16, 12), kGray, metadata).resolution->x == 150);
  check(metadata.xmp.empty() && metadata.iptc.empty() && metadata.comments.empty());
  check(metadata.native.empty() && ReadOptions().formats.empty());
  check(!ReadOptions().keep_all && !ReadOptions().strip_gps);
  const WriteOptions options{.layout = ArrayLayout::automatic,
                             .quality = {},
                             .subsampling = Subsampling::automatic,
                             .lossless = false,
                             .compression = Compression::lzw,
                             .effort = {},
                             .bits = 8,
                             .sync = false};
  check(WriteOptions::parse("compression=lzw,bits=8") == options);
  check_writable("tif", options);
  check(refuses(Category::unsupported, [] { check_writable("webp", {}, {20000, 1}); }));
  check(holds_pages("tif") && !holds_pages("png") && holds_pages("png", Stack::Kind::animation));
  check(std::ranges::count(writable_extensions(), "webp") == 1);

  const Stack stack{Stack::Kind::imagej, 1, 2, 1, "czt", 0, 0, 0};
  check(stack.page_at({.plane = 0, .channel = 1, .time = 0}) == 1 &&
        stack.place_of(1).channel == 1);
  Writer writer = moved(Writer("stack.tif", options, stack));
  for (int page = 0; page < stack.pages(); ++page) writer.add(image, metadata);
  writer.finish();
  check(writer.notes().empty() && probe("stack.tif").kind == FileType::Kind::image);

  Reader reader = moved(Reader("stack.tif", {.max_pixels = 1000,
                                             .layout = ArrayLayout::automatic,
                                             .orient = true,
                                             .keep_exif = false,
                                             .max_memory = 1 << 30,
                                             .decoding = Decoding::exact,
                                             .draft_size = {},
                                             .device = Device::cpu()}));
  check(reader.format_name() == "TIFF" && reader.stack() == stack && reader.pages() == 2);
  const PageInfo info = reader.peek();
  check(info.format == kGray && info.full_size == Size{32, 24} && info.memory > 0);
  check(reader.read().metadata == info.metadata && reader.position() == 1);
  Image page(kGray);
  check(std::abs(reader.read(page).resolution->y - 300) < 0.01 && reader.at_end());
  reader.seek(1);
  check(reader.read(page.view()) == info.metadata);
  reader.seek(0);
  check(first_level(std::get<Page>(read_batch({&reader, 1}).front()).image) == 200);

  check(Pipeline().gaussian(1).keeps_units(kGray) && !Pipeline().invert().keeps_units(kGray));
  check(Stack().page_axes.empty() && !Microscopy().origin);
  const Series series = Reader("stack.tif", {.series = 0, .level = 0}).series().front();
  check(series.stack == stack && series.first_page == 0 && series.smaller_levels.empty());
  check(reader.notes().empty() && WriteOptions::parse("ome").ome);
  Reader picking("stack.tif",
                 {.channel = ChannelKey(1), .plane = 0, .time = 0, .palette = Palette::indices});
  check(picking.picked_series().front().stack.channels == 1 && picking.read_all().frames() == 1);
  check(picking.place_of(0) == PagePlace{.series = 0, .in_stack = {.channel = 1}});
  check(kColourNames[0] == "red" && ReadOptions().palette == Palette::colours);
  const FileInfo about = pixfuse::info("stack.tif");
  check(about.format_name == "TIFF" && about.pages == 2 && !about.fps && about.notes.empty());
  const SeriesInfo first = about.series.front();
  check(first.stack == stack && first.format == kGray && first.white == 255 && first.resolution);
  check(first.smaller_levels.empty() && !first.profile_name && first.metadata.empty());
  check(name_of(Integers::i16) == "i16");
  check(first.microscopy.label.empty() && pixfuse::info(encode(image, "png")).format_name == "PNG");
  const Stack named{.name = "well",
                    .channel_list = {Stack::Channel{
                        .name = "DAPI", .colour = {}, .excitation = 0, .emission = 0}},
                    .axes = {Stack::Axis{.letter = 'Z', .length = 1}},
                    .pixel_unit = "nm",
                    .spacing_unit = "nm",
                    .time_unit = "ms",
                    .display_mode = "color"};
  const Microscopy microscopy{
      .label = "a",
      .time = 1,
      .exposure = 1,
      .stage = {Quantity{.value = 1, .unit = "mm"}},
      .scale = {},
      .calibration = Calibration{.function = 0, .coefficients = {0, 2}, .unit = "HU"},
      .display_range = {},
      .display_table = {}};
  Writer wells("wells.tif");
  wells.start_series(named);
  wells.add(image, {.microscopy = microscopy});
  wells.finish();

  const std::vector<std::byte> jpeg = encode(image, "jpg");
  check(probe(std::span(jpeg).first(std::min(jpeg.size(), kProbeBytes))).name == "JPEG");
  Reader draft(jpeg, {.decoding = Decoding::draft});
  draft.set_draft_size({.width = 8, .height = 6});
  check(draft.peek().format.width == 8 && decode(jpeg).format() == kGray);
  write_bytes("copy.jpg", jpeg);
  check(write("a.png", read("copy.jpg")).empty());
  check(refuses(Category::file, [] { read("absent.png"); }));

  std::vector<std::byte> bytes;
  std::ostringstream stream;
  Writer others[] = {Writer(bytes, "pgm"), Writer(stream, "pgm")};
  for (Writer& each : others) {
    each.add(image);
    each.finish();
  }
  check(stream.str().starts_with("P5") && stream.str().size() == bytes.size());
}

Image seen_from(double distance) {
  return Pipeline().gaussian(std::hypot(0.5, distance)).run(board());
}

void use_focus() {
  Image stack(kGray, 7);
  for (int z = 0; z < 7; ++z) copy(seen_from(0.4 * (z - 3)), stack.view().frame(z));
  const FocusResult found = best_focus(stack);
  check(found.best == 3 && std::abs(found.peak - 3) < 0.01 && to_string(found.status) == "ok");
  check(found.strength > 0 && found.rivals.empty() && !found.stray_light);
  check(judge_focus(std::span(found.scores).first(4)).status == FocusStatus::edge);

  FocusSweep sweep = moved(FocusSweep({.measure = "tenengrad",
                                       .pre = Pipeline().invert(),
                                       .region = Region{0, 0, 16, 16},
                                       .columns = 2,
                                       .rows = 1,
                                       .run = {}}));
  sweep.skip();
  check(sweep.add(stack) > 0 && sweep.result().best == 4 && sweep.cells().size() == 2);
  check(sweep.scored_part(stack.view().frame(0)).format().width == 16);
  const Sharpness photo = sharpness(stack.view().frame(3));
  check(photo.score > sharpness(stack.view().frame(0)).score && photo.sharpest.width > 0);

  Autofocus search = moved(Autofocus({.low = 0,
                                      .high = 100,
                                      .tolerance = 1,
                                      .backlash = 2,
                                      .resolution = 1,
                                      .max_frames = 40,
                                      .start = 0}));
  while (const std::optional<Autofocus::Move> move = search.ask()) {
    if (move->grab) search.tell(std::exp(-std::pow((move->position - 60) / 20, 2)));
  }
  const AutofocusResult result = search.result();
  check(result.position == 60 && result.status == FocusStatus::ok && result.rivals.empty());
  check(result.samples.back().position == 60 && result.samples.back().score == 1);

  check(!found.clipped && found.unlit.empty());
  Autofocus by_frames({.low = 0, .high = 6, .resolution = 1});
  FocusSweep scores;
  while (const std::optional<Autofocus::Move> move = by_frames.ask()) {
    if (move->grab) by_frames.tell(scores, stack.view().frame(std::lround(move->position)));
  }
  check(by_frames.result().position == 3);
}

void use_video() {
  check(std::ranges::count(video_extensions(), "mp4") == 1);
  VideoReader camera = VideoReader::live("test", {.width = 32, .height = 24, .fps = 100});
  camera.pause();
  check(camera.wait(60) && camera.fps() == 100 && camera.dropped() >= 0);
  for (const CameraInfo& each : cameras()) {
    check(!each.path.empty() && (each.usable || !each.description.empty()));
    for (const auto& mode : each.modes) check(mode.width * mode.height > 0 && mode.fps >= 0);
  }

  const Image image = board();
  VideoWriter writer = moved(VideoWriter("clip", kGray,
                                         {.source = &camera,
                                          .sound = false,
                                          .fps = 10,
                                          .extension = "y4m",
                                          .settings = {},
                                          .threads = 1}));
  writer.write(image);
  writer.write(image, 0.1, 0.1);
  writer.write(image);
  writer.finish();
  check(writer.notes().empty());

  VideoReader clip = moved(VideoReader(
      "clip",
      {.first = 1, .end = 2, .orient = true, .max_pixels = 1000, .threads = 1, .timeout = 9}));
  check(VideoReadOptions{.max_memory = 1 << 20}.max_memory < kUnlimitedMemory);
  const std::optional<VideoFrame> frame = clip.read();
  check(frame && frame->index == 1 && frame->time == 0.1 && frame->duration == 0.1);
  check(frame && first_level(frame->image) == 200 &&
        frame->arrival <= decltype(frame->arrival)::clock::now());
  check(frame && !frame->fitted);
  check(VideoWriteOptions{.transform = Pipeline().transform(clip.format())}.transform.has_value());
  Image room(clip.format());
  check(!clip.read(room) && clip.frames().value_or(3) == 3);
  check(clip.is_seekable() && clip.count() == 3 && clip.duration() > 0.2);
  check(first_level(clip.get({1, 0})) == 200 && first_level(clip.at({0.1})) == 200);
  const std::string_view y4m = "YUV4MPEG2 W1 H1 Cmono\nFRAME\n\7";
  check(VideoReader(std::as_bytes(std::span(y4m))).count() == 1);
  const std::vector<ClipFile> files{"clip"};
  const ClipOptions sampling{.count = 2,
                             .fps = 0,
                             .pipeline = {},
                             .orient = true,
                             .threads = 1,
                             .max_pixels = 1000,
                             .max_memory = 1 << 20};
  check(read_clips(files, sampling).front().frames() == 2);
  check(FrameRange{.first_time = 0, .end_time = 1, .step = 2, .sample = 8} != FrameRange());

  VideoWindow window = moved(VideoWindow("surface", 64, 48));
  window.show(image);
  check(window.width() == 64 && window.height() == 48 && window.key() != VideoWindow::kEscape);
}

void use_jobs() {
  prefer_gpu(0);
  const GpuAllocator no_memory = [](std::int64_t) { return std::shared_ptr<void>(); };
  check(Options{.allocator = no_memory}.allocator(1) == nullptr);
  check(!RunOptions{.on_note = {}, .allocator = {}}.allocator);
  check(refuses(Category::device, [&] { (void)gpu_holding(&no_memory); }) ||
        refuses(Category::argument, [&] { (void)gpu_holding(&no_memory); }));
  Image image({.width = 2, .height = 1});
  std::fill_n(image.view().data(), 2, std::byte{10});
  write("job.pgm", image);
  const std::atomic<bool> cancel = false;
  Job job{.pipeline = Pipeline().invert().stats(),
          .inputs = {"job.pgm"},
          .output = "job/",
          .outputs = {},
          .from_list = true,
          .options = {.threads = 1},
          .operand_files = {},
          .layout = ArrayLayout::automatic,
          .decoding = Decoding::exact,
          .orient = true,
          .frames = std::optional<FrameRange>(),
          .format = "png",
          .save = "effort=1",
          .fps = 0,
          .keep_exif = true,
          .keep_all = true,
          .strip_gps = true,
          .in_place = false,
          .allow_loss = false,
          .overwrite = true,
          .resume = true,
          .dry_run = false,
          .shard = 0,
          .shards = 1,
          .cancel = &cancel};
  double mean = 0;
  const JobStatus status = run_job(
      job,
      {.on_plan =
           [](const JobFile& file) { check(file.output == "job/job.png" && !file.is_video); },
       .on_values = [&](const JobFrame&,
                        std::span<const Measurements> all) { mean = all[0].at("mean[0]"); },
       .on_note = [](const JobFile& file, const std::string&) { check(file.input == "job.pgm"); },
       .on_error = [](const JobFile&, const Error&) { check(false); },
       .on_progress = [](const JobStatus& now) { check(now.progress <= 1 && now.total == 1); },
       .on_finish = [](const JobStatus& last) { check(last.is_collection); }});
  check(mean == 245 && status.done == 1 && status.failed == 0 && status.done_before == 0 &&
        status.passed_over.empty() && FrameRange{.first = 1, .end = 2}.first == 1);

  JobFrame last{.input = "", .index = -1, .time = {}, .place = {}};
  run_job({.pipeline = Pipeline().stats(),
           .inputs = {"stack.tif"},
           .series = 0,
           .level = 0,
           .channel = 1,
           .plane = 0,
           .time = 0,
           .palette = Palette::colours,
           .type = Type::f32,
           .nodata = 0,
           .operand_stacks = {}},
          {.on_values = [&](const JobFrame& frame, const auto&) { last = frame; }});
  check(last.index == 0 &&
        last.place == FramePlace{.series = {}, .channel = 1, .plane = {}, .time = {}});
}

void use_meaning() {
  constexpr Format kSensor{.width = 4, .height = 3, .type = Type::u16, .meaning = {.white = 4095}};
  Image image(kSensor);
  image.set_meaning(
      {.white = kFullRange, .no_data = {}, .space = ColourSpace::rgb, .integers = Integers::none});
  image.set_profile(Profile(std::span<const std::byte>()).suited_to(kSensor));
  View view = image;
  view.set_meaning(kSensor.meaning);
  view.set_profile(Profile::for_frames({Profile()}));
  check(view.format().profile.frames().empty());
  check(identical(view.format(), kSensor) && view.format().profile.bytes().empty() &&
        view.format().profile.empty() && full_range(Type::i32) == std::nullopt &&
        !common_format(kSensor, image.format()).white() && to_string(ColourSpace::hsv) == "hsv");
  check(Pipeline().invert().prepare(image.format()).output_format(kSensor).white() == 4095);

  std::fill_n(view.data(), kSensor.frame_bytes(), std::byte{1});
  const std::vector<std::byte> file = encode(view, "tif");
  Reader reader(file, {.type = Type::f32, .nodata = 0});
  reader.read(image);
  check(reader.last_meaning().white == 4095);
}

void use_outputs() {
  const Pipeline both = Pipeline().invert().output("dark").count().output("n");
  const std::uint8_t pixel = 5;
  const ConstView input(&pixel, {1, 1});
  Results results = both.run_all(input);
  const Measurements& counted = results.measurements.at("n");
  const ValueShape shape{.axes = {}, .fields = {"count"}};
  check(counted.output == "n" && counted.shape == shape && shape.size() == 1 &&
        shape.names() == counted.names && ValueShape::Axis{.name = "row", .length = 2}.length == 2);

  std::vector<double> n(1);
  const Targets targets{Target("dark", results.images.at("dark")), {"n", n, Device::cpu()}};
  const Prepared ready = both.prepare(input.format());
  both.run_all(input, targets);
  ready.run_all(input, targets);
  both.run_all_batch({&input, 1}, {&targets, 1});
  check(n[0] == 1 && both.run_all_batch({&input, 1}).size() == 1);

  const ResultFormat first = both.result_formats(input.format()).at(0);
  check(first.name == both.output_names().at(0) && first.is_image() && first.format.width == 1 &&
        ready.result_formats().at(1).values == shape &&
        ready.result_formats(input.format()).size() == both.explain(input.format()).results.size());
  check(both.only({"dark"}).in_planes().text() == "invert | planar | output dark");

  write("named.pgm", input);
  const JobOutput place{.path = "named/", .format = "png", .save = "effort=1"};
  check(run_job({.pipeline = both, .inputs = {"named.pgm"}, .named_outputs = {{"dark", place}}})
            .done == 1);
}

void use_descriptions() {
  const StepInfo::Parameter margins = describe_step("pad").parameters.at(0);
  const ValueForm& form = margins.forms.at(0);
  check(to_string(form.kind) == "numbers" && form.least < form.greatest && form.choices.empty() &&
        form.counts.size() == 3 && margins.typed_default.index() == 0);
  check(Pipeline().posterize(3).mix({{"matrix", "1,2"}}).expr("v", {{"type", "u8"}}).text() ==
        "posterize 3 | mix 1,2 | expr \"v\" type=u8");
  check(Pipeline().name("a").invert().use("a").text() == "name a | invert | use a");
  const PipelineFiles files{.steps = [](std::string_view) { return Pipeline().planar(); },
                            .value = [](std::string_view) { return std::string("3"); }};
  check(Pipeline::parse("box @size | @last", files).text().ends_with("planar"));
  try {
    read("absent.png");
    check(false);
  } catch (const Error& error) {
    check(error.reworded("gone").code() == Error::Code::missing_file);
  }
}

void use_interruption() {
  bool worked = false;
  run_interruptibly([&] { worked = true; }, [] {});
  check(worked);
}

}  // namespace

int main() {
  use_devices_and_views();
  use_steps();
  use_running();
  use_batches();
  use_files();
  use_outputs();
  use_descriptions();
  use_meaning();
  use_interruption();
  use_jobs();
  use_focus();
  use_video();
}
