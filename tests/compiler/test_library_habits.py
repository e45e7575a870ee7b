"""What template libraries written for the device's compiler count on."""

SOURCE = """
#include <cstdio>
#include "acl/acl.h"
#include "kernel_operator.h"
#include "opdev/bfloat16.h"
#include "opdev/fp16_t.h"
enum Printed { DT_UNDEFINED = -1 }; static_assert(__CCE__);
template <class T> struct Sizes { T count, next; Sizes() = default; Sizes(const Sizes&) = default; };
struct Built { Built() = default; Built(int half) : whole(2 * half) {} int whole = 5; };

__global__ __cube__ void kernel(__gm__ int* out, Sizes<int> sizes) {
  AscendC::TPipe pipe;
  AscendC::TBuf<AscendC::TPosition::C2PIPE2GM> all_of_fb;
  pipe.InitBuffer(all_of_fb, 7 * 1024);
  out[0] = sizes.count + Built{3}.whole + Built().whole;
  out[1] = sizes.count % sizes.next;
}
template <class T> struct Sided {
  __aicore__ Sided() : base{1} {}
  __aicore__ T place() const {
#ifdef __DAV_CUBE__
    const T core = 0;
#elif defined(__DAV_VEC__)
    const T core = 1;
#endif
    return base + core;
  }
  T base;
};
constexpr uint8_t stored[] = {1, 2, 0, 0, 3, 0, 0, 0};
static_assert(convert_from_bytes<Sizes<int>>(stored).count == 513);

int main() {
  int *device, result[2];
  aclrtSetDevice(0);
  aclrtMalloc((void**)&device, 64, ACL_MEM_MALLOC_HUGE_FIRST);
  kernel<<<1, nullptr, nullptr>>>(device, Sizes<int>{100, 0});
  aclrtSynchronizeDevice();
  aclrtMemcpy(result, 8, device, 8, ACL_MEMCPY_DEVICE_TO_HOST);
  std::printf("%d %d %g %g\\n", result[0], result[1], float(op::fp16_t(2048) + op::fp16_t(1)),
              float(op::bfloat16(259.0)));
}
"""


def test_aggregates_host_floats_and_an_unused_remainder_by_zero(npusim):
    (npusim.folder / "habits.asc").write_text(SOURCE)
    done = npusim("exec", "habits.asc")
    assert done.stdout.startswith("111 0 2048 260\n")
    assert "habits.asc:16: warning" in done.stdout + done.stderr and "remainder by zero" in done.stdout + done.stderr


def test_specialisations_on_a_template_with_a_pack_are_ordered_as_older_compilers_do(kernel, tmp_path):
    before = """template <class T> struct One {}; template <class T, int n = 0> struct Two {};
        template <class... T> struct Is { static constexpr int value = 1; };
        template <class T> struct Is<One<T>> { static constexpr int value = 20; };
        template <typename U, template <typename, int...> typename T> struct Is<T<U>> { enum { value = 300 }; };"""
    kernel("Duplicate(t, Is<One<int>>::value + Is<Two<int>>::value + Is<Two<int, 3>>::value, 64);"
           "PipeBarrier<PIPE_ALL>(); DataCopy(z, t, 64);", "--output", "z=z.bin", before=" ".join(before.split()))
    assert (tmp_path / "z.bin").read_bytes() == (321).to_bytes(4, "little") * 64
