// From the LLVM dialect to machine code.
#pragma once

#include "compiler/jit/Compilation.h"

#include "llvm/IR/Module.h"

namespace weft {

inline constexpr llvm::StringLiteral programSymbol = "weft_program_main";

struct ObjectCode {
  std::vector<llvm::SmallString<0>> files;
  /// The resources, which the files leave undefined.
  std::vector<std::string> dataSymbols;
};

/// For a compilation that has been through Stage::Llvm. Only one of the methods may be called.
class CodeGenerator {
public:
  explicit CodeGenerator(Compilation &compilation) : compilation(compilation) {}

  /// Both define the weft_program `programSymbol`, and nothing else.
  Result<std::string> llvmText();
  Result<std::string> assembly();
  /// Empty if no kernel runs on a GPU.
  Result<std::string> ptx();

  struct Naming {
    /// The weft_program. Every other symbol that is defined starts with this too.
    std::string program = programSymbol.str();
    bool isHidden = false;
    /// If given, it renames the symbol of each resource.
    llvm::function_ref<std::string(llvm::ArrayRef<char>)> data = nullptr;
  };
  /// A large program is cut into parts, which are compiled in parallel. `report` is told the share
  /// of the work that each was, on any thread.
  Result<ObjectCode> objects(const Naming &naming,
                             llvm::function_ref<void(double)> report = nullptr);

private:
  /// A module, with a context of its own so that any thread may take it.
  struct Part {
    std::unique_ptr<llvm::LLVMContext> context;
    std::unique_ptr<llvm::Module> module;
    std::unique_ptr<llvm::TargetMachine> machine;
  };
  Result<Part> translate(mlir::Operation *source, std::unique_ptr<llvm::TargetMachine> machine,
                         bool keepsNames = false);
  Result<Part> translateForCpu(mlir::ModuleOp source, bool keepsNames = false);
  /// The part with the entry functions and the weft_program.
  Result<Part> translateProgram(llvm::StringRef symbol, bool keepsNames = false);
  /// These two give the cause alone, for `internalError`.
  static Status optimize(Part &part);
  static Result<llvm::SmallString<0>> generate(Part &part, llvm::CodeGenFileType kind);
  Result<std::string> assemble(Result<Part> part, std::string *comments = nullptr);
  Result<std::string> printLlvm();
  Result<std::string> assembleKernels();
  Result<ObjectCode> generateObjects(const Naming &naming, llvm::function_ref<void(double)> report);

  Compilation &compilation;
};

} // namespace weft
