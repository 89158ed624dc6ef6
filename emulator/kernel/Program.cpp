#include "emulator/kernel/Program.h"

#include "emulator/Counters.h"
#include "emulator/kernel/Instructions.h"
#include "emulator/kernel/Retarget.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/CompileUtils.h"
#include "llvm/ExecutionEngine/Orc/ExecutionUtils.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Support/Base64.h"
#include "llvm/Support/TargetSelect.h"

#include <set>

namespace weft::emulator {
namespace {

using llvm::StringRef;
namespace orc = llvm::orc;

void check(llvm::Error error, CUresult code = CUDA_ERROR_UNKNOWN, const char *context = "") {
  if (error)
    refuse(code, context, llvm::toString(std::move(error)));
}

template <typename T>
T take(llvm::Expected<T> value, CUresult code = CUDA_ERROR_UNKNOWN, const char *context = "") {
  check(value.takeError(), code, context);
  return std::move(*value);
}

/// What is read of the PTX text.
struct Image {
  int version = 0; ///< 78 for 7.8.
  int target = 0;
  /// A target such as sm_90a runs on no later card.
  bool isExactTarget = false;
  std::set<StringRef> entries;
  std::string base64;

  explicit Image(StringRef text) {
    for (StringRef line : llvm::split(text, '\n')) {
      int major = 0, minor = 0;
      if (line.consume_front("// nvvm-ir: "))
        base64 += line.trim();
      else if (line.consume_front(".version ") && !line.consumeInteger(10, major) &&
               line.consume_front(".") && !line.consumeInteger(10, minor))
        version = 10 * major + minor;
      else if (line.consume_front(".target sm_") && !line.consumeInteger(10, target))
        isExactTarget = line.starts_with("a");
      else if (line.consume_front(".visible .entry "))
        entries.insert(line.split('(').first);
    }
  }
};

/// The first driver that reads a version of PTX. CUDA 11.0 brought 7.0, and the two have counted
/// together since, but for CUDA 12.6, which brought none.
int driverFor(int version) {
  int driver = (version / 10 + 4) * 1000 + version % 10 * 10;
  return version >= 86 && version < 90 ? driver + 10 : driver;
}

void checkCompatible(const Image &image) {
  if (!image.version || !image.target)
    refuse(CUDA_ERROR_INVALID_IMAGE, "the image is not PTX text with a .version and a .target");
  if (driverFor(image.version) > driverVersion())
    refuse(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, "PTX ", image.version / 10, ".", image.version % 10,
           " needs driver ", driverFor(image.version), ", and this is ", driverVersion());
  if (image.isExactTarget ? image.target != capability() : image.target > capability())
    refuse(CUDA_ERROR_INVALID_PTX, "the PTX is for sm_", image.target, ", and the device is sm_",
           capability());
}

std::unique_ptr<llvm::Module> parse(const Image &image, llvm::LLVMContext &context) {
  if (image.base64.empty())
    refuse(CUDA_ERROR_NOT_SUPPORTED,
           "the PTX has no '// nvvm-ir:' lines: compile it for the device 'cuda-emulated'");
  const char *damaged = "the '// nvvm-ir:' lines are damaged: ";
  std::vector<char> bitcode;
  check(llvm::decodeBase64(image.base64, bitcode), CUDA_ERROR_INVALID_PTX, damaged);
  auto module = take(llvm::parseBitcodeFile({{bitcode.data(), bitcode.size()}, "image"}, context),
                     CUDA_ERROR_INVALID_PTX, damaged);
  std::string complaint;
  llvm::raw_string_ostream stream(complaint);
  if (llvm::verifyModule(*module, &stream))
    refuse(CUDA_ERROR_INVALID_PTX, damaged, complaint);
  return module;
}

/// Turns each use of the dynamic shared memory into a number.
uint64_t placeSharedMemory(llvm::Module &module) {
  uint64_t alignment = 1;
  for (llvm::GlobalVariable &global : module.globals()) {
    if (!global.isDeclaration() || global.getAddressSpace() != unsigned(Space::Shared))
      refuse(CUDA_ERROR_NOT_SUPPORTED, "the variable '", global.getName().str(),
             "' is not modelled: only dynamic shared memory is");
    alignment = std::max(alignment, global.getAlign().valueOrOne().value());
  }
  // It is aligned as it asks to be, and no better.
  uint64_t address = SharedMemory::window * 3 / 2 + alignment;
  auto *number = llvm::ConstantInt::get(llvm::Type::getInt64Ty(module.getContext()), address);
  for (llvm::GlobalVariable &global : module.globals())
    global.replaceAllUsesWith(llvm::ConstantExpr::getIntToPtr(number, global.getType()));
  return address;
}

/// The product of an attribute such as "256,1,1".
uint32_t threadsIn(const llvm::Function &function, StringRef attribute, uint32_t fallback) {
  if (!function.hasFnAttribute(attribute))
    return fallback;
  uint32_t product = 1;
  for (StringRef text : llvm::split(function.getFnAttribute(attribute).getValueAsString(), ','))
    if (uint32_t size = 0; !text.trim().getAsInteger(10, size))
      product *= size;
  return product;
}

struct Jit {
  std::unique_ptr<llvm::TargetMachine> machine;
  std::unique_ptr<orc::LLJIT> linker;
  uint64_t functionCount = 0;

  Jit() {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
    auto builder = take(orc::JITTargetMachineBuilder::detectHost());
    // Most kernels run for less time than it would take to optimise them.
    builder.setCodeGenOptLevel(llvm::CodeGenOptLevel::None);
    builder.setRelocationModel(llvm::Reloc::PIC_).setCodeModel(llvm::CodeModel::Small);
    builder.getOptions().AllowFPOpFusion = llvm::FPOpFusion::Strict;
    machine = take(builder.createTargetMachine());
    linker = take(orc::LLJITBuilder()
                      .setJITTargetMachineBuilder(builder)
                      .setPlatformSetUp(orc::setUpInactivePlatform)
                      .create());

    // The back end calls these where the host has no instruction.
    orc::JITDylib &library = linker->getMainJITDylib();
    library.addGenerator(take(orc::DynamicLibrarySearchGenerator::Load("libm.so.6", 0)));
    orc::SymbolMap conversions;
    auto define = [&](StringRef name, auto *function) {
      conversions[linker->mangleAndIntern(name)] = orc::ExecutorSymbolDef::fromPtr(function);
    };
    define("__extendhfsf2", +[](_Float16 value) { return float(value); });
    define("__extendhfdf2", +[](_Float16 value) { return double(value); });
    define("__truncsfhf2", +[](float value) { return _Float16(value); });
    define("__truncdfhf2", +[](double value) { return _Float16(value); });
    check(library.define(orc::absoluteSymbols(conversions)));
  }
};

Jit &jit() {
  static Jit &instance = *new Jit;
  return instance;
}

} // namespace

struct Program::Code {
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> module;
  /// For each kernel that is not compiled yet: a module with one function, named as the module is.
  std::map<std::string, std::unique_ptr<llvm::Module>> retargeted;
  orc::ResourceTrackerSP objects;
};

Program::Program(std::string_view text) : code(std::make_unique<Code>()) {
  Image image(text);
  checkCompatible(image);
  code->context.setDiscardValueNames(true);
  code->module = parse(image, code->context);
  sharedAddress = placeSharedMemory(*code->module);
  for (llvm::Function &function : *code->module) {
    if (function.isDeclaration() || !image.entries.contains(function.getName()))
      continue;
    Kernel &kernel = kernels[function.getName().str()];
    kernel.name = function.getName();
    kernel.requiredThreads = threadsIn(function, "nvvm.reqntid", 0);
    kernel.threadLimit = std::min(threadsIn(function, "nvvm.maxntid", maxThreads), maxThreads);
    for (llvm::Argument &argument : function.args())
      kernel.argumentSizes.push_back(function.getDataLayout().getTypeStoreSize(argument.getType()));

    auto &host = code->retargeted[kernel.name];
    host = std::make_unique<llvm::Module>(join("kernel", jit().functionCount++), code->context);
    host->setTargetTriple(jit().machine->getTargetTriple());
    host->setDataLayout(jit().machine->createDataLayout());
    kernel.threadsMeet = retarget(function, *host, host->getName());
  }
}

Program::~Program() {
  if (code->objects)
    llvm::consumeError(code->objects->remove());
}

void Program::compile(Kernel &kernel) {
  if (kernel.entry)
    return;
  orc::LLJIT &linker = *jit().linker;
  llvm::Module &host = *code->retargeted.at(kernel.name);
  if (!code->objects)
    code->objects = linker.getMainJITDylib().createResourceTracker();
  check(linker.addObjectFile(code->objects, take(orc::SimpleCompiler(*jit().machine)(host))));
  kernel.entry = take(linker.lookup(host.getName())).toPtr<Entry>();
  code->retargeted.erase(kernel.name);
  ++counters.kernelsCompiled;
}

} // namespace weft::emulator
