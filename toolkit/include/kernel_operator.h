#pragma once

// `npusim cc` puts the whole API before any Ascend C source. It knows one in a .cpp file by this message.
#ifndef NPUSIM_ASCEND_C
#error "this source is Ascend C: compile it with npusim cc, or as the language ASC in CMake"
#endif
