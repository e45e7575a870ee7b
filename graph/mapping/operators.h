#pragma once

// Operations on values, as launches of kernels. The rules for models and profiles are written in these. Flow nodes name
// their kernel, and use only `launch`.

#include <optional>

#include "base/error.h"
#include "graph/mapping/launch_cache.h"

namespace npusim::mapping {

// The operator is sound, but no kernel runs it.
class Unsupported : public InputError {
 public:
  using InputError::InputError;
};

using Axes = std::vector<std::int64_t>;

// Negative ones count from the end. Throws InputError.
std::int64_t checked_axis(std::int64_t axis, std::int64_t rank);
// As a kernel's parameter, where a scalar is one element.
std::string param_text(const Shape& shape);

Value reshaped(Value value, Shape shape);

struct MatmulOptions {
  bool trans_a = false;
  bool trans_b = false;
  std::optional<Value> bias;  // one element for each column
  std::optional<DType> out_dtype;
  Assignments params;  // more of the kernel's own
};

struct AttentionOptions {
  bool heads_first = true;  // [batch, heads, sequence, head_dim], else the middle two change places
  bool is_causal = false;
  std::optional<double> scale;
};

struct NormOptions {
  bool centres = false;
  std::optional<double> epsilon;
  std::optional<Value> beta;
  std::optional<Value> residual;
};

// Work on small constants alone, such as the arithmetic of shapes, is done beforehand, as a compiler would.
// Each operator appends its launches to the program, and returns its result. Operands that do not fit together throw
// InputError; those that no kernel takes throw Unsupported.
class Operators {
 public:
  Operators(LaunchCache& cache, Program& program) : cache_(cache), program_(program) {}

  Program& program() const { return program_; }
  LaunchCache& cache() const { return cache_; }

  Value input(const TensorType& type, std::function<std::string()> contents = {});
  Value constant(const TensorType& type, std::function<std::string()> contents);
  Value constant(const TensorType& type, const std::vector<double>& values);
  Value scalar(DType dtype, double value) { return constant({dtype, {}}, std::vector{value}); }
  // For a result whose time is in another launch, or too small to count. It has no data.
  Value unwritten(const TensorType& type);
  // The elements, if they are known before the run.
  std::optional<std::vector<double>> values_of(const Value& value) const;
  bool is_constant(const Value& value) const {
    return program_.tensors[value.tensor].is_constant && !program_.tensors[value.tensor].is_overwritten;
  }

  // A small constant, such as a shape.
  bool is_foldable(const Value& value) const;
  // Whether fp32 is known to hold each of these integers exactly.
  bool fits_fp32(const Value& value) const;

  // `op` is one of the elementwise kernel's.
  Value unary(const std::string& op, const Value& x);
  Value binary(const std::string& op, const Value& x, const Value& y);
  Value arithmetic(const std::string& op, const Value& x, const Value& y, DType to);  // of any types
  Value compare(const std::string& op, const Value& x, const Value& y);  // of integers too, and also not_equal
  Value where(const Value& condition, const Value& x, const Value& y);
  Value rotary(const Value& x, const Value& cos, const Value& sin, bool interleaved);
  Value cast(const Value& x, DType to);
  Value fill(const TensorType& type, double value);
  Value broadcast(const Value& x, const Shape& shape);

  // As NumPy's: leading axes broadcast, and a vector counts as one row of A or one column of B.
  Value matmul(Value a, Value b, MatmulOptions options = {});
  Value attention(const Value& q, const Value& k, const Value& v, const AttentionOptions& options);
  Value reduce(const std::string& op, const Value& x, Axes axes, bool keeps_axes);
  Value softmax(const Value& x, std::int64_t axis, bool takes_log);
  // Along the last axis. With a residual, the sum follows the result.
  std::vector<Value> norm(const Value& x, const Value& gamma, const NormOptions& options);
  Value transpose(const Value& x, const Axes& perm);
  Value cumsum(const Value& x, std::int64_t axis, bool exclusive, bool reverse);

  Value slice(const Value& x, const Shape& starts, const Shape& steps, const Shape& sizes);
  std::vector<Value> split(const Value& x, std::int64_t axis, const Shape& sizes);
  Value concat(std::vector<Value> parts, std::int64_t axis);
  Value pad(const Value& x, const Shape& before, const Shape& after, const std::string& mode,
            const std::optional<Value>& value);
  Value tile(const Value& x, const Shape& repeats);
  Value trilu(const Value& x, std::int64_t diagonal, bool upper);
  // The last axis of `indices` has coordinates along the axes from `axis` on. Scatter overwrites `target`.
  Value gather(const Value& x, const Value& indices, std::int64_t axis);
  Value scatter(const Value& target, const Value& indices, const Value& rows);

  // Any kernel. `inputs` stand for its input tensors, in order; those left over are its own. Returns its outputs.
  std::vector<Value> launch(RunRequest request, const std::vector<Value>& inputs) {
    return append(cache_.plan(std::move(request)), inputs);
  }
  std::vector<Value> append(const PlannedLaunch& planned, const std::vector<Value>& inputs);

 private:
  Value call(const std::string& kernel, DType dtype, Assignments params, const std::vector<Value>& inputs,
             const TensorType& result);
  std::vector<Value> call_for_all(const std::string& kernel, DType dtype, Assignments params,
                                  const std::vector<Value>& inputs);
  std::optional<std::vector<Value>> fold(const PlannedLaunch& planned, const std::vector<Value>& inputs);
  Value move(const std::string& op, const Shape& shape, Assignments params, const std::vector<Value>& inputs,
             const Shape& result);
  Assignments index_params(const TensorType& table, const Value& indices, std::int64_t axis) const;
  Value widened_bias(const Value& bias);

  LaunchCache& cache_;
  Program& program_;
};

}  // namespace npusim::mapping
