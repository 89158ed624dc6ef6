// Beside the entries, the folder holds a ledger: a number that is at least their size, so that a
// writer lists the folder only when it may be full. Writers take turns by a lock on the ledger,
// which ends with its process. So they need only one temporary file, and each removes a dead one's.
// Readers take no lock, since an entry appears by a rename.

#include "compiler/jit/CacheFolder.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <thread>
#include <unistd.h>

namespace weft {

static constexpr const char *ledgerName = "weft-cache.size", *temporaryName = "weft-cache.tmp";
static constexpr llvm::StringLiteral entrySuffix = ".weft";
/// Far beyond any program's code. It keeps a foreign file from exhausting memory.
static constexpr uint64_t mostEntryBytes = uint64_t{1} << 30;

static std::string nameOf(const CacheKey &key) {
  return llvm::toHex(key, /*LowerCase=*/true) + entrySuffix.str();
}

static bool namesEntry(llvm::StringRef name) {
  return name.consume_back(entrySuffix) && name.size() == 2 * sizeof(CacheKey) &&
         name.find_first_not_of("0123456789abcdef") == llvm::StringRef::npos;
}

namespace {
/// An open file or folder. It is false unless it is this user's, and no other may write it.
class OwnFile {
public:
  explicit OwnFile(const std::string &folder) : OwnFile(AT_FDCWD, folder, O_DIRECTORY, S_IFDIR) {}
  /// Without O_NONBLOCK, a pipe of that name would block for ever.
  OwnFile(const OwnFile &folder, const std::string &name, int flags)
      : OwnFile(folder ? folder.descriptor : -1, name, flags | O_NOFOLLOW | O_NONBLOCK, S_IFREG) {}
  OwnFile(const OwnFile &) = delete;
  ~OwnFile() {
    if (descriptor >= 0)
      close(descriptor);
  }

  explicit operator bool() const { return isOwn; }
  uint64_t size() const { return status.st_size; }

  const int descriptor;

private:
  OwnFile(int folder, const std::string &name, int flags, mode_t type)
      : descriptor(openat(folder, name.c_str(), flags | O_CLOEXEC, S_IRUSR | S_IWUSR)) {
    isOwn = descriptor >= 0 && fstat(descriptor, &status) == 0 &&
            (status.st_mode & S_IFMT) == type && status.st_uid == geteuid() &&
            (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
  }

  struct stat status{};
  bool isOwn = false;
};
} // namespace

/// Calls `read` or `write` until all of `bytes` have moved.
static bool transferAll(auto transfer, const OwnFile &file, auto *bytes, size_t count) {
  for (size_t done = 0; done < count;) {
    ssize_t moved = transfer(file.descriptor, bytes + done, count - done);
    if (moved == 0 || (moved < 0 && errno != EINTR))
      return false;
    done += std::max<ssize_t>(moved, 0);
  }
  return true;
}

/// A program with raised privileges must not load code from where its caller says.
static llvm::StringRef variable(const char *name) { return secure_getenv(name); }

Result<CacheFolder> CacheFolder::fromEnvironment() {
  CacheFolder folder;
  llvm::StringRef bytes = variable("WEFT_CACHE_BYTES");
  if (!bytes.empty() && bytes.getAsInteger(10, folder.mostBytes))
    return Error{"WEFT_CACHE_BYTES: expected a whole number of bytes, got '" + bytes.str() + "'"};
  if (llvm::StringRef given = variable("WEFT_CACHE_DIR"); given.data())
    folder.path = given;
  else if (llvm::StringRef caches = variable("XDG_CACHE_HOME"); caches.starts_with('/'))
    folder.path = caches.str() + "/weft";
  else if (llvm::StringRef home = variable("HOME"); home.starts_with('/'))
    folder.path = home.str() + "/.cache/weft";
  return folder;
}

std::string CacheFolder::read(const CacheKey &key) const {
  OwnFile file(OwnFile(path), nameOf(key), O_RDONLY);
  if (!file || file.size() > mostEntryBytes)
    return "";
  std::string bytes(file.size(), '\0');
  if (!transferAll(::read, file, bytes.data(), bytes.size()))
    bytes.clear();
  return bytes;
}

/// By the time of modification, since many file systems do not keep that of access.
bool CacheFolder::touch(const CacheKey &key) const {
  OwnFile file(OwnFile(path), nameOf(key), O_RDONLY);
  if (file)
    futimens(file.descriptor, nullptr);
  return static_cast<bool>(file);
}

/// Gives up in the end, since the holder may have been stopped. Where the file system has no locks,
/// writers that race can spoil an entry, which its checksum then shows.
static bool lock(const OwnFile &ledger) {
  constexpr int tries = 500;
  for (int tried = 0; tried < tries; ++tried) {
    if (flock(ledger.descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
      return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return false;
}

namespace {
struct Listed {
  std::pair<time_t, long> used;
  std::string name;
  uint64_t bytes;
};
} // namespace

static std::vector<Listed> listEntries(const OwnFile &folder) {
  std::vector<Listed> entries;
  int descriptor = openat(folder.descriptor, ".", O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0)
    return entries;
  DIR *listing = fdopendir(descriptor);
  if (!listing) {
    close(descriptor);
    return entries;
  }
  while (const dirent *file = readdir(listing)) {
    struct stat status{};
    if (namesEntry(file->d_name) &&
        fstatat(folder.descriptor, file->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        S_ISREG(status.st_mode))
      entries.push_back({{status.st_mtim.tv_sec, status.st_mtim.tv_nsec},
                         file->d_name,
                         static_cast<uint64_t>(status.st_size)});
  }
  closedir(listing);
  return entries;
}

/// Leaves at most `room` bytes of entries, and says how many.
static uint64_t evict(const OwnFile &folder, uint64_t room) {
  std::vector<Listed> entries = listEntries(folder);
  uint64_t total = 0;
  for (const Listed &entry : entries)
    total += entry.bytes;
  // Some room to spare, or else each write to a full folder would list it.
  uint64_t goal = room - room / 10;
  std::ranges::sort(entries, {}, &Listed::used);
  for (const Listed &entry : entries)
    if (total > goal && unlinkat(folder.descriptor, entry.name.c_str(), 0) == 0)
      total -= entry.bytes;
  return total;
}

/// Writing more would raise SIGXFSZ.
static uint64_t mostFileBytes() {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : UINT64_MAX;
}

bool CacheFolder::write(const CacheKey &key, llvm::function_ref<std::string()> contents) const {
  if (path.empty() ||
      llvm::sys::fs::create_directories(path, /*IgnoreExisting=*/true, llvm::sys::fs::owner_all))
    return false;
  OwnFile folder(path);
  OwnFile ledger(folder, ledgerName, O_RDWR | O_CREAT);
  if (!ledger || !lock(ledger))
    return false;
  std::string bytes = contents();
  if (bytes.size() > std::min(mostEntryBytes, mostFileBytes()))
    return false;
  unlinkat(folder.descriptor, temporaryName, 0);

  uint64_t used = 0, room = mostBytes - std::min<uint64_t>(mostBytes, sizeof used);
  bool fits = bytes.size() <= room;
  uint64_t added = fits ? bytes.size() : 0;
  if (pread(ledger.descriptor, &used, sizeof used, 0) != sizeof used || used > room - added)
    used = evict(folder, room - added);
  // The ledger comes first, so that a writer that dies leaves it too high and never too low.
  used += added;
  if (pwrite(ledger.descriptor, &used, sizeof used, 0) != sizeof used || !fits)
    return false;

  OwnFile file(folder, temporaryName, O_WRONLY | O_CREAT | O_EXCL);
  if (file && transferAll(::write, file, bytes.data(), bytes.size()) &&
      renameat(folder.descriptor, temporaryName, folder.descriptor, nameOf(key).c_str()) == 0)
    return true;
  unlinkat(folder.descriptor, temporaryName, 0);
  return false;
}

} // namespace weft
