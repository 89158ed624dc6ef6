// Machine code for one graph and one choice of layouts, loaded into this process.
#pragma once

#include "compiler/graph/Driver.h"
#include "compiler/jit/Layouts.h"
#include "compiler/support/Snapshot.h"
#include "weft/Executable.h"

namespace llvm::orc {
class LLJIT;
} // namespace llvm::orc

namespace weft {

class Variant {
public:
  static Result<std::shared_ptr<const Variant>>
  compile(const Snapshot &snapshot, const CompileOptions &options, const Layouts &layouts);
  /// The result must not outlive the owner of the compilation's resources.
  static Result<std::shared_ptr<const Variant>> load(class Compilation &compilation);

  Variant();
  ~Variant();
  Variant(const Variant &) = delete;
  Variant &operator=(const Variant &) = delete;

  const weft_program &program() const { return *descriptor; }
  const weft_module *module() const { return prepared; }
  /// Of one of the program's parameters.
  Device deviceOf(const weft_parameter &parameter) const;
  /// Gives memory to the outputs that weft_module_plan has described.
  Result<std::vector<Array>> allocate(llvm::MutableArrayRef<weft_tensor> outputs) const;

private:
  Status createModule();

  bool isEmulated = false;
  std::unique_ptr<llvm::orc::LLJIT> jit;
  const weft_program *descriptor = nullptr;
  weft_module *prepared = nullptr;
};

} // namespace weft
