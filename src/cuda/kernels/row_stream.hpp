// Part of each of some stored rows, which passes through a ring in shared memory, a batch of rows
// at a time. The next batches are on their way while one is used.
//
// Rows are copied in aligned chunks, so each lies as far into its first chunk as it does in device
// memory. No load leaves a row.
#pragma once

#include "cuda/kernels/block.hpp"

namespace pixfuse::cuda::device {

/// `Shape` is a `StagedShape`.
template <class Shape>
class RowStream {
 public:
  struct Shared {
    Chunk ring[Shape::kDepth][staged_batch_bytes(Shape::kPitch, Shape::kBatchRows) / kChunkBytes];
    Chunk heads[Shape::kRows];  ///< For rows whose first chunk would start before they do.
    i64 offsets[Shape::kRows];  ///< Of each row, from the first of the image.
    i64 last_offset;            ///< Of the image's row that lies last in memory.
  };

  /// `bytes.first` is a multiple of 16. A barrier must lie between this and the writing of the
  /// offsets, or the use of an earlier stream.
  PIXFUSE_INLINE RowStream(Shared& shared, const Stored& image, u32 row_bytes, Span bytes,
                           u32 batches)
      : shared_(&shared),
        column_(settled(image.data + (bytes.first + x()))),
        left_(group() < kGroups && bytes.count > 0 ? static_cast<int>(bytes.count - x())
                                                   : -kChunkBytes),
        batches_(batches),
        column_kind_(kind_of_column(bytes.first + x(), row_bytes, image.aligned)) {
    if (!image.aligned && bytes.first == 0) load_heads(image, bytes.count);
    PIXFUSE_UNROLL
    for (int batch = 0; batch < kAhead; ++batch) start(batch);
  }

  /// Waits at a barrier for that batch, and gives its first row. The one before it is then gone.
  PIXFUSE_INLINE const u8* take(u32 batch) const {
    sync_block_but<kAhead - 1>();
    if constexpr (Shape::kDepth > 1) start(batch + kAhead);
    return reinterpret_cast<const u8*>(shared_->ring[batch % Shape::kDepth]);
  }

  /// How far that row lies into its first chunk.
  PIXFUSE_INLINE u32 skew_of_row(u32 row) const {
    return (skew_of(column_) + static_cast<u32>(shared_->offsets[row])) % kChunkBytes;
  }

 private:
  /// A ring of one batch holds all the rows.
  static constexpr int kAhead = greatest(Shape::kDepth - 1, 1);
  /// A thread keeps to one column of chunks, and takes every `kGroups`th row.
  static constexpr int kGroups = staged_copy_groups(Shape::kChunks, Shape::kBatchRows);

  /// The chunks of a `head` may start before their rows, and those of a `tail` end after them.
  enum class Column { aligned, skewed, head, tail };

  static PIXFUSE_INLINE Column kind_of_column(u32 first_byte, u32 row_bytes, bool is_aligned) {
    if (first_byte == 0 && !is_aligned) return Column::head;
    if (first_byte + kChunkBytes > row_bytes) return Column::tail;
    return is_aligned ? Column::aligned : Column::skewed;
  }

  static PIXFUSE_INLINE u32 group() { return thread_index() / Shape::kChunks; }
  static PIXFUSE_INLINE u32 x() { return thread_index() % Shape::kChunks * kChunkBytes; }

  PIXFUSE_INLINE void load_heads(const Stored& image, u32 count) const {
    PIXFUSE_KEEP_LOOP
    for (u32 row = thread_index(); row < batches_ * Shape::kBatchRows; row += kThreads) {
      const u8* first = image.data + shared_->offsets[row];
      const u32 skew = skew_of(first);
      const auto byte = [&](u32 i) -> u32 {
        return i - skew < count ? load(first + (i - skew)) : 0;
      };
      PIXFUSE_UNROLL
      for (int i = 0; i < kChunkBytes; i += kWordBytes) {
        shared_->heads[row].word[i / kWordBytes] =
            pack_bytes<0>(byte(i), byte(i + 1), byte(i + 2), byte(i + 3));
      }
    }
    sync_block();
  }

  PIXFUSE_INLINE void start(u32 batch) const {
    if (batch < batches_ && left_ > -kChunkBytes) {
      const u32 first = batch * Shape::kBatchRows + group();
      const Cursor<Shape::kPitch> to{reinterpret_cast<u8*>(shared_->ring[batch % Shape::kDepth]) +
                                     (group() * Shape::kPitch + x())};
      if (column_kind_ == Column::aligned) {
        PIXFUSE_UNROLL
        for (int y = 0; y < Shape::kBatchRows; y += kGroups) {
          start_partial_copy(&to.template at<Chunk>(0, y), column_ + shared_->offsets[first + y],
                             least(left_, kChunkBytes));
        }
      } else if (column_kind_ == Column::skewed) {
        PIXFUSE_UNROLL
        for (int y = 0; y < Shape::kBatchRows; y += kGroups) {
          const u8* from = column_ + shared_->offsets[first + y];
          const int skew = skew_of(from);
          start_partial_copy(&to.template at<Chunk>(0, y), from - skew,
                             least(left_ + skew, kChunkBytes));
        }
      } else {
        PIXFUSE_KEEP_LOOP
        for (int y = 0; y < Shape::kBatchRows; y += kGroups)
          start_at_edge(&to.template at<Chunk>(0, y), first + y);
      }
    }
    end_copy_group();
  }

  /// compute-sanitizer takes a partial copy for a whole one, so none may end after the image.
  PIXFUSE_INLINE void start_at_edge(Chunk* to, u32 row) const {
    const i64 offset = shared_->offsets[row];
    const int skew = skew_of(column_ + offset);
    const u8* const from = column_ + offset - skew;
    const int bytes = least(left_ + skew, kChunkBytes);
    if (column_kind_ == Column::head) {
      *to = shared_->heads[row];
    } else if (offset + kChunkBytes <= shared_->last_offset) {
      start_partial_copy(to, from, bytes);
    } else {
      PIXFUSE_KEEP_LOOP
      for (int i = 0; i < bytes; ++i) reinterpret_cast<u8*>(to)[i] = load(from + i);
    }
  }

  Shared* shared_;
  const u8* column_;
  int left_;  ///< The bytes that are needed from this thread's column on.
  u32 batches_;
  Column column_kind_;
};

}  // namespace pixfuse::cuda::device
