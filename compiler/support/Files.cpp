#include "compiler/support/Files.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SmallVectorMemoryBuffer.h"

#include <dlfcn.h>

namespace fs = llvm::sys::fs;

namespace weft {

static Error errorOf(std::error_code code) {
  return {code.message(),
          code == std::errc::not_enough_memory ? Error::Kind::OutOfMemory : Error::Kind::BadInput};
}

/// A pipe or a device may never end.
static Result<std::unique_ptr<llvm::MemoryBuffer>> readStream(fs::file_t file) try {
  constexpr size_t mostBytes = size_t{1} << 30, step = size_t{1} << 16;
  llvm::SmallString<0> bytes;
  while (bytes.size() <= mostBytes) {
    size_t before = bytes.size();
    bytes.resize_for_overwrite(before + step);
    llvm::Expected<size_t> count = fs::readNativeFile(file, {bytes.data() + before, step});
    if (!count)
      return errorOf(llvm::errorToErrorCode(count.takeError()));
    bytes.truncate(before + *count);
    if (*count == 0)
      return {std::make_unique<llvm::SmallVectorMemoryBuffer>(std::move(bytes))};
  }
  return Error{"it is a pipe or a device, and goes on beyond 1 GiB"};
} catch (const std::bad_alloc &) {
  return errorOf(std::make_error_code(std::errc::not_enough_memory));
}

Result<std::unique_ptr<llvm::MemoryBuffer>> readFile(const llvm::Twine &path) {
  llvm::Expected<fs::file_t> file = fs::openNativeFileForRead(path);
  if (!file)
    return errorOf(llvm::errorToErrorCode(file.takeError()));
  llvm::scope_exit close([&] { std::ignore = fs::closeFile(*file); });
  if (fs::file_status status; fs::status(*file, status) || !fs::is_regular_file(status))
    return readStream(*file);
  auto buffer = llvm::MemoryBuffer::getOpenFile(*file, path, -1, /*RequiresNullTerminator=*/true,
                                                /*IsVolatile=*/true);
  if (!buffer)
    return errorOf(buffer.getError());
  return std::move(*buffer);
}

/// Found as the library loads, since its path may be relative and the host may change its folder.
static const auto *const ownFolder = [] {
  Dl_info self{};
  dladdr(reinterpret_cast<const void *>(&besideLibrary), &self);
  llvm::SmallString<128> path(self.dli_fname ? self.dli_fname : "");
  std::ignore = fs::make_absolute(path);
  return new std::string(llvm::sys::path::parent_path(path));
}();

std::string besideLibrary(std::string_view name) { return *ownFolder + "/" + std::string(name); }

} // namespace weft
