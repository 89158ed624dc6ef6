// Modules, their functions, and launches.

#include "emulator/Hooks.h"
#include "emulator/driver/Operations.h"
#include "emulator/kernel/Program.h"

#include <cstring>

namespace weft::emulator {
namespace {

struct Module {
  Module(Context &context, std::string_view image) : context(&context), program(image) {}

  Context *context;
  Program program;
  std::map<std::string, CUfunction> functions;
  bool isUnloaded = false;
};

struct Function {
  std::shared_ptr<Module> module;
  Kernel *kernel;
  /// Picks the order of the next launch. It starts from the name, so that a test's orders do not
  /// depend on what ran before it.
  uint32_t turn;
  unsigned sharedLimit = defaultSharedBytes;
};

auto &modules =
    immortal<Handles<CUmodule, Module>>("module", CUDA_ERROR_INVALID_HANDLE, &counters.liveModules);
auto &functions = immortal<Handles<CUfunction, Function>>("function", CUDA_ERROR_INVALID_HANDLE);
auto &lastImage = immortal<std::string>();

void load(CUmodule *result, const void *image) {
  required(result);
  std::string_view text = &required(static_cast<const char *>(image));
  *result = modules.add(std::make_shared<Module>(currentContext(), text));
  lastImage = text;
}

void unload(Module &module) {
  module.isUnloaded = true;
  for (const auto &[name, function] : module.functions)
    functions.remove(function);
}

void checkShape(const CUDA_KERNEL_NODE_PARAMS &shape, const Function &function) {
  const Kernel &kernel = *function.kernel;
  auto check = [&](const char *what, unsigned count, unsigned least, unsigned most) {
    if (count < least || count > most)
      refuse(CUDA_ERROR_INVALID_VALUE, "kernel '", kernel.name, "' takes ", least, " to ", most,
             " ", what, ", got ", count);
  };
  check("blocks", shape.gridDimX, 1, maxBlocks);
  check("threads", shape.blockDimX, std::max(kernel.requiredThreads, 1U),
        kernel.requiredThreads ? kernel.requiredThreads : kernel.threadLimit);
  check("bytes of shared memory", shape.sharedMemBytes, 0, function.sharedLimit);
  for (unsigned size : {shape.gridDimY, shape.gridDimZ, shape.blockDimY, shape.blockDimZ})
    if (size != 1)
      refuse(size ? CUDA_ERROR_NOT_SUPPORTED : CUDA_ERROR_INVALID_VALUE,
             "only one dimension is modelled, so y and z must be 1, got ", size);
  if (shape.extra)
    refuse(CUDA_ERROR_NOT_SUPPORTED, "arguments in `extra` are not modelled");
}

} // namespace

KernelOperation launchOperation(const CUDA_KERNEL_NODE_PARAMS &parameters) {
  const auto &function = functions[parameters.func];
  checkShape(parameters, *function);
  std::vector<uint64_t> arguments;
  for (size_t size : function->kernel->argumentSizes) {
    void *argument = (&required(parameters.kernelParams))[arguments.size()];
    std::memcpy(&arguments.emplace_back(), &required(static_cast<char *>(argument)), size);
  }
  auto launch = [function = function, arguments, blocks = parameters.gridDimX,
                 threads = parameters.blockDimX, sharedBytes = parameters.sharedMemBytes] {
    Module &module = *function->module;
    Kernel &kernel = *function->kernel;
    if (module.isUnloaded)
      refuse(CUDA_ERROR_LAUNCH_FAILED, "kernel '", kernel.name, "': its module has been unloaded");
    module.program.compile(kernel);
    run({kernel.name, kernel.entry, kernel.threadsMeet, module.program.sharedAddress, blocks,
         threads, sharedBytes, arguments.data(), deviceMemory, module.context->device,
         module.context, orderFor(function->turn++)});
  };
  return {{launch, [] { ++counters.launches; }}, function->module->context};
}

void releaseModules(Context &context) {
  modules.removeIf([&](Module &module) {
    if (module.context == &context)
      unload(module);
    return module.isUnloaded;
  });
}

} // namespace weft::emulator

using namespace weft::emulator;

CUresult cuModuleLoadData(CUmodule *result, const void *image) {
  return call(__func__, [&] { load(result, image); });
}

CUresult cuModuleLoadDataEx(CUmodule *result, const void *image, unsigned optionCount,
                            CUjit_option *options, void **values) {
  return call(__func__, [&] {
    char *log = nullptr;
    void **logSize = nullptr;
    for (unsigned i = 0; i < optionCount; ++i) {
      void **value = &required(values) + i;
      if (CUjit_option option = (&required(options))[i]; option == CU_JIT_ERROR_LOG_BUFFER)
        log = static_cast<char *>(*value);
      else if (option == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES)
        logSize = value;
      else
        refuse(CUDA_ERROR_INVALID_VALUE, "option ", option, " is not modelled");
    }
    // The size goes in as the buffer's and comes back as the text's, in the pointer's own bits.
    auto report = [&](const std::string &text) {
      auto size = log && logSize ? unsigned(reinterpret_cast<uintptr_t>(*logSize)) : 0;
      if (size == 0)
        return;
      std::snprintf(log, size, "%s", text.c_str());
      *logSize = std::bit_cast<void *>(std::strlen(log));
    };
    try {
      load(result, image);
      report("");
    } catch (const Error &error) {
      report(error.detail);
      throw;
    }
  });
}

CUresult cuModuleUnload(CUmodule handle) {
  return call(__func__, [&] {
    Context &context = currentContext();
    if (modules[handle]->context != &context)
      refuse(CUDA_ERROR_INVALID_CONTEXT, "the module is of another context than the current one");
    // Nothing promises a wait here, so a launch that is still queued becomes a fault.
    unload(*modules.remove(handle));
  });
}

CUresult cuModuleGetFunction(CUfunction *result, CUmodule handle, const char *name) {
  return call(__func__, [&] {
    required(result);
    currentContext();
    const auto &module = modules[handle];
    auto kernel = module->program.kernels.find(&required(name));
    if (kernel == module->program.kernels.end())
      refuse(CUDA_ERROR_NOT_FOUND, "the module has no kernel '", name, "'");
    CUfunction &function = module->functions[name];
    if (!function) {
      auto turn = uint16_t(std::hash<std::string>()(name));
      function = functions.add(std::make_shared<Function>(Function{module, &kernel->second, turn}));
    }
    *result = function;
  });
}

CUresult cuFuncSetAttribute(CUfunction handle, CUfunction_attribute attribute, int value) {
  return call(__func__, [&] {
    Function &function = *functions[handle];
    if (attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
      refuse(CUDA_ERROR_INVALID_VALUE, "function attribute ", attribute, " is not modelled");
    if (unsigned(value) > maxSharedBytes)
      refuse(CUDA_ERROR_INVALID_VALUE, "a block can have ", maxSharedBytes,
             " bytes of shared memory, not ", value);
    function.sharedLimit = value;
  });
}

CUresult cuLaunchKernel(CUfunction function, unsigned gridX, unsigned gridY, unsigned gridZ,
                        unsigned blockX, unsigned blockY, unsigned blockZ, unsigned sharedBytes,
                        CUstream handle, void **arguments, void **extra) {
  return call(__func__, [&] {
    Context &current = currentContext();
    auto stream = streamOf(handle);
    auto [operation, context] = launchOperation(
        {function, gridX, gridY, gridZ, blockX, blockY, blockZ, sharedBytes, arguments, extra});
    if (context != &current || context != stream->context)
      refuse(CUDA_ERROR_INVALID_HANDLE, "the function's context is not ",
             context == &current ? "the stream's" : "the current one");
    enqueue(*stream, std::move(operation));
  });
}

const char *weft_emulator_last_image() {
  const char *text = "";
  callAnyTime(__func__, [&] { text = lastImage.c_str(); });
  return text;
}
