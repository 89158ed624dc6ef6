#include "tensor.h"

#include "weft/runtime.h"

static const struct {
  char name[11];
  int8_t bytes;
} dtypes[] = {
    [WEFT_BOOL] = {"bool", 1},
    [WEFT_I8] = {"i8", 1},
    [WEFT_I16] = {"i16", 2},
    [WEFT_I32] = {"i32", 4},
    [WEFT_I64] = {"i64", 8},
    [WEFT_U8] = {"u8", 1},
    [WEFT_U16] = {"u16", 2},
    [WEFT_U32] = {"u32", 4},
    [WEFT_U64] = {"u64", 8},
    [WEFT_F16] = {"f16", 2},
    [WEFT_BF16] = {"bf16", 2},
    [WEFT_F32] = {"f32", 4},
    [WEFT_F64] = {"f64", 8},
    [WEFT_COMPLEX64] = {"complex64", 8},
    [WEFT_COMPLEX128] = {"complex128", 16},
};

static bool is_dtype(int32_t dtype) {
  return dtype >= 0 && (size_t)dtype < sizeof dtypes / sizeof *dtypes;
}

int64_t weft_dtype_bytes(int32_t dtype) { return is_dtype(dtype) ? dtypes[dtype].bytes : 0; }

const char *weft_dtype_name(int32_t dtype) {
  return is_dtype(dtype) ? dtypes[dtype].name : "an unknown dtype";
}

bool weft_tensor_is_empty(const weft_tensor *tensor) {
  for (int32_t axis = 0; axis < tensor->rank; ++axis)
    if (tensor->sizes[axis] == 0)
      return true;
  return false;
}

bool weft_tensor_has_valid_sizes(const weft_tensor *tensor) {
  int64_t bytes = weft_dtype_bytes(tensor->dtype);
  for (int32_t axis = 0; axis < tensor->rank; ++axis) {
    int64_t size = tensor->sizes[axis];
    if (size < 0 || (size > 0 && __builtin_mul_overflow(bytes, size, &bytes)))
      return false;
  }
  return true;
}

void weft_tensor_make_dense(weft_tensor *tensor, const int32_t *order) {
  uint64_t stride = 1;
  for (int32_t place = tensor->rank - 1; place >= 0; --place) {
    int32_t axis = order[place];
    tensor->strides[axis] = (int64_t)stride;
    stride *= tensor->sizes[axis] ? (uint64_t)tensor->sizes[axis] : 1;
  }
}

bool weft_tensor_span(const weft_tensor *tensor, weft_span *span) {
  *span = (weft_span){0, 0};
  if (weft_tensor_is_empty(tensor))
    return true;
  int64_t element = weft_dtype_bytes(tensor->dtype), below = 0, above = element, length;
  for (int32_t axis = 0; axis < tensor->rank; ++axis) {
    int64_t reach;
    if (__builtin_mul_overflow((tensor->sizes[axis] - 1) * element, tensor->strides[axis], &reach))
      return false;
    int64_t *side = reach < 0 ? &below : &above;
    if (__builtin_add_overflow(*side, reach, side))
      return false;
  }
  uintptr_t origin = (uintptr_t)tensor->data;
  return !__builtin_sub_overflow(above, below, &length) &&
         !__builtin_add_overflow(origin, below, &span->begin) &&
         !__builtin_add_overflow(origin, above, &span->end);
}

static int64_t step_of(const weft_tensor *tensor, int32_t axis) {
  int64_t stride = tensor->sizes[axis] == 1 ? 0 : tensor->strides[axis];
  return stride < 0 ? -stride : stride;
}

bool weft_tensor_has_nested_axes(const weft_tensor *tensor) {
  if (weft_tensor_is_empty(tensor))
    return true;
  for (int32_t axis = 0; axis < tensor->rank; ++axis) {
    if (tensor->sizes[axis] == 1)
      continue;
    int64_t step = step_of(tensor, axis), finer = 0;
    for (int32_t other = 0; other < tensor->rank; ++other)
      if (other != axis && step_of(tensor, other) <= step)
        finer += step_of(tensor, other) * (tensor->sizes[other] - 1);
    if (step <= finer)
      return false;
  }
  return true;
}

int weft_tensor_has_layout(const weft_tensor *tensor, const weft_parameter *parameter) {
  if (!tensor || !parameter || tensor->rank != parameter->rank || tensor->rank > WEFT_MAX_RANK)
    return 0;
  if (parameter->packing == WEFT_STRIDED || weft_tensor_is_empty(tensor))
    return 1;
  int64_t expected = 1;
  for (int32_t place = tensor->rank - 1; place >= 0; --place) {
    int32_t axis = parameter->order[place];
    if (tensor->sizes[axis] != 1 && tensor->strides[axis] != expected)
      return 0;
    if (parameter->packing == WEFT_PITCHED)
      return 1;
    if (__builtin_mul_overflow(expected, tensor->sizes[axis], &expected))
      return 0;
  }
  return 1;
}
