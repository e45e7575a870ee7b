#pragma once

// Traits that the toolkit defines for itself, and that kernels borrow.

#include "ascendc/reg/modes.h"

namespace AscendC {

#define NPUSIM_TRAIT(name, saturation, rounding)                                                                       \
  inline constexpr Reg::CastTrait name = {Reg::RegLayout::ZERO, Reg::SatMode::saturation, Reg::MaskMergeMode::ZEROING, \
                                          RoundMode::rounding}
NPUSIM_TRAIT(layoutZMrgZ, UNKNOWN, UNKNOWN);
NPUSIM_TRAIT(layoutZSatSMrgZ, SAT, UNKNOWN);
NPUSIM_TRAIT(layoutZMrgZRndR, UNKNOWN, CAST_RINT);
NPUSIM_TRAIT(layoutZMrgZRndA, UNKNOWN, CAST_ROUND);
NPUSIM_TRAIT(layoutZMrgZRndC, UNKNOWN, CAST_CEIL);
NPUSIM_TRAIT(layoutZMrgZRndF, UNKNOWN, CAST_FLOOR);
NPUSIM_TRAIT(layoutZMrgZRndZ, UNKNOWN, CAST_TRUNC);
NPUSIM_TRAIT(layoutZSatSMrgZRndR, SAT, CAST_RINT);
NPUSIM_TRAIT(layoutZSatSMrgZRndA, SAT, CAST_ROUND);
NPUSIM_TRAIT(layoutZSatSMrgZRndH, SAT, CAST_HYBRID);
NPUSIM_TRAIT(LayoutZMrgZRndRSatS, SAT, CAST_RINT);
NPUSIM_TRAIT(LayoutZMrgZRndRSatNS, NO_SAT, CAST_RINT);
NPUSIM_TRAIT(LayoutZMrgZRndASatS, SAT, CAST_ROUND);
NPUSIM_TRAIT(LayoutZMrgZRndASatNS, NO_SAT, CAST_ROUND);
#undef NPUSIM_TRAIT

}  // namespace AscendC
