#pragma once

// TPipe hands out on-chip memory, and its queues pass buffers between pipes with the flags that this takes.

#include <tuple>

#include "ascendc/api/copy.h"
#include "ascendc/api/sync.h"

namespace AscendC {
class TPipe;
}

namespace npusim::api {

using AscendC::TPosition;

inline constexpr int max_buffers = 64;

// Queues and the TPipe are handles, passed by value. An address that escaped would pin the kernel's whole object in
// memory, and its members would be loaded and its divides done anew after every call.
struct Queue {
  TPosition position;
  std::int8_t depth;
  Handover ready;            // from the pipe that fills a buffer to the one that uses it; no flag if they are the same
  std::int16_t slot = -1;    // of its state, once it has one
  std::uint16_t resets = 0;  // of the TPipe, before that
};

constexpr Handover route(TPosition from, TPosition to) {
  using enum Pipe;
  if (from == TPosition::VECIN && to == TPosition::VECOUT) return {Mte2, Mte3};
  if (from == TPosition::VECOUT && to == TPosition::VECIN) return {Mte3, Mte2};
  if (from == TPosition::VECIN || to == TPosition::VECIN) return {Mte2, Vector};
  if (from == TPosition::VECOUT || to == TPosition::VECOUT) return {Vector, Mte3};
  if (from == TPosition::CO1 || to == TPosition::CO1) return {Cube, Fixpipe};
  switch (space_of(to)) {
    case Space::L1:
      return {Mte2, Mte1};
    case Space::L0a:
    case Space::L0b:
    case Space::Bt:
      return {Mte1, Cube};
    default:
      return space_of(from) == Space::L1 && space_of(to) == Space::Gm ? Handover{Mte2, Mte3} : Handover{};
  }
}

std::uint32_t new_pipe(Line line);
void open_pipe(std::uint32_t pipe, Line line);
void reset_pipe(Line line);
void close_pipe(std::uint32_t pipe, bool drains, Line line);
AscendC::TPipe* current_pipe();

int free_event_id(Handover pipes, Line line);
int take_event_id(Handover pipes, Line line);
void release_event_id(Handover pipes, int id);

NPUSIM_USES("position") Region init_scratch(TPosition position, Bytes bytes, Line line);
Region slice(const Region& buffer, Bytes offset, Bytes bytes, Line line);
NPUSIM_USES("position") Region bump_allocate(TPosition position, Bytes used, Bytes bytes, Line line);
// For `__ubuf__` arrays, which the compiler's pass lays out. They come before all buffers.
void declare_array(Bytes offset, Bytes bytes, const char* file, uint32_t line);
uint64_t array_at(Bytes offset, Home home);
[[gnu::const]] Bytes first_free_byte(TPosition position);
// The UB that no buffer has taken, which library calls borrow.
Region spare_ub();

NPUSIM_USES("position") Queue init_queue(TPosition position, Queue queue, int64_t buffers, Bytes bytes, Line line);
// Both vector cores of a block then mean the same bytes of the cube core's L1.
void share_buffers(Queue queue);
Region allocate(Queue queue, Line line);
Queue enqueue(Queue queue, const Region& tensor, Handover ready, Line line);
Region dequeue(Queue queue, Line line);
void dequeue_in_place(const Region& tensor, Line line);
void free_buffer(Queue queue, const Region& tensor, Line line);
void await_reuse(Queue queue, Line line);
bool has_free_buffer(Queue queue);
int32_t queued_buffers(Queue queue);
Region buffer_in_slot(int32_t slot, Line line);

// The SPM buffer is GM to which a kernel spills tensors. Offsets into it are in bytes.
void init_spill_buffer(const Address& address, Bytes bytes);
void spill(const Operand& tensor, const AscendC::DataCopyParams& params, Bytes offset, bool reads_back, Line line);

// Memory that the kernel divides by itself, with slots among the TPipe's for the buffers that it makes of it.
struct Pool {
  TPosition position;
  int32_t slots;
  int32_t first_slot = no_buffer;
  int32_t used_slots = 0;
  uint32_t begin = 0;
  uint32_t bytes = 0;
  uint32_t next = 0;
};

// From the TPipe's memory, from `parent`'s, or over `shared`; each of these two may be null.
NPUSIM_USES("position")
void init_pool(TPosition position, Pool& pool, Bytes bytes, Pool* parent, const Pool* shared, Line line);
// Where the next `buffers` of `bytes` each lie, in a pool that they must fit.
uint32_t take_from_pool(Pool& pool, int64_t buffers, Bytes bytes, Line line);
void reset_pool(Pool& pool, Line line);

uint32_t take_memory(TPosition position, Bytes bytes, Line line);
void await_reuse(int32_t first_slot, int32_t slots, Line line);
// Their bytes may then belong to other buffers.
void release_slots(int32_t first_slot, int32_t slots, Line line);
int32_t reserve_slots(int64_t count, Line line);
Queue bind_queue(Queue queue, int32_t first_slot, int64_t buffers, Line line);
NPUSIM_USES("position")
Region place_buffer(TPosition position, int32_t slot, Bytes offset, Bytes bytes, bool is_queues, Line line);

}  // namespace npusim::api

namespace AscendC {

using TBufHandle = int32_t;
inline constexpr TEventID INVALID_TEVENTID = -1;

// All but scmBlockGroup are hints for the device's compiler.
struct TQueConfig {
  bool nd2nz = false;
  bool nz2nd = false;
  bool scmBlockGroup = false;
  uint32_t bufferLen = 0;
  uint32_t bufferNumber = 0;
  uint32_t consumerSize = 0;
  TPosition consumer[8] = {};
  bool enableStaticEvtId = false;
  bool enableLoopQueue = false;
};

template <TPosition src, TPosition dst, int32_t depth, auto mask = 0>
class TQueBind {
 public:
  template <class T>
  LocalTensor<T> AllocTensor(NPUSIM_CALLER) {
    return LocalTensor<T>(npusim::api::allocate(queue_, line));
  }
  template <class T>
  void AllocTensor(LocalTensor<T>& tensor, NPUSIM_CALLER) {
    tensor = AllocTensor<T>(line);
  }

  template <class T>
  bool EnQue(const LocalTensor<T>& tensor, NPUSIM_CALLER) {
    return EnQue<src, dst>(tensor, line);
  }
  template <TPosition from, TPosition to, class T>
  bool EnQue(const LocalTensor<T>& tensor, NPUSIM_CALLER) {
    queue_ = npusim::api::enqueue(queue_, tensor.region(), npusim::api::route(from, to), line);
    return true;
  }

  template <class T>
  LocalTensor<T> DeQue(NPUSIM_CALLER) {
    return LocalTensor<T>(npusim::api::dequeue(queue_, line));
  }
  TBufHandle DeQue(NPUSIM_CALLER) { return npusim::api::dequeue(queue_, line).buffer; }
  template <TPosition from, TPosition to, class T>
  LocalTensor<T> DeQue(NPUSIM_CALLER) {
    return DeQue<T>(line);
  }
  template <class T>
  void DeQue(LocalTensor<T>& tensor, NPUSIM_CALLER) {
    if constexpr (depth == 0) {
      npusim::api::dequeue_in_place(tensor.region(), line);
    } else {
      tensor = DeQue<T>(line);
    }
  }

  template <class T>
  void FreeTensor(const LocalTensor<T>& tensor, NPUSIM_CALLER) {
    npusim::api::free_buffer(queue_, tensor.region(), line);
  }
  void FreeAllEvent(NPUSIM_CALLER) { npusim::api::await_reuse(queue_, line); }

  bool VacantInQue() const { return GetTensorCountInQue() < depth; }
  bool HasTensorInQue() const { return GetTensorCountInQue() > 0; }
  int32_t GetTensorCountInQue() const { return npusim::api::queued_buffers(queue_); }
  bool HasIdleBuffer() const { return npusim::api::has_free_buffer(queue_); }
  TBuffAddr GetBufferAddr(TBufHandle buffer, NPUSIM_CALLER) const {
    return LocalTensor<uint8_t>(npusim::api::buffer_in_slot(buffer, line)).address_;
  }

  void InitStartBufHandle(TBufHandle first, uint8_t buffers, uint32_t, NPUSIM_CALLER) {
    queue_ = npusim::api::bind_queue(queue_, first, buffers, line);
  }
  void InitBufHandle(const void*, uint32_t index, TBufHandle first, uint32_t address, uint32_t bytes, NPUSIM_CALLER) {
    npusim::api::place_buffer(home, first + static_cast<int32_t>(index), address, bytes, true, line);
  }

 private:
  friend class TPipe;

  static constexpr bool keeps_at_source = npusim::api::space_of(dst) == npusim::Space::Gm;
  static constexpr bool is_shared = [] {
    if constexpr (dst == TPosition::TSCM && requires { mask->scmBlockGroup; }) return mask->scmBlockGroup;
    if constexpr (dst == TPosition::TSCM && std::is_integral_v<decltype(mask)>) return (mask & 4) != 0;
    return false;
  }();
  static constexpr TPosition home = keeps_at_source ? src : dst;
  npusim::api::Queue queue_{home, depth < npusim::api::max_buffers ? depth : npusim::api::max_buffers,
                            npusim::api::route(src, dst)};
};

template <TPosition position, int32_t depth, auto mask = 0>
class TQue : public TQueBind<TPosition::GM, position, depth, mask> {};

template <TPosition source, int32_t depth = 1, auto mask = 0>
using TSCM = TQueBind<source, TPosition::TSCM, depth, mask>;

template <TPosition position = TPosition::LCM>
class TBuf {
 public:
  template <class T>
  LocalTensor<T> Get() const {
    return LocalTensor<T>(region_);
  }
  template <class T>
  LocalTensor<T> Get(int64_t elements, NPUSIM_CALLER) const {
    return GetWithOffset<T>(elements, 0, line);
  }
  template <class T>
  LocalTensor<T> GetWithOffset(int64_t elements, int64_t byte_offset, NPUSIM_CALLER) const {
    return LocalTensor<T>(npusim::api::slice(region_, byte_offset, npusim::api::size_of<T>(elements), line));
  }

  TBuffAddr GetBufferAddr(TBufHandle /*its own*/) const { return Get<uint8_t>().address_; }

  // A TBuf takes a queue's calls too, but they set no flags.
  template <class T>
  LocalTensor<T> AllocTensor() const {
    return Get<T>();
  }
  template <class T>
  LocalTensor<T> DeQue() const {
    return Get<T>();
  }
  template <class T>
  void EnQue(const LocalTensor<T>&) const {}
  template <class T>
  void FreeTensor(const LocalTensor<T>&) const {}

  void InitStartBufHandle(TBufHandle, uint8_t, uint32_t) {}
  void InitBufHandle(const void*, uint32_t index, TBufHandle first, uint32_t address, uint32_t bytes, NPUSIM_CALLER) {
    region_ = npusim::api::place_buffer(position, first + static_cast<int32_t>(index), address, bytes, false, line);
  }

 private:
  friend class TPipe;

  npusim::api::Region region_;
};

class TPipe {
 public:
  TPipe(NPUSIM_CALLER) : number_(npusim::api::new_pipe(line)), line_(line) {}
  // A copy works on the same buffers, and leaves their release to the original.
  TPipe(const TPipe& other) : number_(0), line_(other.line_) {}
  TPipe& operator=(const TPipe&) { return *this; }  // NOLINT(bugprone-unhandled-self-assignment)
  ~TPipe() { Destroy(line_); }  // NOLINT(bugprone-exception-escape): its formats are checked as they compile

  void Init(NPUSIM_CALLER) { npusim::api::open_pipe(number_, line); }
  void Reset(NPUSIM_CALLER) { npusim::api::reset_pipe(line); }
  void Destroy(NPUSIM_CALLER) { npusim::api::close_pipe(number_, true, line); }
  void DestroyWithoutPipeAll(NPUSIM_CALLER) { npusim::api::close_pipe(number_, false, line); }

  template <class Queue>
  bool InitBuffer(Queue& queue, int64_t buffers, int64_t bytes, NPUSIM_CALLER) {
    queue.queue_ = npusim::api::init_queue(Queue::home, queue.queue_, buffers, bytes, line);
    if constexpr (Queue::is_shared) npusim::api::share_buffers(queue.queue_);
    return true;
  }
  template <TPosition position>
  bool InitBuffer(TBuf<position>& buffer, int64_t bytes, NPUSIM_CALLER) {
    buffer.region_ = npusim::api::init_scratch(position, bytes, line);
    return true;
  }
  // Each place is an address and a length.
  template <class Queue, class U, class V, class... More>
  bool InitBuffer(Queue& queue, const std::tuple<U, V>& place, const More&... more) {
    const TBufHandle first = npusim::api::reserve_slots(1 + sizeof...(more), {});
    queue.InitStartBufHandle(first, 1 + sizeof...(more), 0);
    uint32_t index = 0;
    const auto add = [&](const auto& each) {
      queue.InitBufHandle(this, index++, first, std::get<0>(each), std::get<1>(each));
    };
    (add(place), ..., add(more));
    return true;
  }
  template <class Pool, class Shared>
  bool InitBufPool(Pool& pool, uint32_t bytes, const Shared& shared, NPUSIM_CALLER) {
    npusim::api::init_pool(Pool::poolPos, pool.pool_, bytes, nullptr, &shared.pool_, line);
    return true;
  }
  template <class Pool>
  bool InitBufPool(Pool& pool, uint32_t bytes) {
    npusim::api::init_pool(Pool::poolPos, pool.pool_, bytes, nullptr, nullptr, {});
    return true;
  }

  template <class T>
  void InitSpmBuffer(const GlobalTensor<T>& workspace, int32_t bytes) {
    npusim::api::init_spill_buffer(workspace.operand().address, bytes);
  }
  // The reference gives these offsets in bytes, but the toolkit counts elements.
#define NPUSIM_SPILL(Name, reads_back)                                                                         \
  template <class T>                                                                                           \
  void Name(const LocalTensor<T>& tensor, const DataCopyParams& params, int32_t offset = 0, NPUSIM_CALLER) {   \
    npusim::api::spill(tensor.operand(), params, npusim::api::size_of<T>(offset), reads_back, line);           \
  }                                                                                                            \
  template <class T>                                                                                           \
  void Name(const LocalTensor<T>& tensor, int32_t elements, int32_t offset = 0, NPUSIM_CALLER) {               \
    const int64_t count = elements != 0 ? elements : GetShapeSize(tensor.GetShapeInfo());                      \
    Name(tensor, DataCopyParams(1, npusim::api::size_of<T>(count) / npusim::block_bytes, 0, 0), offset, line); \
  }
  NPUSIM_SPILL(WriteSpmBuffer, false)
  NPUSIM_SPILL(ReadSpmBuffer, true)
#undef NPUSIM_SPILL

  template <HardEvent event>
  TEventID AllocEventID(NPUSIM_CALLER) {
    return npusim::api::take_event_id(npusim::api::pipes_of(event), line);
  }
  template <HardEvent event>
  void ReleaseEventID(int32_t id) {
    npusim::api::release_event_id(npusim::api::pipes_of(event), id);
  }
  template <HardEvent event>
  TEventID FetchEventID(NPUSIM_CALLER) {
    return FetchEventID(event, line);
  }
  TEventID FetchEventID(HardEvent event, NPUSIM_CALLER) {
    return npusim::api::free_event_id(npusim::api::pipes_of(event), line);
  }

 private:
  friend TPipe* npusim::api::current_pipe();
  TPipe(uint32_t number, npusim::SourceLine line) : number_(number), line_(line) {}

  uint32_t number_;
  npusim::SourceLine line_;
};

template <Hardware hardware = Hardware::UB>
class LocalMemAllocator {
  static constexpr TPosition positions[] = {TPosition::GM, TPosition::VECCALC, TPosition::A1, TPosition::A2,
                                            TPosition::B2, TPosition::CO1,     TPosition::C2, TPosition::C2PIPE2GM};
  static constexpr TPosition usual = positions[static_cast<int>(hardware)];

 public:
  template <TPosition position, class T>
  LocalTensor<T> Alloc(int64_t elements, NPUSIM_CALLER) {
    static_assert(npusim::api::space_of(position) == npusim::api::space_of(usual),
                  "the position is not in this allocator's memory");
    const npusim::Bytes bytes = npusim::api::size_of<T>(elements);
    const LocalTensor<T> tensor(npusim::api::bump_allocate(position, used_, bytes, line));
    used_ += npusim::round_up(bytes, npusim::block_bytes);
    return tensor;
  }
  template <TPosition position, class T, uint32_t elements>
  LocalTensor<T> Alloc(NPUSIM_CALLER) {
    return Alloc<position, T>(elements, line);
  }
  template <class T>
  LocalTensor<T> Alloc(int64_t elements, NPUSIM_CALLER) {
    return Alloc<usual, T>(elements, line);
  }
  template <class T, uint32_t elements>
  LocalTensor<T> Alloc(NPUSIM_CALLER) {
    return Alloc<usual, T>(elements, line);
  }
  uint32_t GetCurAddr() const { return npusim::api::first_free_byte(usual) + used_; }

 private:
  npusim::Bytes used_ = 0;
};

template <class T, TPosition position>
bool PopStackBuffer(LocalTensor<T>& tensor) {
  static_assert(npusim::api::space_of(position) == npusim::Space::Ub, "only UB has a stack buffer");
  tensor = LocalTensor<T>(npusim::api::spare_ub());
  return tensor.GetLength() > 0;
}

}  // namespace AscendC

inline AscendC::TPipe* GetTPipePtr() { return npusim::api::current_pipe(); }

namespace AscendC {
using ::GetTPipePtr;
}
