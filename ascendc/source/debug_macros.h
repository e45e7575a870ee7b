#pragma once

// printf and assertions, under the names that the C library has too.

#include <cstdio>

#include "ascendc/api/debug.h"

template <class... Values>
void npusim_printf(npusim::api::Format format, const Values&... values) {
  AscendC::PRINTF(format, values...);
}
using AscendC::PRINTF;
namespace AscendC {
using ::npusim_printf;
}
namespace std {
using ::npusim_printf;
}
#define printf npusim_printf

#define NPUSIM_ASSERT(condition, text, action)                 \
  do {                                                         \
    if (!(condition)) {                                        \
      action;                                                  \
      ::npusim::api::trap(text, ::npusim::SourceLine::here()); \
    }                                                          \
  } while (false)

#undef assert
#define assert(condition, ...) \
  NPUSIM_ASSERT(condition, "the assertion " #condition " fails", __VA_OPT__(::AscendC::PRINTF(__VA_ARGS__)))
#define ascendc_assert assert
#define ASSERT(...) NPUSIM_ASSERT((__VA_ARGS__), "the assertion " #__VA_ARGS__ " fails", );
#define ASCENDC_ASSERT(condition, ...) \
  NPUSIM_ASSERT(condition, "the assertion " #condition " fails", (void)0; __VA_ARGS__);
#define KERNEL_LOG(level, ...) ::AscendC::PRINTF(__VA_ARGS__)
