#pragma once

// Code that is shared with later chips names these. They compile, and a kernel that reaches one ends with a message.

#include <concepts>

#include "ascendc/kernel_operator.h"

namespace AscendC {

struct LoadData2DParamsV2 {
  uint32_t mStartPosition = 0;
  uint32_t kStartPosition = 0;
  uint32_t mStep = 0;
  uint32_t kStep = 0;
  int32_t srcStride = 0;
  uint32_t dstStride = 0;
  bool ifTranspose = false;
  uint8_t sid = 0;
};

struct LoadData2dTransposeParamsV2 {
  uint32_t startIndex = 0;
  uint32_t repeatTimes = 0;
  uint32_t srcStride = 0;
  uint32_t dstGap = 0;
  uint32_t dstFracGap = 0;
  uint32_t srcFracGap = 0;
  uint32_t addrMode = 0;
};

struct Dn2NzParams {
  uint32_t dnNum = 0;
  uint32_t nValue = 0;
  uint32_t dValue = 0;
  uint64_t srcDnMatrixStride = 0;
  uint64_t srcDValue = 0;
  uint32_t dstNzC0Stride = 0;
  uint32_t dstNzNStride = 0;
  uint32_t dstNzMatrixStride = 0;
};

using FixpipeParamsM300 = FixpipeParamsV220;

// The parameters' type is deduced, so that a brace list never means one of these.
#define NPUSIM_LATER_FORM(Call, Params, instead)                                                               \
  template <class T, class Src, std::same_as<Params> Given>                                                    \
  void Call(const LocalTensor<T>& /*dst*/, const Src& /*src*/, const Given& /*params*/, NPUSIM_CALLER) {       \
    npusim::api::refuse_on_cube(#Call " with " #Params " is for later chips; on Atlas A2 use " instead, line); \
  }
NPUSIM_LATER_FORM(LoadData, LoadData2DParamsV2, "LoadData2DParams")
NPUSIM_LATER_FORM(LoadDataWithTranspose, LoadData2dTransposeParamsV2, "LoadData2dTransposeParams")
NPUSIM_LATER_FORM(DataCopy, Dn2NzParams, "Nd2NzParams, and transpose on the way to L0")
#undef NPUSIM_LATER_FORM

}  // namespace AscendC
