// A tensor of any dtype to whose elements index_sum, from_coo and from_csr add terms.
#pragma once

#include "compiler/reference/Arithmetic.h"
#include "compiler/reference/Masks.h"

namespace weft::reference {

class ScatteredSums {
public:
  /// Each element is `start` at first. The CPU adds in order, and a GPU need not.
  ScatteredSums(DType dtype, Shape shape, const Element &start, bool inOrder)
      : sums(Tensor::generate(isFloat(dtype) ? Arithmetic(dtype).precision : dtype,
                              std::move(shape), [&](const Index &) { return start; })),
        dtype(dtype), terms(inOrder || isInteger(dtype) ? 0 : sums.count()) {}

  void add(int64_t offset, const Element &given) {
    Element sum = sums[offset], term = orZero(given);
    sums.set(offset, under(std::max(sum.validity, given.validity), plus(sums.dtype(), sum, term)));
    if (!terms.empty())
      terms[offset].add(term);
  }

  Tensor result() const {
    int64_t offset = 0;
    Tensor rounded = sums.map(dtype, [&](Element sum) {
      if (!terms.empty())
        sum.bound += terms[offset++].bound(partOf(sums.dtype()));
      return ofEitherSign(dtype, convert(sum, sums.dtype(), dtype));
    });
    rounded.fault = sums.fault;
    return rounded;
  }

  /// In the precision in which they are added.
  Tensor sums;

private:
  DType dtype;
  /// Empty where the order is fixed, or makes no difference.
  std::vector<Reordering> terms;
};

} // namespace weft::reference
