#include "backends/cpu/steps/product.h"

#include <utility>

#include "backends/cpu/steps/epilogue.h"
#include "backends/cpu/steps/weights.h"

namespace weft::cpu {
namespace {

constexpr int64_t kFloatBytes = sizeof(float);
/// Whole register tiles of either height.
constexpr int64_t kRowQuantum = 24;
/// Multiply-adds: a microsecond or two.
constexpr int64_t kWorthATask = 200'000;

class ProductStep {
 public:
  ProductStep(Planner& planner, Product product)
      : product_(std::move(product)),
        kernels_(&planner.kernels()),
        reading_(choose_reading()),
        slices_(choose_slices()),
        weights_(planner, product_.encoding, packed_rows(slices_), product_.columns),
        epilogue_(planner, {.finishes = true,
                            .scales = product_.encoding.multiplies_bytes,
                            .writes_once = slices_.size() == 1,
                            .has_stride = true}) {
    divide(planner.machine());
    if (product_.encoding.narrowed)
      converted_bytes_ = narrowed_left_bytes(block_rows_, slices_[0].segments * slices_[0].depth);
    if (reading_ == Reading::kExpanded)
      converted_bytes_ = round_up(slices_[0].rows * panels().padded_columns(0) * kFloatBytes, kAlignment);
  }

  [[nodiscard]] int64_t scratch_bytes() const {
    return epilogue_.scratch_bytes() + converted_bytes_ +
           product_.segments * block_rows_ * static_cast<int64_t>(sizeof(float*));
  }

  void operator()(const Frame& frame) const {
    frame.parallel(tasks_, [&](int64_t task, std::byte* scratch) {
      // A tiny product would notice the divisions below.
      if (blocks_ == 1)
        return run_block(frame, {product_.parts.data(), 0, product_.rows, 0, panels().count()}, std::nullopt, scratch);
      for (int64_t i = blocks_ * task / tasks_; i < blocks_ * (task + 1) / tasks_; ++i) {
        const bool same_weights = product_.parts.size() == 1 && panel_groups_ == 1;
        run_block(frame, block(i), i + 1 == blocks_ || same_weights ? std::nullopt : std::optional(block(i + 1)),
                  scratch);
      }
    });
  }

  void operator()(const Frame& frame, int64_t first_line, int64_t end_line, std::byte* scratch) const {
    const int64_t first = first_line * product_.line_rows;
    const int64_t rows = end_line * product_.line_rows - first;
    const int64_t step = std::min(round_up(ceil_div(rows, ceil_div(rows, block_rows_)), 8), block_rows_);
    for (int64_t done = 0; done < rows; done += step) {
      for (const Product::Part& part : product_.parts) {
        run_block(frame, {&part, first + done, std::min(step, rows - done), 0, panels().count()}, std::nullopt,
                  scratch);
      }
    }
  }

 private:
  struct Block {
    const Product::Part* part;
    int64_t row, rows, first_panel, end_panel;
  };

  /// How the kernels get at compressed weights.
  enum class Reading : uint8_t {
    kInTile,    ///< Like any others. Converting float16 there takes time from the sums on some processors.
    kInRow,     ///< By a kernel for one row.
    kExpanded,  ///< As floats, a slice at a time.
  };

  [[nodiscard]] bool has_few_rows() const { return product_.rows <= 2 * kRowQuantum; }

  [[nodiscard]] Reading choose_reading() const {
    if (product_.encoding.block > 0) return product_.rows == 1 ? Reading::kInRow : Reading::kExpanded;
    return product_.encoding.is_compressed() && !has_few_rows() ? Reading::kExpanded : Reading::kInTile;
  }

  [[nodiscard]] Slices choose_slices() const {
    constexpr int64_t kStaysInFirstLevel = 96;
    if (reading_ == Reading::kInRow || product_.encoding.multiplies_bytes) return whole_depth(product_.depth, false);
    if (reading_ == Reading::kExpanded && has_few_rows())
      return slice_evenly(product_.depth, kStaysInFirstLevel, false);
    return slice_depth(product_.segments, product_.depth, product_.encoding.narrowed);
  }

  // A block's rows of `a` stay in the second-level cache while its panels stream past. Threads divide whichever matrix
  // is larger, since each of them has to read all of the other.
  void divide(const Machine& machine) {
    const int64_t parts = std::ssize(product_.parts);
    const int64_t rows = product_.rows;
    constexpr int64_t kRowsToPayForALoad = 3;
    constexpr int64_t kPlenty = int64_t{1} << 30;
    const int64_t work =
        std::min(parts * std::max(rows, kRowsToPayForALoad), kPlenty) * std::min(panels().size(), kPlenty);
    const int64_t threads = std::clamp<int64_t>(work / kWorthATask, 1, machine.threads);

    const int64_t budget = machine.cache_bytes / 4;
    const bool weights_stay = reading_ != Reading::kExpanded && panels().size() * kFloatBytes <= budget;
    const int64_t slice_bytes = std::max<int64_t>(slices_[0].rows, 1) * kFloatBytes;
    const int64_t most_rows =
        weights_stay ? 2 * kRowQuantum : std::clamp(budget / slice_bytes, kRowQuantum, 10 * kRowQuantum);
    row_blocks_ = ceil_div(rows, most_rows);

    if (parts * row_blocks_ < 4 * threads && threads > 1) {
      const bool shares_narrowing = product_.encoding.narrowed && rows >= 2 * kRowQuantum * threads;
      const bool by_panels =
          !weights_stay && !shares_narrowing && product_.columns > rows && panels().count() >= threads;
      if (by_panels) {
        // Each group narrows all the rows again. With few rows, a thread does best to meet the same weights each time.
        const int64_t groups_per_thread = product_.encoding.narrowed || rows < kRowQuantum / 4 ? 1 : 4;
        panel_groups_ = std::min(panels().count(), groups_per_thread * threads) / threads * threads;
      } else {
        row_blocks_ = std::min(round_up(row_blocks_, threads), ceil_div(rows, 3));
        panel_groups_ = std::min(ceil_div(threads, parts * row_blocks_), panels().count());
      }
    }
    // Whole tiles where that costs no balance.
    row_step_ = rows >= 8 * kRowQuantum && weights_stay ? kRowQuantum : 1;
    block_rows_ = ceil_div(ceil_div(rows, row_step_), row_blocks_) * row_step_;
    blocks_ = parts * row_blocks_ * panel_groups_;
    tasks_ = threads == 1 ? 1 : std::min({blocks_, 16 * threads, round_up(work / kWorthATask, threads)});
  }

  // Groups of a convolution come innermost, so that they meet the same pixels while those are in the cache.
  [[nodiscard]] Block block(int64_t index) const {
    const int64_t parts = std::ssize(product_.parts);
    const bool parts_share_rows = product_.parts.back().first_row == 0;
    const int64_t group = index / (parts * row_blocks_);
    const int64_t part = parts_share_rows ? index % parts : index / row_blocks_ % parts;
    const int64_t row_block = (parts_share_rows ? index / parts : index) % row_blocks_;
    const auto start = [&](int64_t i) {
      return std::min(ceil_div(product_.rows, row_step_) * i / row_blocks_ * row_step_, product_.rows);
    };
    return {&product_.parts[part], start(row_block), start(row_block + 1) - start(row_block),
            panels().count() * group / panel_groups_, panels().count() * (group + 1) / panel_groups_};
  }

  [[nodiscard]] std::span<const float> weights(const Frame& frame, const Block& block, int64_t panel,
                                               const Slice& slice) const {
    return weights_.stretch(frame, block.part->b_offset, panel, slice);
  }

  /// The weights that are read after this slice of this panel.
  [[nodiscard]] std::span<const float> upcoming(const Frame& frame, const Block& now, const std::optional<Block>& next,
                                                int64_t panel, const Slice& slice) const {
    const int64_t after = frame.backward() ? panel - 1 : panel + 1;
    if (after >= now.first_panel && after < now.end_panel) return weights(frame, now, after, slice);
    if (&slice != &slices_.back()) return weights(frame, now, now.first_panel, (&slice)[1]);
    return next ? weights(frame, *next, next->first_panel, slices_[0]) : std::span<const float>();
  }

  void run_block(const Frame& frame, const Block& now, const std::optional<Block>& following,
                 std::byte* scratch) const {
    if (now.rows == 0) return;
    std::byte* converted = scratch + epilogue_.scratch_bytes();
    auto** table = reinterpret_cast<const float**>(converted + converted_bytes_);
    product_.find_rows(frame, now.row, now.rows, table);
    const int64_t row = now.part->first_row + now.row;
    for (const Slice& slice : slices_) {
      const bool is_last = &slice == &slices_.back();
      PanelProduct job = {.a = table + slice.first_segment * now.rows,
                          .a_offset = now.part->a_offset + slice.offset,
                          .rows = now.rows,
                          .segments = slice.segments,
                          .depth = slice.depth,
                          .c_stride = epilogue_.stride(),
                          .accumulates = &slice != slices_.data(),
                          .has_halves = reading_ == Reading::kInTile && product_.encoding.is_compressed(),
                          .panel_stride = panels().offset(1) * product_.encoding.bits / kFloatBits};
      if (product_.encoding.narrowed) narrow_left_side(*kernels_, job, converted);
      for (int64_t i = now.first_panel; i < now.end_panel; i += job.panels) {
        const int64_t next_in_turn = frame.backward() ? now.first_panel + now.end_panel - 1 - i : i;
        const bool takes_two = now.rows == 1 && reading_ == Reading::kInTile && i + 1 < now.end_panel &&
                               panels().is_whole(next_in_turn + (frame.backward() ? 0 : 1));
        const int64_t panel = takes_two && frame.backward() ? next_in_turn - 1 : next_in_turn;
        job.panels = takes_two ? 2 : 1;
        const int64_t column = now.part->first_column + panels().first_column(panel);
        const Finish finish = epilogue_.finish(frame, row, column);
        const std::span<const float> next = upcoming(frame, now, following, panel, slice);
        job.b = weights(frame, now, panel, slice).data();
        job.columns = panels().columns(panel);
        job.c = epilogue_.result(frame, row, column);
        job.finish = is_last ? finish : Finish{.bias = finish.bias};
        job.upcoming = next.data();
        job.upcoming_size = std::ssize(next);
        multiply(frame, job, *now.part, slice, panel, row, reinterpret_cast<float*>(converted));
        if (is_last) epilogue_.complete(frame, row, now.rows, column, job.columns * job.panels, scratch);
      }
    }
  }

  void multiply(const Frame& frame, PanelProduct& job, const Product::Part& part, const Slice& slice, int64_t panel,
                int64_t row, float* expanded) const {
    ByteSums bytes;
    if (product_.encoding.multiplies_bytes) {
      bytes = weights_.byte_sums(frame, row, panels().first_column(panel));
      bytes.scales = epilogue_.scales(frame, panels().first_column(panel));
      job.bytes = &bytes;
    } else if (reading_ != Reading::kInTile) {
      const CompressedPanel compressed = weights_.compressed(frame, part.b_offset, panel, slice);
      if (reading_ == Reading::kInRow) return kernels_->multiply_row(job, compressed);
      kernels_->expand_panel(compressed, expanded);
      job.b = expanded;
    }
    kernels_->multiply(job);
  }

  [[nodiscard]] const Panels& panels() const { return weights_.panels(); }

  Product product_;
  const Kernels* kernels_;
  Reading reading_;
  Slices slices_;
  PackedWeights weights_;
  Epilogue epilogue_;
  int64_t row_blocks_ = 1, row_step_ = 1, block_rows_ = 0, panel_groups_ = 1, blocks_ = 1, tasks_ = 1;
  int64_t converted_bytes_ = 0;  // for narrowed rows or expanded weights
};

}  // namespace

void add_product(Planner& planner, Product product) {
  const bool is_layer = product.line_rows > 0;
  ProductStep step(planner, std::move(product));
  const int64_t scratch_bytes = step.scratch_bytes();
  if (is_layer) return planner.add_layer(step, step, scratch_bytes);
  planner.add_step(std::move(step), scratch_bytes);
}

}  // namespace weft::cpu
