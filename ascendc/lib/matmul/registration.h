#pragma once

// REGIST_MATMUL_OBJ. In a mixed kernel the cube core stays in it, serving, until its vector cores leave its scope.

#include "ascendc/lib/matmul/core_link.h"
#include "ascendc/lib/matmul/matmul.h"
#include "ascendc/lib/matmul/server.h"

namespace npusim::api::mm {

class Registration {
 public:
  // Takes each object with its tiling, or one object alone.
  template <class... Arguments>
  static void enrol_all(Arguments&&... arguments) {
    int32_t number = 0;
    for_each([&](auto& object, const TCubeTiling* tiling) { object.enrol(number++, tiling); }, arguments...);
  }

  // Returns whether this core has done its part of the kernel.
  template <class First, class... Rest>
  bool open(GM_ADDR workspace, First& first, Rest&&... rest) {
    static_assert(sizeof...(Rest) < 2 * most_objects, "REGIST_MATMUL_OBJ takes at most 8 objects");
    enrol_all(first, rest...);
    int32_t count = 0;
    if constexpr (First::config.enableMixDualMaster) {
      if (vector_cores() > 0)
        for_each([&](auto& object, const TCubeTiling*) { object.flag_ = count++; }, first, rest...);
    } else if constexpr (First::asks) {
      open_link(link_, workspace);
    } else if constexpr (First::computes) {
      Served objects[most_objects];
      for_each([&](auto& object, const TCubeTiling*) { objects[count++] = {&object.spec, &object.worker_}; }, first,
               rest...);
      return serve(workspace, objects, count);
    }
    return false;
  }

 private:
  static void open_link(auto& link, GM_ADDR workspace) { link.open(workspace, has_direct_paths); }

  template <class Use, class Object>
  static void for_each(Use use, Object& object) {
    use(object, nullptr);
  }
  template <class Use, class Object, class... Rest>
  static void for_each(Use use, Object& object, const void* tiling, Rest&&... rest) {
    use(object, static_cast<const TCubeTiling*>(tiling));
    if constexpr (sizeof...(Rest) > 0) for_each(use, rest...);
  }

  std::conditional_t<g_coreType == AscendC::AIV, Link, Nothing> link_;
};

}  // namespace npusim::api::mm

#ifdef ASCENDC_CUBE_ONLY
#define REGIST_MATMUL_OBJ(pipe, workspace, ...) ::npusim::api::mm::Registration::enrol_all(__VA_ARGS__)
#else
#define REGIST_MATMUL_OBJ(pipe, workspace, ...)        \
  ::npusim::api::mm::Registration npusim_registration; \
  if (npusim_registration.open((GM_ADDR)(workspace), __VA_ARGS__)) return
#endif
#define REGIST_CUBE_OBJ REGIST_MATMUL_OBJ
