#include "overlap.h"

#include <string.h>

/* A call may not allocate, so the outputs are taken a block at a time. */
enum { BLOCK = 256 };

/* Spans that do not meet, in order. */
typedef struct span_set {
  weft_span spans[BLOCK];
  int32_t count;
} span_set;

/* Whether the tensor meets a member. If not, and with `adds`, it becomes one. */
static bool meets(span_set *set, const weft_tensor *tensor, bool adds) {
  weft_span span;
  if (!weft_tensor_span(tensor, &span) || span.begin == span.end)
    return false;
  int32_t low = 0, high = set->count;
  while (low < high) {
    int32_t middle = (low + high) / 2;
    if (set->spans[middle].end <= span.begin)
      low = middle + 1;
    else
      high = middle;
  }
  if (low < set->count && set->spans[low].begin < span.end)
    return true;
  if (adds) {
    memmove(set->spans + low + 1, set->spans + low, (size_t)(set->count++ - low) * sizeof span);
    set->spans[low] = span;
  }
  return false;
}

bool weft_outputs_may_overlap(const weft_tensor *inputs, int32_t input_count,
                              const weft_tensor *outputs, int32_t output_count) {
  span_set set;
  for (int32_t first = 0; first < output_count; first += BLOCK) {
    set.count = 0;
    for (int32_t i = first; i < output_count; ++i)
      if (meets(&set, &outputs[i], i < first + BLOCK))
        return true;
    for (int32_t i = 0; i < input_count; ++i)
      if (meets(&set, &inputs[i], false))
        return true;
  }
  return false;
}
