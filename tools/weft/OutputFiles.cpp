#include "OutputFiles.h"

#include "Failure.h"

#include <charconv>
#include <csignal>
#include <cstring>
#include <list>
#include <random>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace fs = std::filesystem;

namespace weft::cli {
namespace {

using Contents = OutputFiles::Contents;
using Destination = OutputFiles::Destination;

[[noreturn]] void cannotWrite(const std::string &path, int error) {
  fail(path, ": cannot write: ", std::strerror(error));
}

/// Follows links by hand: the last one may dangle, or lead to a descriptor that a shell has
/// redirected to a file, which must not be renamed over.
Destination resolve(const std::string &given) {
  constexpr int mostLinks = 40;
  std::error_code error;
  fs::path path = fs::absolute(given, error);
  for (int links = 0; links < mostLinks && !error; ++links) {
    fs::path folder = fs::canonical(path.parent_path(), error);
    if (error)
      break;
    std::string name = path.filename();
    path = folder / name;
    if (int descriptor = -1; fs::equivalent(folder, "/proc/self/fd", error)) {
      if (std::from_chars(name.data(), name.data() + name.size(), descriptor).ec == std::errc())
        return {given, path, true, descriptor};
    }
    fs::file_status status = fs::symlink_status(path, error);
    if (fs::is_directory(status))
      cannotWrite(given, EISDIR);
    if (!fs::status_known(status))
      break;
    if (!fs::is_symlink(status))
      return {given, path, fs::exists(status) && !fs::is_regular_file(status)};
    path = folder / fs::read_symlink(path, error);
  }
  cannotWrite(given, error ? error.value() : ELOOP);
}

void checkWritable(const Destination &file) {
  if (file.descriptor >= 0)
    return;
  // A rename would replace a read-only file, which its owner has asked us not to do.
  if (access(file.target.c_str(), W_OK) != 0 && errno != ENOENT)
    cannotWrite(file.given, errno);
  if (!file.isStream && access(file.target.parent_path().c_str(), W_OK | X_OK) != 0)
    cannotWrite(file.given, errno);
}

class Descriptor {
public:
  Descriptor(int number, const Destination &file) : number(number), file(file) { check(number); }
  Descriptor(const Descriptor &) = delete;
  ~Descriptor() { close(number); }

  void write(const Contents &contents) const {
    for (std::string_view bytes : contents.pieces)
      while (!bytes.empty()) {
        ssize_t count = ::write(number, bytes.data(), bytes.size());
        if (count < 0 && errno == EINTR)
          continue;
        check(count);
        bytes.remove_prefix(count);
      }
  }

  void takeOwnerAndMode(const struct stat &old) const {
    // Only root may give a file away, and some file systems have neither owners nor modes.
    if (fchown(number, old.st_uid, old.st_gid) != 0)
      std::ignore = fchown(number, -1, old.st_gid);
    fchmod(number, old.st_mode & 0777);
  }

  /// A full disk may show only here.
  void sync() const { check(fsync(number)); }

private:
  void check(ssize_t result) const {
    if (result < 0)
      cannotWrite(file.given, errno);
  }

  int number;
  const Destination &file;
};

/// A hidden file beside its destination, which is removed unless it has been committed.
class Draft {
public:
  explicit Draft(const Destination &file) : file(file) {}
  Draft(const Draft &) = delete;
  ~Draft() {
    if (!path.empty())
      unlink(path.c_str());
  }

  void write(const Contents &contents) {
    std::random_device random;
    fs::path name = file.target.parent_path() /
                    (".weft-" + std::to_string(random()) + "-" + std::to_string(random()));
    struct stat old{};
    bool replaces = stat(file.target.c_str(), &old) == 0;
    mode_t mode = replaces ? 0600 : contents.isExecutable ? 0777 : 0666;
    Descriptor out(open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL, mode), file);
    path = name;
    if (replaces)
      out.takeOwnerAndMode(old);
    out.write(contents);
    out.sync();
  }

  void commit() {
    if (rename(path.c_str(), file.target.c_str()) != 0)
      cannotWrite(file.given, errno);
    path.clear();
  }

private:
  const Destination &file;
  fs::path path;
};

/// Holds back Ctrl-C and its like, so that they leave no draft behind and no half of the outputs.
class SignalPause {
public:
  SignalPause() {
    sigset_t held;
    sigemptyset(&held);
    for (int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT})
      sigaddset(&held, signal);
    pthread_sigmask(SIG_BLOCK, &held, &previous);
  }
  SignalPause(const SignalPause &) = delete;
  ~SignalPause() { pthread_sigmask(SIG_SETMASK, &previous, nullptr); }

private:
  sigset_t previous{};
};

} // namespace

OutputFiles::OutputFiles(const std::vector<std::string> &paths, const std::string &model) {
  // Past a limit on file sizes, fail like any other write instead of dying.
  std::signal(SIGXFSZ, SIG_IGN);
  for (const std::string &path : paths) {
    Destination file = resolve(path);
    checkWritable(file);
    std::error_code absent;
    if (!file.isStream && fs::equivalent(file.target, model, absent))
      fail(path, ": expected a file for the output, got the model itself");
    for (const Destination &other : destinations)
      if (!file.isStream && other.target == file.target)
        fail(path, ": expected a file for each output, got the same file as ", other.given);
    destinations.push_back(std::move(file));
  }
}

void OutputFiles::write(const std::vector<Contents> &contents) const {
  // Streams go first, as they may block for ever, or kill us with SIGPIPE.
  for (size_t i = 0; i < destinations.size(); ++i)
    if (const Destination &file = destinations[i]; file.isStream)
      Descriptor(file.descriptor >= 0 ? dup(file.descriptor) : open(file.target.c_str(), O_WRONLY),
                 file)
          .write(contents[i]);

  SignalPause pause;
  std::list<Draft> drafts;
  for (size_t i = 0; i < destinations.size(); ++i)
    if (!destinations[i].isStream)
      drafts.emplace_back(destinations[i]).write(contents[i]);
  for (Draft &draft : drafts)
    draft.commit();
}

} // namespace weft::cli
