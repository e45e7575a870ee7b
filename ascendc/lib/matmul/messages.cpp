#include "ascendc/lib/matmul/messages.h"

#include "ascendc/api/system.h"
#include "ascendc/lib/matmul/core_link.h"
#include "ascendc/lib/matmul/handles.h"

namespace npusim::api::mm {
namespace {

constexpr int32_t word_bytes = sizeof(uint64_t);

void flush(const AscendC::GlobalTensor<uint64_t>& line) {
  AscendC::DataCacheCleanAndInvalid<uint64_t, AscendC::CacheLine::SINGLE_CACHE_LINE>(line);
}

}  // namespace

void Mailbox::open(GM_ADDR workspace, int32_t vector, bool is_on_chip) {
  if (is_on_chip) {
    lines_ = static_cast<int32_t>(capacity_of(Space::Ssb)) / vector_cores() / line_bytes;
    on_chip_ = vector * lines_ * line_bytes;
    if (workspace == nullptr) return;
  }
  if (workspace == nullptr) {
    refuse(
        "Matmul's messages need the system's workspace, but REGIST_MATMUL_OBJ is given a null pointer; mark the "
        "kernel's workspace argument __kfc_workspace__, or call SetSysWorkspace");
  }
  const int64_t users = AscendC::get_block_num() * vector_cores();
  bytes_ = static_cast<Bytes>(AscendC::RESERVED_WORKSPACE) / users & -fractal_bytes;
  if (spare_bytes() < 0)
    refuse("Matmul: the system's workspace has no room for the messages of %lld vector cores; launch fewer blocks",
           static_cast<long long>(users));
  start_ = Place{reinterpret_cast<uint64_t>(workspace), Home::Gm} +
           (AscendC::get_block_idx() * vector_cores() + vector) * bytes_;
}

Address Mailbox::take_on_chip(int32_t bytes) {
  const Address start{.offset = on_chip_ + Bytes{line_} * line_bytes, .space = Space::Ssb};
  line_ += pieces(bytes, line_bytes);
  return start;
}

void Mailbox::write_bytes(const void* data, int32_t bytes) {
  if (on_chip_ >= 0) {
    const Address start = take_on_chip(bytes);
    for (int32_t at = 0; at < bytes; at += word_bytes) {
      uint64_t word = 0;
      __builtin_memcpy(&word, static_cast<const char*>(data) + at, word_bytes);
      write_scalar(start + at, word_bytes, word, Line::here());
    }
    return;
  }
  for (int32_t done = 0; done < bytes; done += line_bytes) {
    const AscendC::GlobalTensor<uint64_t> line = global_at<uint64_t>(start_ + Bytes{line_++} * line_bytes);
    for (int32_t at = 0; at < least(line_bytes, bytes - done); at += word_bytes) {
      uint64_t word = 0;
      __builtin_memcpy(&word, static_cast<const char*>(data) + done + at, word_bytes);
      line.SetValue(at / word_bytes, word);
    }
    flush(line);
  }
}

void Mailbox::read_bytes(void* data, int32_t bytes) {
  if (on_chip_ >= 0) {
    const Address start = take_on_chip(bytes);
    for (int32_t at = 0; at < bytes; at += word_bytes) {
      const uint64_t word = read_scalar(start + at, word_bytes, Line::here());
      __builtin_memcpy(static_cast<char*>(data) + at, &word, word_bytes);
    }
    return;
  }
  for (int32_t done = 0; done < bytes; done += line_bytes) {
    const AscendC::GlobalTensor<uint64_t> line = global_at<uint64_t>(start_ + Bytes{line_++} * line_bytes);
    flush(line);
    for (int32_t at = 0; at < least(line_bytes, bytes - done); at += word_bytes) {
      const uint64_t word = line.GetValue(at / word_bytes);
      __builtin_memcpy(static_cast<char*>(data) + done + at, &word, word_bytes);
    }
  }
}

}  // namespace npusim::api::mm
