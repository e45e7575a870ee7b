// Adds the kernel `square`, y = x * x, to npusim. Every subcommand then knows it:
//
//   my_npusim --kernel square --params n=100000 --check
//   my_npusim tune --kernel square

#include <algorithm>

#include "ascendc/device_entry.h"
#include "cli/program.h"
#include "kernel_operator.h"
#include "kernels/common/planning.h"
#include "kernels/kernel.h"
#include "kernels/tensor_values.h"

namespace {

constexpr int buffers = 2;

// Device code: the blocks take tiles in turn.
void square_tiles(GM_ADDR x_address, GM_ADDR y_address, int64_t n, int64_t tile) {
  using namespace AscendC;
  GlobalTensor<float> x;
  GlobalTensor<float> y;
  x.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(x_address), n);
  y.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(y_address), n);
  TPipe pipe;
  TQue<TPosition::VECIN, buffers> loaded;
  TQue<TPosition::VECOUT, buffers> squared;
  pipe.InitBuffer(loaded, buffers, tile * sizeof(float));
  pipe.InitBuffer(squared, buffers, tile * sizeof(float));

  for (int64_t start = GetBlockIdx() * tile; start < n; start += GetBlockNum() * tile) {
    const auto count = static_cast<int32_t>(std::min(tile, n - start));
    const DataCopyExtParams burst(1, count * sizeof(float), 0, 0, 0);
    LocalTensor<float> in = loaded.AllocTensor<float>();
    DataCopyPad(in, x[start], burst, DataCopyPadExtParams<float>());
    loaded.EnQue(in);

    in = loaded.DeQue<float>();
    LocalTensor<float> out = squared.AllocTensor<float>();
    Mul(out, in, in, count);
    squared.EnQue(out);
    loaded.FreeTensor(in);

    out = squared.DeQue<float>();
    DataCopyPad(y[start], out, burst);
    squared.FreeTensor(out);
  }
}

using namespace npusim;

std::vector<Expectation> reference(const TensorBytes& inputs) {
  std::vector<double> values = decode_values(DType::Fp32, inputs.at("x"));
  for (double& value : values) value *= value;
  return {{.tensor = "y", .values = std::move(values)}};
}

class Square final : public Kernel {
 public:
  const KernelInfo& info() const override { return info_; }

  Plan plan(const Problem& problem, Settings tiling) const override {
    const int64_t n = problem.params.integer("n");
    const int64_t tile = tiling.choose("tile", 1024);
    const int64_t blocks = tiling.choose("blocks", std::min(ceil_div(n, tile), problem.machine.vector_cores));
    const Bytes tile_bytes = round_up(bytes_of(DType::Fp32, tile), 32);
    require_fit(problem.machine, Space::Ub, {{"x", tile_bytes, buffers}, {"y", tile_bytes, buffers}}, "lower tile");

    const KernelEntry entry = device_entry([=](KernelArguments gm) { square_tiles(gm[0], gm[1], n, tile); });
    return {.params = problem.params,
            .tiling = tiling,
            .tensors = {{"x", DType::Fp32, {n}, TensorRole::Input}, {"y", DType::Fp32, {n}, TensorRole::Output}},
            .launches = {{.name = "square", .blocks = blocks, .vector = entry}},
            .reference = reference,
            .flops = static_cast<double>(n)};
  }

  TilingSpace tiling_space(const Problem& /*problem*/) const override {
    return {integer_axis("tile", doublings(256, 16384))};
  }

 private:
  KernelInfo info_{.name = "square",
                   .summary = "y = x * x",
                   .dtypes = {DType::Fp32},
                   .params = {integer_key("n", "elements", 1, 1 << 30, "1000000")},
                   .tiling_keys = {blocks_key(), integer_key("tile", "elements of one transfer", 1, 1 << 20)}};
};

}  // namespace

int main(int argc, char** argv) {
  npusim::register_kernel(std::make_shared<Square>());
  return npusim::cli::run_program(argc, argv);
}
