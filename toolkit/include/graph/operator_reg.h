#pragma once

// An operator's prototype for the graph engine. Its OpDef says the same, so this only has to compile.

#include <graph/operator.h>

namespace npusim_operator {
struct Prototype {
  Prototype more() const;
};
}  // namespace npusim_operator

#define REG_OP(type) static_assert(sizeof(::npusim_operator::Prototype()
#define INPUT(...) more()
#define OPTIONAL_INPUT(...) more()
#define DYNAMIC_INPUT(...) more()
#define OUTPUT(...) more()
#define DYNAMIC_OUTPUT(...) more()
#define ATTR(...) more()
#define REQUIRED_ATTR(...) more()
#define DATATYPE(...) more()
#define OP_END_FACTORY_REG(type) more()) > 0);
