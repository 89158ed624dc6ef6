#include "compiler/aot/Linker.h"

#include "compiler/support/Files.h"

#include "llvm/Support/Errno.h"
#include "llvm/Support/MemoryBuffer.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

namespace weft {

Linker::~Linker() { llvm::for_each(files, close); }

int Linker::create(std::string_view bytes) {
  int first = memfd_create("weft", MFD_CLOEXEC);
  // Above the standard streams, which the host may have closed.
  int file = first < 0 ? first : fcntl(first, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  ssize_t written = file;
  for (; written >= 0 && !bytes.empty(); bytes.remove_prefix(std::max<ssize_t>(written, 0)))
    written = llvm::sys::RetryAfterSignal(-1, ::write, file, bytes.data(), bytes.size());
  if (written < 0 && !failure)
    failure = errno;
  if (first >= 0)
    close(first);
  if (file >= 0)
    files.push_back(file);
  return file;
}

Status Linker::spawn(int output, int log) {
  std::string program = besideLibrary("weft-link");
  std::vector<char *> argv = {program.data()};
  for (std::string &argument : arguments)
    argv.push_back(argument.data());
  argv.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  // A file that is copied onto itself stays open in the child.
  for (int file : files)
    posix_spawn_file_actions_adddup2(&actions, file, file);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, log, STDERR_FILENO);
  pid_t child = 0;
  int error = posix_spawn(&child, program.c_str(), &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error)
    return Error{
        "cannot start " + program + ", which is a part of Weft: " + llvm::sys::StrError(error),
        error == ENOMEM || error == EAGAIN ? Error::Kind::OutOfMemory : Error::Kind::Internal};
  llvm::sys::RetryAfterSignal(-1, waitpid, child, nullptr, 0);
  return {};
}

static Error lackOfMemory(const std::string &cause) {
  return {"cannot hold the linker's files in memory: " + cause, Error::Kind::OutOfMemory};
}

static Result<std::string> readAll(int file) {
  auto buffer = llvm::MemoryBuffer::getOpenFile(file, "", -1, /*RequiresNullTerminator=*/false);
  if (!buffer)
    return lackOfMemory(buffer.getError().message());
  return (*buffer)->getBuffer().str();
}

Result<std::string> Linker::link() {
  int output = create({}), log = create({});
  if (failure)
    return lackOfMemory(llvm::sys::StrError(failure));
  llvm::append_values(arguments, "--threads=1", "-o", "-");
  if (Status status = spawn(output, log); !status)
    return status.error();
  Result<std::string> messages = readAll(log);
  if (!messages)
    return messages;
  if (!messages->ends_with(success))
    return Error{"cannot link the library: " + (messages->empty()
                                                    ? "the linker was killed"
                                                    : llvm::StringRef(*messages).rtrim().str()),
                 Error::Kind::Internal};
  return readAll(output);
}

} // namespace weft
