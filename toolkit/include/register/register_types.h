#pragma once

// The vendor marks what its libraries export with these.
#define FMK_FUNC_HOST_VISIBILITY
#define FMK_FUNC_DEV_VISIBILITY
