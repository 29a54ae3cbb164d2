#include "backends/cpu/chain.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/system.h"

namespace weft::cpu {
namespace {

constexpr size_t kMaxLayers = 8;
/// The share of lines that may be computed twice.
constexpr double kMaxOverlap = 0.1;

/// That share, for each cut between two tasks.
double overlap(const Slide& down, int64_t images) {
  return static_cast<double>(std::max<int64_t>(down.span() - down.stride, 0)) /
         static_cast<double>(down.input * images);
}

double overlap(const std::vector<Layer>& layers) {
  double sum = 0;
  for (size_t i = 1; i < layers.size(); ++i) sum += overlap(layers[i].down, layers[i].images);
  return sum;
}

}  // namespace

/// One task's progress through the layers.
class Chain::Run {
 public:
  Run(const Chain& chain, const Frame& frame, std::byte* scratch) : chain_(chain), frame_(frame), scratch_(scratch) {}

  /// Makes sure that lines [first, end) of a layer exist. They lie in one image, and neither bound ever goes back.
  void produce(size_t index, int64_t first, int64_t end) {
    const Layer& layer = chain_.layers_[index];
    first = std::max(first, done_[index]);
    if (first >= end) return;
    done_[index] = end;

    Frame frame = frame_;
    if (index > 0) {
      const Slide& down = layer.down;
      const auto input_line = [&](int64_t position) {
        return first / down.output * down.input + std::clamp<int64_t>(position, 0, down.input);
      };
      produce(index - 1, input_line(down.position(first % down.output)),
              input_line(down.position((end - 1) % down.output) + down.span()));
      const Ring& ring = chain_.rings_[index - 1];
      frame.read_from_ring(layer.input, scratch_ + ring.offset, ring.lines);
    }
    std::byte* own_scratch = scratch_ + chain_.ring_bytes_;
    if (index == chain_.rings_.size()) return layer.run(frame, first, end, own_scratch);

    const Ring& ring = chain_.rings_[index];
    while (first < end) {
      const int64_t slot = first % ring.lines;
      const int64_t stop = std::min(end, first + ring.lines - slot);
      frame.redirect(layer.output, scratch_ + ring.offset + slot * layer.line_bytes, first * layer.line_bytes);
      layer.run(frame, std::exchange(first, stop), stop, own_scratch);
    }
  }

 private:
  const Chain& chain_;
  const Frame& frame_;
  std::byte* scratch_;
  std::array<int64_t, kMaxLayers> done_{};
};

bool Chain::gains_from(const std::vector<Layer>& layers, const Slide& down, int64_t weight_bytes,
                       const Machine& machine) {
  const Layer& last = layers.back();
  for (const Layer& layer : layers) weight_bytes += layer.weight_bytes;
  const bool spills = last.output_bytes() / machine.threads > machine.cache_bytes / 4;
  const double overlaps = (overlap(layers) + overlap(down, last.images)) * (machine.threads - 1);
  return spills && weight_bytes <= machine.cache_bytes / 2 && overlaps <= kMaxOverlap && layers.size() < kMaxLayers &&
         std::min(down.span(), down.input) * last.line_bytes <= machine.cache_bytes / 2;
}

Chain::Chain(std::vector<Layer> layers, const Machine& machine)
    : layers_(std::move(layers)), rings_(layers_.size() - 1) {
  // Enough pixels to pay for a pass over the weights, and no more: the smaller a band, the nearer the cache it stays
  // in.
  constexpr int64_t kBandPixels = 96;
  const Layer& last = layers_.back();
  band_ = ceil_div(kBandPixels, last.line_pixels);
  while (band_ > 1 && lay_out(band_) > machine.cache_bytes / 2) --band_;
  ring_bytes_ = lay_out(band_);
  scratch_bytes_ = ring_bytes_ + std::ranges::max(layers_, {}, &Layer::scratch_bytes).scratch_bytes;

  // More tasks than threads let one thread help another, if the extra cuts cost next to nothing.
  constexpr int64_t kTasksPerThread = 4;
  const bool cuts_are_cheap =
      overlap(layers_) * static_cast<double>(kTasksPerThread * machine.threads) < kMaxOverlap / 4;
  tasks_ = machine.threads * (machine.threads > 1 && cuts_are_cheap ? kTasksPerThread : 1);
}

int64_t Chain::lay_out(int64_t band) {
  int64_t bytes = 0;
  for (size_t i = rings_.size(); i-- > 0;) {
    const Slide& down = layers_[i + 1].down;
    band = std::min((std::min(band, down.output) - 1) * down.stride + down.span(), down.input);
    rings_[i] = {bytes, band};
    bytes += round_up(band * layers_[i].line_bytes, kAlignment);
  }
  return bytes;
}

void Chain::operator()(const Frame& frame) const {
  const int64_t height = layers_.back().down.output;
  const int64_t lines = layers_.back().images * height;
  frame.parallel(tasks_, [&](int64_t task, std::byte* scratch) {
    Run run(*this, frame, scratch);
    const int64_t end = lines * (task + 1) / tasks_;
    for (int64_t first = lines * task / tasks_; first < end;) {
      const int64_t stop = std::min({first + band_, end, round_up(first + 1, height)});
      run.produce(rings_.size(), std::exchange(first, stop), stop);
    }
  });
}

}  // namespace weft::cpu
