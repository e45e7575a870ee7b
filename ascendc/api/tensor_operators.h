#pragma once

// `dst = a + b` and its like, each one instruction over the whole of `dst`.

#include "ascendc/api/vector_select.h"

namespace npusim::api {

template <class T>
struct ArithmeticExpression {
  using IsTensorExpression = void;

  void assign_to(const AscendC::LocalTensor<T>& dst) const {
    const bool counts_halves =
        sizeof(T) == 4 && (code == isa::VectorCode::And || code == isa::VectorCode::Or) && !has_vector_functions();
    binary(SourceLine::here(), code, dst, left, right, Lanes::first(dst.GetSize() * (counts_halves ? 2 : 1)), {});
  }

  isa::VectorCode code;
  AscendC::LocalTensor<T> left;
  AscendC::LocalTensor<T> right;
};

template <class T>
struct ComparisonExpression {
  using IsTensorExpression = void;

  template <class Bits>
  void assign_to(const AscendC::LocalTensor<Bits>& dst) const {
    Compare(dst, left, right, mode, left.GetSize());
  }

  AscendC::CMPMODE mode;
  AscendC::LocalTensor<T> left;
  AscendC::LocalTensor<T> right;
};

}  // namespace npusim::api

namespace AscendC {

// NOLINTBEGIN(bugprone-macro-parentheses)
#define NPUSIM_OPERATOR(symbol, Expression, which)                                                      \
  template <class T>                                                                                    \
  npusim::api::Expression<T> operator symbol(const LocalTensor<T>& left, const LocalTensor<T>& right) { \
    return {which, left, right};                                                                        \
  }
// NOLINTEND(bugprone-macro-parentheses)
NPUSIM_OPERATOR(+, ArithmeticExpression, npusim::isa::VectorCode::Add)
NPUSIM_OPERATOR(-, ArithmeticExpression, npusim::isa::VectorCode::Sub)
NPUSIM_OPERATOR(*, ArithmeticExpression, npusim::isa::VectorCode::Mul)
NPUSIM_OPERATOR(/, ArithmeticExpression, npusim::isa::VectorCode::Div)
NPUSIM_OPERATOR(&, ArithmeticExpression, npusim::isa::VectorCode::And)
NPUSIM_OPERATOR(|, ArithmeticExpression, npusim::isa::VectorCode::Or)
NPUSIM_OPERATOR(<, ComparisonExpression, CMPMODE::LT)
NPUSIM_OPERATOR(>, ComparisonExpression, CMPMODE::GT)
NPUSIM_OPERATOR(==, ComparisonExpression, CMPMODE::EQ)
NPUSIM_OPERATOR(<=, ComparisonExpression, CMPMODE::LE)
NPUSIM_OPERATOR(>=, ComparisonExpression, CMPMODE::GE)
NPUSIM_OPERATOR(!=, ComparisonExpression, CMPMODE::NE)
#undef NPUSIM_OPERATOR

}  // namespace AscendC
