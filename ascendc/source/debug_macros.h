#pragma once

// printf, dumps and assertions, under their names in C.

#include <cstdio>

#include "ascendc/api/debug.h"

using AscendC::PRINTF;

#define NPUSIM_DUMP(Name)                                                                                        \
  template <class T>                                                                                             \
  void Name(T* pointer, uint32_t tag, uint32_t count, NPUSIM_CALLER) {                                           \
    npusim::api::dump({npusim::api::locate_anywhere(pointer), npusim::api::dtype_of<T>()}, tag, count, 0, line); \
  }
NPUSIM_DUMP(asc_dump)
NPUSIM_DUMP(asc_dump_gm)
NPUSIM_DUMP(asc_dump_ubuf)
NPUSIM_DUMP(asc_dump_l1buf)
NPUSIM_DUMP(asc_dump_cbuf)
#undef NPUSIM_DUMP

#define NPUSIM_DUMP(Name)                                                                          \
  template <class T = void, class Register, class Lane = Register::ActualT>                        \
  void Name(Register& lanes, uint32_t tag, uint32_t count, NPUSIM_CALLER) {                        \
    npusim::api::dump_register(lanes.reg[0].tag, npusim::api::dtype_of<Lane>(), tag, count, line); \
  }
NPUSIM_DUMP(asc_dump)
NPUSIM_DUMP(asc_dump_reg)
#undef NPUSIM_DUMP

inline void asc_time_stamp(uint32_t id) { AscendC::PrintTimeStamp(id); }
inline void asc_prof_start(NPUSIM_CALLER) { AscendC::MetricsProfStart(line); }
inline void asc_prof_stop() {}

#define NPUSIM_ASSERT(condition, text, action)                 \
  do {                                                         \
    if (!(condition)) {                                        \
      action;                                                  \
      ::npusim::api::trap(text, ::npusim::SourceLine::here()); \
    }                                                          \
  } while (false)

#undef assert
#ifdef __NPU_HOST__
// The host's code keeps the C library's. The device's is only parsed here.
namespace AscendC {
using ::printf;
}
extern "C" void __assert_fail(const char*, const char*, unsigned, const char*) noexcept __attribute__((noreturn));
#ifdef NDEBUG
#define assert(...) void(0)
#else
#define assert(condition, ...) ((condition) ? void(0) : __assert_fail(#condition, __FILE__, __LINE__, __func__))
#endif
#else
template <class... Values>
int npusim_printf(npusim::api::Format format, const Values&... values) {
  AscendC::PRINTF(format, values...);
  return 0;
}
namespace AscendC {
using ::npusim_printf, ::printf;
}
namespace std {
using ::npusim_printf;
}
// Host code has `format(printf, 1, 2)` too, which must stay.
#define printf(...) npusim_printf(__VA_ARGS__)
#define assert(condition, ...)                                                     \
  ((condition) ? void(0)                                                           \
               : (__VA_OPT__(::AscendC::PRINTF(__VA_ARGS__), )::npusim::api::trap( \
                     "the assertion " #condition " fails", ::npusim::SourceLine::here())))
#endif
#define ascendc_assert assert
#define ASSERT(...) NPUSIM_ASSERT((__VA_ARGS__), "the assertion " #__VA_ARGS__ " fails", );
#define ASCENDC_ASSERT(condition, ...) \
  NPUSIM_ASSERT(condition, "the assertion " #condition " fails", (void)0; __VA_ARGS__);
#define KERNEL_LOG(level, ...) ::AscendC::PRINTF(__VA_ARGS__)
