/* Facts about one tensor's dtype and memory. Its rank must be in range. */
#ifndef WEFT_TENSOR_H
#define WEFT_TENSOR_H

#include "weft/abi.h"

#include <stdbool.h>

/* 0 for a value that is no weft_dtype. */
int64_t weft_dtype_bytes(int32_t dtype);
const char *weft_dtype_name(int32_t dtype);

bool weft_tensor_is_empty(const weft_tensor *tensor);

/* Whether no size is negative, and the sizes that are not 0 multiply to a byte count that fits. */
bool weft_tensor_has_valid_sizes(const weft_tensor *tensor);

/* Sets strides with no gaps, for the axes in `order`. They mean nothing unless the sizes are valid.
 */
void weft_tensor_make_dense(weft_tensor *tensor, const int32_t *order);

/* The addresses from a tensor's lowest byte to just past its highest. */
typedef struct weft_span {
  uintptr_t begin, end;
} weft_span;

/* False if the strides leave the address space. An empty tensor's span is {0, 0}. */
bool weft_tensor_span(const weft_tensor *tensor, weft_span *span);

/* Whether each axis steps over all of the finer ones, which proves that no two elements share an
 * address. The tensor must have a span. */
bool weft_tensor_has_nested_axes(const weft_tensor *tensor);

#endif
