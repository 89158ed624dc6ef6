// A call that allocates its outputs between the runtime's steps, so that it is planned only once.

#include "compiler/jit/Variant.h"

#include "llvm/ADT/ScopeExit.h"

// Last, since C's <stdatomic.h> defines macros with the names of C++ functions.
extern "C" {
#include "runtime/module.h"
}

namespace weft {

Result<std::vector<Array>> Variant::run(llvm::ArrayRef<weft_tensor> tensors,
                                        const weft_run_options &options,
                                        llvm::function_ref<void(weft_call &)> adjust) const {
  weft_run call;
  weft_status status = weft_run_open(&call, prepared, &options, 0);
  llvm::scope_exit close([&] { weft_run_close(&call); });
  if (status == WEFT_OK)
    status = weft_run_plan(&call, tensors.data(), static_cast<int32_t>(tensors.size()),
                           call.outputs, descriptor->output_count);
  if (status != WEFT_OK)
    return toStatus(status).error();

  std::vector<Array> arrays;
  arrays.reserve(outputs.size());
  weft_tensor *tensor = call.outputs;
  for (const Parameter &output : outputs) {
    Result<Array> array = Array::allocate(
        output.dtype, {tensor->sizes, tensor->sizes + tensor->rank}, output.order, output.device);
    if (!array)
      return Error{"output '" + output.name + "': " + array.error().message, array.error().kind};
    tensor++->data = array->data();
    arrays.push_back(*std::move(array));
  }
  if (adjust)
    adjust(call.state.call);
  status = weft_run_compute(&call, call.outputs);
  if (status != WEFT_OK)
    return toStatus(status).error();
  return arrays;
}

} // namespace weft
