/* Whether a call's outputs have memory of their own, in far less than quadratic time. */
#ifndef WEFT_OVERLAP_H
#define WEFT_OVERLAP_H

#include "tensor.h"

/* Whether the span of any output meets that of another tensor, if all were on one device. Each
 * tensor must have a span. */
bool weft_outputs_may_overlap(const weft_tensor *inputs, int32_t input_count,
                              const weft_tensor *outputs, int32_t output_count);

#endif
