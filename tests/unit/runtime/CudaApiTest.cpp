// Holds the runtime's own declarations of the driver against cuda.h. It passes by compiling.
#include "runtime/cuda_api.h"

#include <cuda.h>

#include <string_view>
#include <type_traits>

namespace {

/// The runtime's spelling of one of the driver's types.
template <class T>
struct Mirror {
  using Type = T;
};
template <class T>
  requires(std::is_enum_v<T> && sizeof(T) == sizeof(int))
struct Mirror<T> {
  using Type = int;
};
template <class T>
using Mirrored = typename Mirror<T>::Type;
template <class T>
struct Mirror<const T> {
  using Type = const Mirrored<T>;
};
template <class T>
struct Mirror<T *> {
  using Type = Mirrored<T> *;
};
template <class Result, class... Parameters>
struct Mirror<Result (*)(Parameters...)> {
  using Type = Mirrored<Result> (*)(Mirrored<Parameters>...);
};

template <class T>
Mirrored<T> mirrorOf(T) {
  return {};
}

#define STRUCT(Theirs, Ours)                                                                       \
  template <>                                                                                      \
  struct Mirror<Theirs> {                                                                          \
    using Type = Ours;                                                                             \
  };                                                                                               \
  static_assert(sizeof(Theirs) == sizeof(Ours) && alignof(Theirs) == alignof(Ours))
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define FIELD(Theirs, name)                                                                        \
  static_assert(offsetof(Theirs, name) == offsetof(Mirrored<Theirs>, name) &&                      \
                std::is_same_v<Mirrored<decltype(std::declval<Theirs>().name)>,                    \
                               decltype(std::declval<Mirrored<Theirs>>().name)>)
// NOLINTEND(bugprone-macro-parentheses)

STRUCT(CUDA_KERNEL_NODE_PARAMS_v2, weft_cu_kernel_node);
FIELD(CUDA_KERNEL_NODE_PARAMS_v2, func);
FIELD(CUDA_KERNEL_NODE_PARAMS_v2, gridDimX);
FIELD(CUDA_KERNEL_NODE_PARAMS_v2, gridDimY);
FIELD(CUDA_KERNEL_NODE_PARAMS_v2, gridDimZ);
FIELD(CUDA_KERNEL_NODE_PARAMS_v2, blockDimX);
FIELD(CUDA_KERNEL_NODE_PARAMS_v2, blockDimY);
FIELD(CUDA_KERNEL_NODE_PARAMS_v2, blockDimZ);
FIELD(CUDA_KERNEL_NODE_PARAMS_v2, sharedMemBytes);
FIELD(CUDA_KERNEL_NODE_PARAMS_v2, kernelParams);
FIELD(CUDA_KERNEL_NODE_PARAMS_v2, extra);
FIELD(CUDA_KERNEL_NODE_PARAMS_v2, kern);
FIELD(CUDA_KERNEL_NODE_PARAMS_v2, ctx);

STRUCT(CUDA_MEMSET_NODE_PARAMS, weft_cu_memset_node);
FIELD(CUDA_MEMSET_NODE_PARAMS, dst);
FIELD(CUDA_MEMSET_NODE_PARAMS, pitch);
FIELD(CUDA_MEMSET_NODE_PARAMS, value);
FIELD(CUDA_MEMSET_NODE_PARAMS, elementSize);
FIELD(CUDA_MEMSET_NODE_PARAMS, width);
FIELD(CUDA_MEMSET_NODE_PARAMS, height);

STRUCT(CUmemPoolProps, weft_cu_pool_properties);
FIELD(CUmemPoolProps, allocType);
FIELD(CUmemPoolProps, handleTypes);
FIELD(CUmemPoolProps, location.type);
FIELD(CUmemPoolProps, location.id);
FIELD(CUmemPoolProps, win32SecurityAttributes);

#define CONSTANT(name, value) static_assert(WEFT_##name == static_cast<int>(name));
WEFT_CU_CONSTANTS(CONSTANT)

// cuda.h renames a function that has a newer version, and the old symbol stays in the library.
#define SPELLING(name) #name
#define FUNCTION(name, ...)                                                                        \
  static_assert(std::string_view(#name) == SPELLING(name));                                        \
  static_assert(std::is_same_v<Mirrored<decltype(&(name))>, decltype(weft_cu_functions::name)>);
WEFT_CU_FUNCTIONS(FUNCTION)

} // namespace
