#include "LibraryFile.h"

#include "Elements.h"
#include "Failure.h"
#include "Print.h"

#include <filesystem>
#include <fstream>
#include <span>

#include <dlfcn.h>
#include <elf.h>

namespace fs = std::filesystem;

namespace weft::cli {
namespace {

constexpr std::string_view archiveMagic = "!<arch>\n";
#if defined(__x86_64__)
constexpr int thisMachine = EM_X86_64;
#else
constexpr int thisMachine = EM_AARCH64;
#endif

class File {
public:
  explicit File(const std::string &path) : stream(path, std::ios::binary) {
    std::error_code error;
    size = fs::file_size(path, error);
    if (error || !stream)
      fail("cannot read: ", error ? error.message() : std::strerror(errno));
  }

  void require(uint64_t offset, uint64_t bytes) const {
    if (offset > size || bytes > size - offset)
      fail("the library is cut short: it ends after ", size, " bytes");
  }

  std::string read(uint64_t offset, uint64_t bytes) {
    require(offset, bytes);
    std::string contents(bytes, 0);
    if (!stream.seekg(offset).read(contents.data(), bytes))
      fail("cannot read: ", std::strerror(errno));
    return contents;
  }

  template <typename T>
  T read(uint64_t offset) {
    return load<T>(read(offset, sizeof(T)).data());
  }

  bool startsWith(std::string_view magic) {
    return size >= magic.size() && read(0, magic.size()) == magic;
  }

private:
  std::ifstream stream;
  uint64_t size = 0;
};

template <typename... Parts>
[[noreturn]] void refuse(const Parts &...what) {
  fail("expected a shared library from 'weft compile', got ", what...);
}

std::string machineName(int machine) {
  return machine == EM_X86_64    ? "x86-64"
         : machine == EM_AARCH64 ? "AArch64"
                                 : "ELF machine " + std::to_string(machine);
}

/// The contents of Weft's note in the segment, or nothing.
std::string noteIn(File &file, const Elf64_Phdr &segment) {
  auto padded = [](uint64_t bytes) { return (bytes + 3) / 4 * 4; };
  const std::string_view owner(WEFT_NOTE_OWNER, sizeof WEFT_NOTE_OWNER);
  for (uint64_t at = 0; at + sizeof(Elf64_Nhdr) <= segment.p_filesz;) {
    auto note = file.read<Elf64_Nhdr>(segment.p_offset + at);
    uint64_t name = at + sizeof note, contents = name + padded(note.n_namesz);
    if (note.n_type == WEFT_NOTE_TYPE && file.read(segment.p_offset + name, note.n_namesz) == owner)
      return file.read(segment.p_offset + contents, note.n_descsz);
    at = contents + padded(note.n_descsz);
  }
  return "";
}

struct Identity {
  weft_library_note note;
  std::string prefix;
};

Identity identify(const std::string &path) {
  File file(path);
  if (file.startsWith(archiveMagic))
    refuse("a static library");
  if (!file.startsWith(ELFMAG))
    refuse("a file that is not ELF");
  auto header = file.read<Elf64_Ehdr>(0);
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB)
    refuse("a file for a 32-bit or big-endian machine");
  if (header.e_type == ET_REL)
    refuse("an object file");

  std::string note;
  for (uint64_t i = 0; i < header.e_phnum; ++i) {
    auto segment = file.read<Elf64_Phdr>(header.e_phoff + i * sizeof(Elf64_Phdr));
    // The loader would map what is missing, and the first touch of it would be a SIGBUS.
    file.require(segment.p_offset, segment.p_filesz);
    if (segment.p_type == PT_NOTE && note.empty())
      note = noteIn(file, segment);
  }
  if (note.size() < sizeof(uint32_t))
    refuse("some other library or program");
  if (auto version = load<uint32_t>(note.data()); version != WEFT_LIBRARY_ABI_VERSION)
    fail("expected a library of ABI version ", WEFT_LIBRARY_ABI_VERSION, ", got version ", version);
  if (header.e_machine != thisMachine)
    fail("expected a library for this machine, which is ", machineName(thisMachine),
         ", got one for ", machineName(header.e_machine));
  if (note.size() <= sizeof(weft_library_note))
    refuse("one whose note is malformed");
  return {load<weft_library_note>(note.data()), note.c_str() + sizeof(weft_library_note)};
}

std::vector<Parameter> describe(const weft_parameter *list, int32_t count, const std::string &gpu) {
  std::vector<Parameter> parameters;
  for (const weft_parameter &own : std::span(list, count))
    parameters.push_back({own.name,
                          static_cast<DType>(own.dtype),
                          {own.sizes, own.sizes + own.rank},
                          {own.order, own.order + own.rank},
                          static_cast<Parameter::Role>(own.role),
                          own.device_kind == WEFT_CPU
                              ? Device()
                              : Device(gpu + ":" + std::to_string(own.device_index))});
  return parameters;
}

using Words = std::vector<int64_t>;

/// A C program's compiler would have checked the dtypes and ranks.
Result<Words> toWords(const std::vector<ArrayView> &inputs, const std::vector<Parameter> &wanted) {
  Words words;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const ArrayView &input = inputs[i];
    if (input.dtype != wanted[i].dtype || input.shape.size() != wanted[i].shape.size())
      return Error{"input '" + wanted[i].name + "': expected " +
                   formatType(wanted[i].dtype, wanted[i].shape) + ", got " +
                   formatType(input.dtype, input.shape)};
    words.push_back(reinterpret_cast<intptr_t>(input.data));
    words.insert(words.end(), input.shape.begin(), input.shape.end());
  }
  return words;
}

} // namespace

bool LibraryFile::isMeant(const std::string &path) {
  fs::path extension = fs::path(path).extension();
  if (extension == ".so" || extension == ".a" || extension == ".o")
    return true;
  // What has been read from a pipe would be lost to the model's parser.
  std::error_code absent;
  char start[archiveMagic.size()] = {};
  if (fs::is_regular_file(path, absent))
    std::ifstream(path, std::ios::binary).read(start, sizeof start);
  std::string_view magic(start, sizeof start);
  return magic.starts_with(ELFMAG) || magic == archiveMagic;
}

LibraryFile::LibraryFile(const std::string &path, int threads) {
  Identity identity = identify(path);
  std::string gpu = identity.note.is_emulated ? "cuda-emulated" : "cuda";
  // This opens the stand-in driver, which the library then finds by its name alone.
  if (identity.note.is_emulated)
    orFail(synchronize(Device(gpu)));
  void *library = dlopen(fs::absolute(path).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!library)
    fail("cannot load the library: ", dlerror());
  auto find = [&]<typename Function>(const char *name, Function *) {
    void *symbol = dlsym(library, (identity.prefix + "_" + name).c_str());
    if (!symbol)
      refuse("one that lacks ", identity.prefix, "_", name);
    return reinterpret_cast<Function *>(symbol);
  };
#define FIND(name) find(#name, decltype (&weft_library_##name)())
  planFunction = FIND(plan);
  runFunction = FIND(run);
  lastError = FIND(last_error);
  weft_library_handle *loaded = nullptr;
  weft_library_load_options options{threads};
  orFail(toStatus(FIND(load)(&loaded, identity.note.signature, &options)));
  handle.reset(loaded, FIND(unload));
  const weft_program &program = *FIND(program)(loaded);
#undef FIND
  if (program.abi_version != WEFT_ABI_VERSION)
    fail("expected a program of ABI version ", WEFT_ABI_VERSION, ", got version ",
         program.abi_version);
  inputList = describe(program.inputs, program.input_count, gpu);
  outputList = describe(program.outputs, program.output_count, gpu);
}

Status LibraryFile::toStatus(int status) const {
  if (status == WEFT_OK)
    return {};
  if (status == WEFT_OUT_OF_MEMORY)
    return Error{lastError(), Error::Kind::OutOfMemory};
  return Error{lastError(), status == WEFT_BAD_INPUT ? Error::Kind::BadInput : Error::Kind::Device};
}

Result<std::vector<Array>> LibraryFile::run(const std::vector<ArrayView> &inputs) const {
  Result<Words> given = toWords(inputs, inputList);
  if (!given)
    return given.error();
  Words planned(outputList.size() * (2 + WEFT_MAX_RANK));
  if (Status status = toStatus(planFunction(handle.get(), given->data(), planned.data(), nullptr));
      !status)
    return status.error();
  std::vector<Array> results;
  auto next = planned.begin();
  for (const Parameter &output : outputList) {
    auto shape = next + 2;
    next = shape + std::ssize(output.shape);
    results.push_back(aboutFile("output '" + output.name + "'", [&] {
      return orFail(Array::allocate(output.dtype, {shape, next}, output.order, output.device));
    }));
  }
  if (Status status = run(inputs, {results.begin(), results.end()}); !status)
    return status.error();
  return results;
}

Status LibraryFile::run(const std::vector<ArrayView> &inputs,
                        const std::vector<MutableArrayView> &outputs) const {
  Result<Words> given = toWords(inputs, inputList);
  if (!given)
    return given.error();
  Words room;
  for (const MutableArrayView &output : outputs) {
    int64_t bytes = bytesOf(output.dtype);
    for (int64_t size : output.shape)
      bytes *= size;
    room.insert(room.end(), {reinterpret_cast<intptr_t>(output.data), bytes});
    room.resize(room.size() + output.shape.size());
  }
  return toStatus(runFunction(handle.get(), given->data(), room.data(), nullptr));
}

} // namespace weft::cli
