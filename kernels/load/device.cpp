#include <algorithm>

#include "kernels/common/device/tensors.h"
#include "kernels/common/work_split.h"
#include "kernels/load/schedule.h"

namespace npusim::load {
namespace {

using namespace AscendC;

template <class T>
class Reader {
 public:
  Reader(const Schedule& schedule, std::uint8_t* x)
      : schedule_(schedule),
        x_(aiv::Global{x, schedule.type, schedule.bypass_l2}.as<T>()),
        buffer_(schedule.to_l1 ? TPosition::A1 : TPosition::VECIN, 0, schedule.buffer_bytes / sizeof(T)) {}

  void run() const {
    const std::int64_t blocks = GetBlockNum();
    const std::int64_t first_slab = schedule_.is_shared && !schedule_.rotates ? 0 : GetBlockIdx();
    for (std::int64_t split = 0; split < schedule_.column_splits; ++split) {
      const WorkRange columns = share_of(schedule_.columns, schedule_.column_splits, split, schedule_.tile_columns);
      for (std::int64_t pass = 0; pass < schedule_.passes && columns.size() > 0; ++pass) {
        for (std::int64_t slab = 0; slab < (schedule_.is_shared ? blocks : 1); ++slab) {
          read(share_of(schedule_.rows, blocks, (first_slab + slab) % blocks), columns);
        }
      }
    }
  }

 private:
  void read(WorkRange rows, WorkRange columns) const {
    for (std::int64_t row = rows.begin; row < rows.end; row += schedule_.tile_rows) {
      const auto height = static_cast<std::uint16_t>(std::min(schedule_.tile_rows, rows.end - row));
      for (std::int64_t column = columns.begin; column < columns.end; column += schedule_.tile_columns) {
        read_tile(x_[row * schedule_.columns + column], height, std::min(schedule_.tile_columns, columns.end - column));
      }
    }
  }

  void read_tile(const GlobalTensor<T>& src, std::uint16_t height, std::int64_t width) const {
    const std::int64_t pitch = height > 1 ? schedule_.columns : width;
    if (schedule_.to_l1) {
      DataCopy(buffer_, src, Nd2NzParams(1, height, width, 0, pitch, round_up(height, fractal_rows), 1, 0));
    } else {
      const DataCopyExtParams bursts(height, width * sizeof(T), (pitch - width) * sizeof(T), 0, 0);
      DataCopyPad(buffer_, src, bursts, DataCopyPadExtParams<T>());
    }
  }

  const Schedule& schedule_;
  GlobalTensor<T> x_;
  LocalTensor<T> buffer_;
};

}  // namespace

void run_block(const Schedule& schedule, KernelArguments arguments) {
  if (bits_of(schedule.type) == 8) return Reader<std::int8_t>(schedule, arguments[0]).run();
  if (bits_of(schedule.type) == 16) return Reader<half>(schedule, arguments[0]).run();
  Reader<float>(schedule, arguments[0]).run();
}

}  // namespace npusim::load
