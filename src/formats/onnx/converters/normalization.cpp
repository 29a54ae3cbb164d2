// Normalizations.
#include "formats/onnx/converters/arranging.h"
#include "formats/onnx/converters/converters.h"
#include "formats/onnx/converters/layers.h"

namespace weft::onnx {
namespace {

double epsilon_of(Node& n) { return n.real("epsilon", 1e-5F); }
Options::value_type epsilon(Node& n) { return {"epsilon", epsilon_of(n)}; }

/// Statistics are kept in float32, whichever type is asked for.
void ignore_stash_type(Node& n) { n.ignore("stash_type"); }

/// The axes from the attribute `axis` on.
Axes trailing_axes(Node& n) {
  const int rank = n.input(0).rank();
  return axis_range(normalize_axis(n.integer("axis", -1), rank), rank);
}

/// Normalizes by the batch's own statistics, and moves the running ones toward them.
Values batch_normalization_in_training(Node& n) {
  const Value x = widened(n, n.input(0));
  check_rank(x, {.min = 2}, "the input");
  const Axes axes = other_axes({1}, x.rank());
  const Value offsets = n.call("sub", {x, mean_over(n, x, axes)});
  const Value mean = n.reshape(mean_over(n, x, axes), {x.shape[1]});
  const Value variance = n.reshape(mean_over(n, n.call("mul", {offsets, offsets}), axes), {x.shape[1]});
  const Value y =
      n.call("batchNormalization", {x, mean, variance, widened(n, n.input(1)), widened(n, n.input(2))}, {epsilon(n)});
  const double momentum = n.real("momentum", 0.9F);
  const auto updated = [&](const Value& running, const Value& current) {
    const Value kept = n.call_with("mul", widened(n, running), momentum);
    return n.cast(n.call("add", {kept, n.call_with("mul", current, 1 - momentum)}), running.type);
  };
  return {n.cast(y, n.input(0).type), updated(n.input(3), mean), updated(n.input(4), variance)};
}

Results batch_normalization(Node& n) {
  if (n.flag("training_mode")) return batch_normalization_in_training(n);
  n.ignore("momentum");
  n.expect("spatial", 1);
  if (n.output_count() > 1)
    fail(ErrorCode::kNotSupported, "more outputs than one, without training_mode, are not supported");
  // The parameters may be float32 beside float16 data.
  DataType type = n.input(0).type;
  for (const auto& input : n.inputs()) type = input->type == DataType::kFloat32 ? input->type : type;
  const auto input = [&](size_t index) { return n.cast(n.input(index), type); };
  const Value y = n.call("batchNormalization", {input(0), input(3), input(4), input(1), input(2)}, {epsilon(n)});
  return n.cast(y, n.input(0).type);
}

Value instance_normalization(Node& n) {
  const Value& x = n.input(0);
  check_rank(x, {.min = 3}, "the input");
  const Value image = n.reshape(x, {x.shape[0], x.shape[1], count_between(x.shape, 2, x.rank() - 1), x.shape.back()});
  return n.reshape(n.call("instanceNormalization", {image, n.input(1), n.input(2)}, {epsilon(n)}), x.shape);
}

Values layer_normalization(Node& n) {
  ignore_stash_type(n);
  const Value& x = n.input(0);
  const Value& scale = n.input(1);
  const std::optional<Value> bias = n.optional_input(2);
  const Axes axes = trailing_axes(n);
  const Options options = {{"axes", to_option(axes)}, epsilon(n)};

  // ONNX broadcasts the scale and the bias, and WebNN doesn't.
  const bool fits = scale.shape == pick(x.shape, axes) && (!bias || bias->shape == scale.shape);
  Value y = n.call("layerNormalization", fits ? Arguments{x, scale, bias} : Arguments{x}, options);
  if (!fits) y = n.call("mul", {y, scale});
  if (!fits && bias) y = n.call("add", {y, bias});
  if (n.output_count() == 1) return {y};

  const Value wide = n.cast(x, DataType::kFloat32);
  const Value mean = mean_over(n, wide, axes);
  const Value deviation = root_mean_square(n, n.call("sub", {wide, mean}), axes, epsilon_of(n));
  return {y, mean, n.call("reciprocal", {deviation})};
}

/// The second result is SimplifiedLayerNormalization's.
Values rms_normalization(Node& n) {
  ignore_stash_type(n);
  const Value& scale = n.input(1);
  const Value wide = n.cast(n.input(0), DataType::kFloat32);
  const Value size = root_mean_square(n, wide, trailing_axes(n), epsilon_of(n));
  return {n.call("mul", {n.cast(n.call("div", {wide, size}), scale.type), scale}), n.call("reciprocal", {size})};
}

Value mean_variance_normalization(Node& n) {
  const Value x = widened(n, n.input(0));
  Axes axes = normalize_axes(n.attribute<Extents>("axes").value_or(Extents{0, 2, 3}), x.rank());
  if (axes.empty()) axes = axis_range(0, x.rank());
  const Value offsets = n.call("sub", {x, mean_over(n, x, axes)});
  const Value deviation = n.call_with("add", root_mean_square(n, offsets, axes, 0), n.real("epsilon", 1e-9F));
  return n.cast(n.call("div", {offsets, deviation}), n.input(0).type);
}

Value group_normalization(Node& n) {
  ignore_stash_type(n);
  const Value& x = n.input(0);
  check_rank(x, {.min = 2}, "the input");
  const auto groups = n.required<int64_t>("num_groups");
  const Dim channels = floor_div(x.shape[1], groups);
  n.require(x.shape[1], Relation::kEquals, channels * groups, "the number of channels");
  const Value grouped = n.reshape(x, {x.shape[0], groups, channels, count_between(x.shape, 2, x.rank())});
  const Value normalized = n.call("layerNormalization", {grouped}, {{"axes", Shape{2, 3}}, epsilon(n)});
  // Before opset 21 the scale and the bias were per group.
  const Shape parameters = {groups, n.opset() < 21 ? 1 : channels, 1};
  const Value scaled = n.call("mul", {normalized, n.reshape(n.input(1), parameters)});
  return n.reshape(n.call("add", {scaled, n.reshape(n.input(2), parameters)}), x.shape);
}

Value lp_normalization(Node& n) {
  const Value& x = n.input(0);
  const int axis = normalize_axis(n.integer("axis", -1), x.rank());
  const Value norm = n.call(norm_reduction(n), {x}, {{"axes", Shape{axis}}, {"keepDimensions", true}});
  return n.call("where", {n.call_with("equal", norm, 0), n.scalar(x.type, 0), n.call("div", {x, norm})});
}

/// The mean over neighbouring channels is a pool, with the channels as the image's rows.
Value local_response_normalization(Node& n) {
  const Value x = n.cast(n.input(0), DataType::kFloat32);
  check_rank(x, {.min = 2}, "the input");
  const Dim size = n.required<int64_t>("size");
  const Value squares =
      n.reshape(n.call("mul", {x, x}), {x.shape[0], 1, x.shape[1], count_between(x.shape, 2, x.rank())});
  const Value padded = n.call("pad", {squares},
                              {{"beginningPadding", Shape{0, 0, floor_div(size - 1, 2), 0}},
                               {"endingPadding", Shape{0, 0, floor_div(size, 2), 0}}});
  const Value mean = n.reshape(n.call("averagePool2d", {padded}, {{"windowDimensions", Shape{size, 1}}}), x.shape);
  const Value base = n.call("linear", {mean}, {{"alpha", n.real("alpha", 1e-4F)}, {"beta", n.real("bias", 1)}});
  return n.cast(n.call("div", {x, n.call_with("pow", base, n.real("beta", 0.75F))}), n.input(0).type);
}

}  // namespace

Value mean_over(Node& n, const Value& x, const Axes& axes) {
  return n.call("reduceMean", {x}, {{"axes", to_option(axes)}, {"keepDimensions", true}});
}

Value root_mean_square(Node& n, const Value& x, const Axes& axes, double epsilon) {
  return n.call("sqrt", {n.call_with("add", mean_over(n, n.call("mul", {x, x}), axes), epsilon)});
}

Converters normalization_converters() {
  return {
      {"BatchNormalization", batch_normalization},
      {"GroupNormalization", group_normalization},
      {"InstanceNormalization", instance_normalization},
      {"LRN", local_response_normalization},
      {"LayerNormalization", layer_normalization},
      {"LpNormalization", lp_normalization},
      {"MeanVarianceNormalization", mean_variance_normalization},
      {"RMSNormalization", rms_normalization},
      // ONNX Runtime defines this one in the standard domain.
      {"SimplifiedLayerNormalization", rms_normalization},
      {"com.microsoft.SimplifiedLayerNormalization", rms_normalization},
  };
}

}  // namespace weft::onnx
