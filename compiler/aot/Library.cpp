#include "compiler/aot/Binary.h"
#include "compiler/support/Workers.h"

#include "llvm/ADT/StringExtras.h"

namespace weft {

/// The targets for which the library holds code, the best first.
static Result<std::vector<std::string>> chooseTargets(const LibraryOptions &options) {
  std::string target = options.target.empty() ? "generic" : options.target;
  if (target.starts_with("sm_"))
    return std::vector{target};
  llvm::Expected<ir::CpuTarget> cpu = ir::CpuTarget::named(target);
  if (!cpu)
    return Error{llvm::toString(cpu.takeError())};
  bool namesCpu = options.target == cpu->cpu || options.target == "host";
  bool isForGpu = options.device.starts_with("cuda");
  if (namesCpu || isForGpu || !cpu->triple.isX86())
    return std::vector{target};
  return std::vector<std::string>{"x86-64-v4", "x86-64-v3", "x86-64"};
}

static std::string describe(llvm::ArrayRef<LibraryVariant> variants, const Programs &programs,
                            const LibraryOptions &options) {
  auto cpus = llvm::map_range(variants, [](const LibraryVariant &own) { return own.cpu.cpu; });
  std::string text = variants[0].cpu.triple.isX86() ? "x86-64" : "AArch64";
  text += " Linux with glibc, and holds code for: " + llvm::join(cpus, ", ");
  if (programs.usesGpu)
    text += ".\n * It needs an NVIDIA GPU of " +
            (options.target.starts_with("sm_") ? options.target : "sm_80") + " or newer";
  return text;
}

static Result<Library> build(const Graph &graph, const LibraryOptions &options) {
  if (llvm::StringRef(options.soname).contains('\0'))
    return Error{"expected a soname with no NUL"};
  Result<std::vector<std::string>> targets = chooseTargets(options);
  if (!targets)
    return targets.error();
  std::vector<ProgramRequest> requests;
  std::vector<LibraryVariant> variants;
  for (const std::string &target : *targets) {
    requests.push_back({target, "weft_program_" + std::to_string(requests.size())});
    variants.push_back(
        {llvm::cantFail(ir::CpuTarget::named(target.starts_with("sm_") ? "generic" : target)),
         requests.back().symbol});
  }
  if (Status status = checkRuntimeIsCarried(variants[0].cpu); !status)
    return status.error();

  CompileOptions common{.fuse = options.fuse,
                        .device = options.device,
                        .tf32 = options.tf32,
                        .precise = options.precise};
  Result<Programs> programs =
      compilePrograms(graph, common, requests, "weft_data_", options.progress);
  if (!programs)
    return programs.error();
  Interface interface = Interface::of(graph, *programs, options.name);
  std::string header = writeHeader(interface, describe(variants, *programs, options));
  Result<Library> library = linkLibrary(*std::move(programs), variants, interface, options);
  if (library)
    library->header = std::move(header);
  return library;
}

Result<Library> compileLibrary(const Graph &graph, const LibraryOptions &options) {
  return interruptibly(options.interrupted, [&] { return build(graph, options); });
}

} // namespace weft
