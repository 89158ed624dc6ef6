// The weights never pass through the linker. It sees them as a section that takes no room in its
// file, as .bss does, and `attachWeights` then points that section at the end of the file.
#include "compiler/aot/Binary.h"

#include "compiler/aot/Linker.h"
#include "compiler/graph/Driver.h"
#include "runtime/library/carried.h"
#include "runtime/library/library.h"

#include "llvm/BinaryFormat/ELF.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/ObjCopy/ConfigManager.h"
#include "llvm/ObjCopy/ObjCopy.h"
#include "llvm/Object/ArchiveWriter.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/TargetSelect.h"

#include <mutex>

using llvm::StringRef;

namespace weft {

static constexpr StringRef weightsSection = ".rodata.weights";

static std::string_view carried(const ir::CpuTarget &cpu, StringRef name) {
  std::string wanted = (llvm::Triple::getArchTypeName(cpu.triple.getArch()) + "-" + name).str();
  for (const weft_carried_file *file = weft_carried_files; file->name; ++file)
    if (file->name == wanted)
      return {file->bytes, file->size};
  return {};
}

Status checkRuntimeIsCarried(const ir::CpuTarget &cpu) {
  if (!carried(cpu, "core.o").empty())
    return {};
  return Error{"this build of Weft has no runtime for " + cpu.triple.getArchName().str() +
               ": install that architecture's libc headers, and build Weft again"};
}

static Error internalError(llvm::Error error) {
  return {"cannot write the library: " + llvm::toString(std::move(error)), Error::Kind::Internal};
}

static bool isEmulated(const LibraryOptions &options) {
  Result<DeviceId> device = DeviceId::of(Device(options.device));
  return device && device->isEmulated;
}

/// Assembly for any of the architectures: the structs of library.h, and the weights' symbols.
static std::string describeContents(const Programs &programs,
                                    llvm::ArrayRef<LibraryVariant> variants,
                                    const Interface &interface, const LibraryOptions &options) {
  std::string text;
  llvm::raw_string_ostream out(text);
  auto define = [&](StringRef symbol) {
    out << llvm::formatv(".globl \"{0}\"\n.hidden \"{0}\"\n\"{0}\":\n", symbol);
  };
  auto pointTo = [&](const std::string &string) {
    out << ".quad 1f\n.pushsection .rodata\n1: .asciz \"" << string << "\"\n.popsection\n";
  };

  out << ".section .data.rel.ro, \"aw\"\n.balign 8\n.Lvariants:\n";
  for (const LibraryVariant &variant : variants) {
    std::unique_ptr<llvm::TargetMachine> machine = variant.cpu.createMachine();
    std::string features = ",";
    for (const auto &feature : machine->getMCSubtargetInfo()->getEnabledProcessorFeatures())
      features += std::string(feature.Key) + ",";
    pointTo(variant.cpu.cpu);
    pointTo(features);
    out << ".quad " << variant.symbol << "\n";
  }
  define("weft_library_contents");
  out << ".quad " << interface.signature() << "\n";
  if (programs.usesGpu && isEmulated(options))
    pointTo("libweft_cuda_emulator.so");
  else
    out << ".quad 0\n";
  std::string reads;
  for (const Interface::Tensor &input : interface.inputs)
    reads += input.decidesSizes ? '1' : '0';
  pointTo(reads);
  out << ".quad " << variants.size() << ", .Lvariants\n";

  if (options.kind == LibraryOptions::Kind::Shared)
    out << llvm::formatv(
        ".section .note.weft, \"a\", %note\n.balign 4\n.long {0}, {1}, {2}\n"
        ".asciz \"{3}\"\n.balign 4\n.long {4}, {5}\n.quad {6}\n.asciz \"{7}\"\n"
        ".balign 4\n",
        sizeof WEFT_NOTE_OWNER, sizeof(weft_library_note) + interface.prefix.size() + 1,
        WEFT_NOTE_TYPE, WEFT_NOTE_OWNER, WEFT_LIBRARY_ABI_VERSION,
        int{programs.usesGpu && isEmulated(options)}, interface.signature(), interface.prefix);

  for (const LinkedData &data : programs.data) {
    out << ".section " << weightsSection << ", \"a\", %nobits\n.balign " << WEFT_ALIGNMENT << "\n";
    define(data.symbol);
    out << ".zero " << llvm::alignTo(data.bytes.size(), WEFT_ALIGNMENT) << "\n";
  }
  return text;
}

static Result<llvm::SmallString<0>> assemble(const std::string &text, const ir::CpuTarget &cpu) {
  std::unique_ptr<llvm::TargetMachine> machine = cpu.createMachine();
  static std::once_flag once;
  std::call_once(once, [] {
    LLVMInitializeX86AsmParser();
    LLVMInitializeAArch64AsmParser();
  });
  llvm::LLVMContext context;
  llvm::Module module("contents", context);
  module.setTargetTriple(cpu.triple);
  module.setDataLayout(machine->createDataLayout());
  module.setModuleInlineAsm(text);
  llvm::SmallString<0> object;
  llvm::raw_svector_ostream stream(object);
  llvm::legacy::PassManager passes;
  if (machine->addPassesToEmitFile(passes, stream, nullptr, llvm::CodeGenFileType::ObjectFile))
    return internalError(llvm::createStringError("LLVM has no assembler for the target"));
  passes.run(module);
  return object;
}

static Result<std::string> archiveOf(llvm::ArrayRef<StringRef> objects, StringRef memberName,
                                     llvm::SymtabWritingMode index) {
  std::vector<llvm::NewArchiveMember> members;
  for (StringRef object : objects)
    members.emplace_back(llvm::MemoryBufferRef(object, memberName));
  auto archive = llvm::writeArchiveToBuffer(members, index, llvm::object::Archive::K_GNU,
                                            /*Deterministic=*/true, /*Thin=*/false);
  if (!archive)
    return internalError(archive.takeError());
  return (*archive)->getBuffer().str();
}

/// So that the runtimes of two static libraries never meet.
static Result<std::string> makeHiddenSymbolsLocal(StringRef object) {
  auto binary = llvm::object::createBinary(llvm::MemoryBufferRef(object, "model.o"));
  if (!binary)
    return internalError(binary.takeError());
  llvm::objcopy::ConfigManager config;
  config.ELF.LocalizeHidden = true;
  std::string result;
  llvm::raw_string_ostream stream(result);
  if (llvm::Error error = llvm::objcopy::executeObjcopyOnBinary(config, **binary, stream))
    return internalError(std::move(error));
  return result;
}

static Result<std::string> link(llvm::ArrayRef<StringRef> objects, const ir::CpuTarget &cpu,
                                const std::string &prefix, const LibraryOptions &options) {
  // As one file, since a process may have few open.
  Result<std::string> all = archiveOf(objects, "model.o", llvm::SymtabWritingMode::NoSymtab);
  if (!all)
    return all;
  Linker linker;
  linker.addFlag("--whole-archive");
  linker.addFile(*all);
  for (const char *function :
       {"abi_version", "cpu", "last_error", "load", "plan", "program", "run", "unload"})
    linker.addFlag(llvm::formatv("--defsym={0}_{1}=weft_library_{1}", prefix, function));
  if (options.kind != LibraryOptions::Kind::Shared) {
    linker.addFlag("--relocatable");
    Result<std::string> object = linker.link();
    return object ? makeHiddenSymbolsLocal(*object) : object;
  }

  linker.addFile(carried(cpu, "shared.o"));
  for (const char *flag :
       {"--shared", "-zdefs", "-znow", "--eh-frame-hdr", "--hash-style=gnu", "--as-needed"})
    linker.addFlag(flag);
  for (StringRef system : {"libpthread.so.0", "libdl.so.2", "libm.so.6", "libc.so.6"})
    linker.addFile(carried(cpu, system));
  if (!options.soname.empty())
    linker.addFlag("--soname=" + options.soname);
  linker.addFile(llvm::formatv("SECTIONS {{ {0} ALIGN(CONSTANT(MAXPAGESIZE)) : {{ *({0}) } }\n"
                               "INSERT AFTER .bss;\n",
                               weightsSection)
                     .str());
  return linker.link();
}

/// Changes each entry of one of the ELF file's tables.
template <typename Entry>
static void editTable(std::string &file, uint64_t offset, uint64_t count, auto edit) {
  for (char *place = &file[offset]; count > 0; --count, place += sizeof(Entry)) {
    Entry entry;
    std::memcpy(&entry, place, sizeof entry);
    edit(entry);
    std::memcpy(place, &entry, sizeof entry);
  }
}

/// Makes the ELF file right for having the weights appended to it.
static void attachWeights(std::string &file) {
  using namespace llvm::ELF;
  Elf64_Ehdr header;
  std::memcpy(&header, file.data(), sizeof header);
  uint64_t alignment = WEFT_ALIGNMENT;
  editTable<Elf64_Phdr>(file, header.e_phoff, header.e_phnum, [&](const Elf64_Phdr &segment) {
    alignment = std::max(alignment, segment.p_align);
  });
  file.resize(llvm::alignTo(file.size(), alignment));
  editTable<Elf64_Shdr>(file, header.e_shoff, header.e_shnum, [&](Elf64_Shdr &section) {
    if (section.sh_type != SHT_NOBITS || section.sh_flags != SHF_ALLOC)
      return;
    section.sh_type = SHT_PROGBITS;
    section.sh_offset = file.size();
    editTable<Elf64_Phdr>(file, header.e_phoff, header.e_phnum, [&](Elf64_Phdr &segment) {
      if (segment.p_type == PT_LOAD && segment.p_vaddr == section.sh_addr) {
        segment.p_offset = section.sh_offset;
        segment.p_filesz = segment.p_memsz;
      }
    });
  });
}

/// An archive of the object, as it will be once `weightBytes` have been appended.
static Result<std::string> toStaticLibrary(StringRef object, uint64_t weightBytes) {
  Result<std::string> archive = archiveOf(object, "model.o", llvm::SymtabWritingMode::NormalSymtab);
  // A member's header ends with its size in ten characters, and two more.
  if (archive && weightBytes > 0)
    archive->replace(archive->size() - object.size() - 12, 10,
                     llvm::formatv("{0,-10}", object.size() + weightBytes));
  return archive;
}

Result<Library> linkLibrary(Programs programs, llvm::ArrayRef<LibraryVariant> variants,
                            const Interface &interface, const LibraryOptions &options) {
  static constexpr char zeros[WEFT_ALIGNMENT] = {};
  Library library;
  uint64_t weightBytes = 0;
  for (const LinkedData &data : programs.data) {
    library.pieces.emplace_back(data.bytes.data(), data.bytes.size());
    library.pieces.emplace_back(zeros, -data.bytes.size() % WEFT_ALIGNMENT);
    weightBytes += llvm::alignTo(data.bytes.size(), WEFT_ALIGNMENT);
  }
  std::erase(library.pieces, std::string_view());
  // Code reaches its data by 32-bit offsets.
  if (constexpr uint64_t most = 2000'000'000; weightBytes > most)
    return Error{llvm::formatv(
        "a library holds {0} bytes of weights at most, and this model has {1}", most, weightBytes)};

  const ir::CpuTarget &cpu = variants.front().cpu;
  auto contents = assemble(describeContents(programs, variants, interface, options), cpu);
  if (!contents)
    return contents.error();
  std::vector<StringRef> objects = {*contents, carried(cpu, "core.o"),
                                    carried(cpu, programs.usesGpu ? "cuda.o" : "no_cuda.o")};
  llvm::append_range(objects, programs.objects);
  Result<std::string> start = link(objects, cpu, interface.prefix, options);
  if (start && weightBytes > 0)
    attachWeights(*start);
  if (start && options.kind == LibraryOptions::Kind::Static)
    start = toStaticLibrary(*start, weightBytes);
  if (!start)
    return start.error();

  auto owner = std::make_shared<std::pair<std::string, std::vector<LinkedData>>>(
      *std::move(start), std::move(programs.data));
  library.pieces.insert(library.pieces.begin(), owner->first);
  library.owner = std::move(owner);
  return library;
}

} // namespace weft
