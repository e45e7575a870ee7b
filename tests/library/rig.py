"""Runs library calls in one checked program, each with the least and the most scratch that the host names.

The compiler adds no barriers, so each call must bring its own.
"""

import json
from dataclasses import dataclass, field

import numpy as np
import pytest
from conftest import Program

BF16 = np.dtype([("bits", np.uint16)])
TYPES = {np.dtype(dtype): name for dtype, name in [
    ("f4", "float"), ("f2", "half"), ("i1", "int8_t"), ("u1", "uint8_t"), ("i2", "int16_t"), ("u2", "uint16_t"),
    ("i4", "int32_t"), ("u4", "uint32_t"), ("i8", "int64_t"), ("u8", "uint64_t"), ("?", "bool"),
    (BF16, "bfloat16_t")]}
TOLERANCES = {"float": 2e-5, "half": 2e-3, "bfloat16_t": 8e-3}
A2, A950 = CHIPS = ("dav-2201", "dav-3510")
CONFIGS = {A2: "ascend.yaml", A950: "ascend950pr.yaml"}
UNTOUCHED = 0x4B
RANDOM = np.random.default_rng(1)

SOURCE = """
#include <cstdio>
#include <vector>
#include "acl/acl.h"
#include "kernel_operator.h"
#include "tiling/tiling_api.h"
using namespace AscendC;

struct Plan {
  uint32_t bytes;
  SoftMaxTiling softmax; LayerNormTiling layer; LayerNormSeparateTiling separate; LayerNormGradTiling grad;
  LayerNormGradBetaTiling beta; RmsNormTiling rms; BatchNormTiling batch; GroupNormTiling group; TopkTiling top;
  PadTiling pad; UnPadTiling unpad; ConfusionTransposeTiling turn;
};
%(declarations)s

// Gives each tensor a buffer of its own, which is loaded before the call and stored after it.
struct Rig {
  TPipe pipe;
  TBuf<> buffers[16];
  uint32_t sizes[16];
  int count = 0;
  GlobalTensor<uint8_t> memory;

  __attribute__((noinline)) __aicore__ LocalTensor<uint8_t> take(uint32_t bytes) {
    const uint32_t padded = AlignUp(bytes, 32);
    uint32_t offset = 0;
    for (int i = 0; i < count; ++i) offset += sizes[i];
    pipe.InitBuffer(buffers[count], sizes[count] = padded);
    LocalTensor<uint8_t> tensor = buffers[count++].Get<uint8_t>();
    DataCopy(tensor, memory[offset], padded);
    PipeBarrier<PIPE_ALL>();
    tensor.SetSize(bytes);
    return tensor;
  }
};

__global__ __vector__ void calls(GM_ADDR data, int which, Plan plan) {
  Rig rig;
  rig.memory.SetGlobalBuffer(data);
  TBuf<> scratch;
  rig.pipe.InitBuffer(scratch, plan.bytes > 0 ? plan.bytes : 32);
  LocalTensor<uint8_t> tmp = scratch.Get<uint8_t>();
  tmp.SetSize(plan.bytes);
  switch (which) {
%(device)s
  }
  PipeBarrier<PIPE_ALL>();
  for (uint32_t i = 0, offset = 0; i < rig.count; offset += rig.sizes[i++]) {
    DataCopy(rig.memory[offset], rig.buffers[i].Get<uint8_t>(), rig.sizes[i]);
  }
}

TensorShape S(std::vector<int64_t> dims) { return TensorShape(dims); }

int main() {
  aclrtSetDevice(0);
  const auto& chip = *platform_ascendc::PlatformAscendCManager::GetInstance();
  FILE* in = fopen("in.bin", "rb");
  FILE* out = fopen("out.bin", "wb");
  const std::vector<size_t> sizes = {%(sizes)s};
  for (size_t which = 0; which < sizes.size(); ++which) {
    std::vector<char> given(sizes[which]), result(sizes[which]);
    fread(given.data(), 1, given.size(), in);
    uint8_t* data = nullptr;
    aclrtMalloc(reinterpret_cast<void**>(&data), given.size(), ACL_MEM_MALLOC_HUGE_FIRST);
    for (int round = 0; round < %(rounds)d; ++round) {
      Plan plan{};
      uint32_t most = 0, least = 0;
      const auto bytes = [&] { return round == 0 ? least : most < 65536 ? most : 65536; };
      switch (which) {
%(host)s
      }
      plan.bytes = bytes();
      aclrtMemcpy(data, given.size(), given.data(), given.size(), ACL_MEMCPY_HOST_TO_DEVICE);
      calls<<<1, nullptr, nullptr>>>(data, which, plan);
      aclrtSynchronizeStream(nullptr);
      aclrtMemcpy(result.data(), result.size(), data, result.size(), ACL_MEMCPY_DEVICE_TO_HOST);
      fwrite(result.data(), 1, result.size(), out);
    }
    aclrtFree(data);
  }
  fclose(out);
}
"""


def uniform(shape, dtype="f4", low=-3, high=3):
    return RANDOM.uniform(low, high, shape).astype(dtype)


def bf16(values):
    bits = np.asarray(values, np.float32).view(np.uint32)
    return ((bits + 0x7FFF + (bits >> 16 & 1)) >> 16).astype(np.uint16).view(BF16)


def wide(array):
    """The numbers in an array, as doubles."""
    array = np.asarray(array)
    if array.dtype == BF16:
        array = (array["bits"].astype(np.uint32) << 16).view(np.float32)
    return array.astype(np.float64)


@dataclass
class Result:
    """What a tensor holds after the call. Where `valid` is false, it may hold anything."""

    values: np.ndarray
    dtype: object = "f4"
    valid: object = True

    def blank(self):
        return np.full(self.values.size * np.dtype(self.dtype).itemsize, UNTOUCHED, np.uint8).view(self.dtype)


def padded(values, pitch, dtype="f4"):
    """Rows that are followed by padding."""
    rows = np.pad(values, [(0, 0), (0, pitch - values.shape[1])])
    return Result(rows, dtype, np.arange(pitch) < values.shape[1])


@dataclass
class Case:
    """`host` sets `most` and `least`, and may fill a tiling in `plan` for `bytes()`. A result may also be an input."""

    call: str
    inputs: dict
    results: dict = field(default_factory=dict)
    host: str = ""
    rtol: float = 0
    atol: object = None  # by default, the relative tolerance of the largest result
    overwrites: tuple = ()
    chips: tuple = CHIPS

    def __str__(self):
        first = next(iter({**self.inputs, **self.results}.values()))
        shape = first.values.shape if isinstance(first, Result) else first.shape
        return f"{self.call[:70]} {first.dtype}{shape}"

    def tensors(self):
        return {**{name: result.blank() for name, result in self.results.items()}, **self.inputs}

    def images(self):
        """Each tensor's bytes, and more up to the end of a block."""
        return {name: np.frombuffer(array.tobytes() + bytes([UNTOUCHED]) * (-array.nbytes % 32), np.uint8)
                for name, array in self.tensors().items()}

    def device_code(self):
        taken = (f"auto {name} = rig.take({array.nbytes}).ReinterpretCast<{TYPES[array.dtype]}>();"
                 for name, array in self.tensors().items())
        return f"{' '.join(taken)} {self.call};"

    def check(self, memory):
        for (name, before), array in zip(self.images().items(), self.tensors().values()):
            after, memory = memory[:before.size], memory[before.size:]
            result = self.results.get(name)
            if name not in self.overwrites:
                kept = array.nbytes if result else 0
                np.testing.assert_array_equal(after[kept:], before[kept:], f"{name} changed where it should not")
            if result:
                self.compare(name, after[:array.nbytes].view(result.dtype).reshape(result.values.shape), result)

    def compare(self, name, actual, result):
        valid = np.broadcast_to(result.valid, actual.shape)
        if actual.dtype.kind in "iu" and actual.itemsize == 8:  # which doubles do not hold
            return np.testing.assert_array_equal(actual[valid], result.values.astype(actual.dtype)[valid], name)
        with np.errstate(over="ignore"):
            expected = wide(bf16(result.values) if result.dtype == BF16 else result.values.astype(result.dtype))[valid]
        rtol = self.rtol or TOLERANCES.get(TYPES[actual.dtype], 0)
        atol = rtol * abs(expected[np.isfinite(expected)]).max(initial=0) if self.atol is None else self.atol
        np.testing.assert_allclose(wide(actual)[valid], expected, rtol, atol, err_msg=name)
        if atol == 0:
            zeros = expected == 0
            np.testing.assert_array_equal(np.signbit(wide(actual)[valid][zeros]), np.signbit(expected[zeros]), name)


def run(program, cases, declarations="", rounds=2, status=0, chip=A2):
    """Returns the run's JSON, and each case's memory after each of its launches."""
    images = [np.concatenate(list(case.images().values())) for case in cases]
    np.concatenate(images).tofile(program.folder / "in.bin")
    (program.folder / "calls.asc").write_text(SOURCE % {
        "declarations": declarations,
        "device": "\n".join(f"case {i}: {{ {case.device_code()} }} break;" for i, case in enumerate(cases)),
        "host": "\n".join(f"case {i}: {case.host}; break;" for i, case in enumerate(cases)),
        "sizes": ", ".join(str(image.size) for image in images),
        "rounds": rounds})
    program("cc", "--cce-auto-sync=off", f"--npu-arch={chip}", "calls.asc", "-o", "calls")
    program("exec", "--config", CONFIGS[chip], "--check", "--json", "run.json", "calls", status=status)
    ends = np.cumsum([image.size * rounds for image in images])
    memories = np.split(np.fromfile(program.folder / "out.bin", np.uint8), ends[:-1])
    return json.loads((program.folder / "run.json").read_text()), [memory.reshape(rounds, -1) for memory in memories]


def fixture_and_test(cases, declarations="", chips=CHIPS):
    """For a module's `memories` and its test: one program a chip runs all the cases, and must give no finding."""
    own = {chip: [case for case in cases if chip in case.chips] for chip in chips}

    @pytest.fixture(scope="module")
    def memories(request, tmp_path_factory):
        folder = tmp_path_factory.mktemp("calls")
        report, found = run(Program(folder), own[request.param], declarations, chip=request.param)
        assert report["diagnostics"] == []
        return found

    rows = [pytest.param(chip, which, case, id=f"{chip} {which} {case}")
            for chip in chips for which, case in enumerate(own[chip])]

    @pytest.mark.parametrize("memories, which, case", rows, indirect=["memories"], scope="module")
    def test(memories, which, case):
        for memory in memories[which]:
            case.check(memory)

    return memories, test
