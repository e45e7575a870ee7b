#pragma once

// The graph engine's node. Operators include this for the types that come with it, and name the class only in functions
// that the graph engine alone calls.

#include <graph/ascend_string.h>
#include <graph/tensor.h>

namespace ge {
class Operator;
}
