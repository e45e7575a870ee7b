#include "kernels/common/device/fill.h"

#include <algorithm>

#include "kernels/common/device/arithmetic.h"
#include "kernels/common/device/transfers.h"
#include "kernels/common/work_split.h"

namespace npusim::aiv {

void fill_share(const Fill& job, std::uint8_t* tensor) {
  const std::int64_t grain = std::min(job.tile, elements_in(gm_line_bytes, job.type));
  const WorkRange share = share_of(job.count, AscendC::GetBlockNum(), AscendC::GetBlockIdx(), grain);
  if (share.size() == 0) return;
  const std::int64_t tile = std::min(job.tile, share.size());
  UbLayout layout{.output_slots = 1};
  layout.output.take(bytes_of(job.type, tile));
  Buffers buffers(layout);
  const Local output = buffers.begin_output(job.type);
  fill(output, job.bits, tile);
  buffers.begin_store(output);
  for (std::int64_t first = share.begin; first < share.end; first += tile) {
    store(Global{tensor, job.type}[first], output, std::min(tile, share.end - first));
  }
  buffers.end_store(output);
}

}  // namespace npusim::aiv
