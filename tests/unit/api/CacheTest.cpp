// The cache of compiled code. What needs several processes at once is in tests/e2e/test_cache.py.
#include "Harness.h"

#include <filesystem>
#include <fstream>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

namespace weft::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;
using testing::UnorderedElementsAre;

std::string contentsOf(const fs::path &path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

void overwrite(const fs::path &path, const std::string &bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
}

/// It changes whenever an entry is written again.
ino_t inodeOf(const fs::path &path) {
  struct stat status{};
  stat(path.c_str(), &status);
  return status.st_ino;
}

class Cache : public testing::Test {
protected:
  void SetUp() override {
    std::string pattern = fs::temp_directory_path() / "weft-test-XXXXXX";
    root = mkdtemp(pattern.data());
    folder = root / "cache";
    set("WEFT_CACHE_DIR", folder.c_str());
    set("WEFT_CACHE_BYTES", nullptr);
  }

  void TearDown() override {
    for (const auto &[name, value] : saved)
      value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
    fs::remove_all(root);
  }

  void set(const char *name, const char *value) {
    const char *old = std::getenv(name);
    saved.try_emplace(name, old ? std::optional<std::string>(old) : std::nullopt);
    value ? setenv(name, value, 1) : unsetenv(name);
  }

  std::vector<fs::path> entries() const {
    std::vector<fs::path> paths;
    for (const fs::path &path : fs::recursive_directory_iterator(root))
      if (path.extension() == ".weft" && path.stem().string().size() == 64)
        paths.push_back(path);
    return paths;
  }

  /// The locations are each test's own, so that none finds another's code in memory.
  Graph scaling(float factor) const {
    Origin origin(root);
    Graph graph;
    graph.output("y", graph.input("x", DType::F32, {2, 2}) * factor);
    return graph;
  }

  bool scales(float factor) const {
    Executable executable = valueOf(compile(scaling(factor), {.cache = true}));
    return elementsOf(valueOf(executable.run({ones}))[0])[3] == factor;
  }

  /// Leaves nothing in this process's memory.
  void scaleInChild(float factor) const {
    pid_t child = fork();
    if (child == 0)
      _exit(scales(factor) ? 0 : 1);
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  }

  fs::path addEntry(float factor) const {
    std::vector<fs::path> before = entries();
    scaleInChild(factor);
    for (const fs::path &path : entries())
      if (std::ranges::count(before, path) == 0)
        return path;
    throw std::runtime_error("no entry was added");
  }

  fs::path root, folder;
  Array ones = arrayOf({2, 2}, {1, 1, 1, 1});

private:
  std::map<std::string, std::optional<std::string>> saved;
};

TEST_F(Cache, IsOffByDefault) {
  valueOf(compile(scaling(2)));
  EXPECT_FALSE(fs::exists(folder));
}

TEST_F(Cache, ServesAnotherProcessFromAPrivateFolder) {
  fs::path entry = addEntry(2);
  ino_t first = inodeOf(entry);
  EXPECT_TRUE(scales(2));
  EXPECT_THAT(entries(), ElementsAre(entry));
  EXPECT_EQ(inodeOf(entry), first);
  EXPECT_EQ(fs::status(folder).permissions(), fs::perms::owner_all);
}

TEST_F(Cache, ServesThisProcessFromMemory) {
  EXPECT_TRUE(scales(2));
  fs::path entry = entries().at(0);
  std::string good = contentsOf(entry);
  overwrite(entry, "unread");
  EXPECT_TRUE(scales(2));
  EXPECT_EQ(contentsOf(entry), "unread");
  fs::remove_all(folder);
  EXPECT_TRUE(scales(2));
  EXPECT_EQ(contentsOf(entry), good);
}

TEST_F(Cache, TellsApartAllThatChangesTheCode) {
  size_t known = 0;
  auto adds = [&](const auto &result) {
    EXPECT_EQ(errorOf(result), "no error");
    size_t count = entries().size();
    return count > std::exchange(known, count);
  };
  Result<Executable> executable = compile(scaling(2), {.cache = true});
  EXPECT_TRUE(adds(executable));
  EXPECT_FALSE(adds(compile(scaling(2), {.threads = 1, .device = "cpu", .cache = true})));
  EXPECT_TRUE(adds(compile(scaling(3), {.cache = true})));
  EXPECT_TRUE(adds(compile(scaling(2), {.target = "generic", .cache = true})));
  EXPECT_TRUE(adds(compile(scaling(2), {.fuse = false, .cache = true})));
  EXPECT_TRUE(adds(compile(scaling(2), {.tf32 = true, .cache = true})));
  EXPECT_TRUE(adds(executable->run({{ones.data(), DType::F32, {2, 2}, {1, 2}}})));
  EXPECT_TRUE(adds(executable->run({{ones.data(), DType::F32, {2, 2}, {0, 0}}})));
  set("WEFT_SCHEDULE_FOR", "neoverse-n1");
  EXPECT_TRUE(adds(compile(scaling(2), {.cache = true})));
}

TEST_F(Cache, KeepsEachGraphsOwnLocationsInMessages) {
  for (std::string place : {"here", "there"}) {
    Origin origin(place);
    Graph graph;
    Tensor x = graph.input("x", DType::F32, {dynamic});
    graph.output("y", narrow(x, 0, 0, 9));
    Executable executable = valueOf(compile(graph, {.cache = true}));
    EXPECT_THAT(errorOf(executable.run({arrayOf({1}, {0})})), testing::StartsWith(place));
  }
}

TEST_F(Cache, SharesCodeAmongGraphsThatDifferInLargeWeights) {
  for (unsigned seed : {1, 4}) {
    Graph graph;
    Tensor x = graph.input("x", DType::F32, {2, 16});
    Tensor product = matmul(x, graph.constant(randomArray({16, 256}, seed)));
    Tensor scaled = product * graph.constant(randomArray({256}, seed + 1));
    graph.output("y", scaled - graph.constant(randomArray({256}, seed + 2)));
    Executable executable = valueOf(compile(graph, {.cache = true}));
    Array input = randomArray({2, 16}, 0), output = valueOf(executable.run({input}))[0];
    EXPECT_TRUE(valueOf(verify(executable, {input}, {output}))[0].passed);
  }
  EXPECT_THAT(entries(), SizeIs(1));
}

TEST_F(Cache, ReplacesWhatIsCorruptCutOrForeign) {
  fs::path entry = addEntry(2);
  const std::string good = contentsOf(entry);
  std::string flipped = good;
  flipped[good.size() / 2] ^= 1;
  for (const std::string &bad : {std::string(), good.substr(0, 5), good.substr(0, good.size() - 1),
                                 good + "x", flipped, contentsOf(addEntry(3))}) {
    overwrite(entry, bad);
    scaleInChild(2);
    EXPECT_TRUE(contentsOf(entry) == good) << bad.size();
  }
  fs::remove(entry);
  mkfifo(entry.c_str(), S_IRWXU);
  scaleInChild(2);
  EXPECT_TRUE(fs::is_regular_file(entry));
}

TEST_F(Cache, DistrustsAnEntryThatOthersCouldHaveWritten) {
  fs::path entry = addEntry(2);
  auto isReplaced = [&] {
    ino_t before = inodeOf(entry);
    scaleInChild(2);
    return inodeOf(entry) != before;
  };
  fs::permissions(entry, fs::perms::group_write, fs::perm_options::add);
  EXPECT_TRUE(isReplaced());
  // Only root can give a file away.
  if (chown(entry.c_str(), geteuid() + 1, -1) == 0)
    EXPECT_TRUE(isReplaced());
}

TEST_F(Cache, LeavesAloneAFolderThatOthersCanWrite) {
  fs::path entry = addEntry(2);
  auto longAgo = fs::last_write_time(entry) - std::chrono::hours(1);
  fs::last_write_time(entry, longAgo);
  fs::permissions(folder, fs::perms::others_write, fs::perm_options::add);
  EXPECT_TRUE(scales(2) && scales(3));
  EXPECT_THAT(entries(), ElementsAre(entry));
  EXPECT_TRUE(fs::last_write_time(entry) == longAgo);
}

TEST_F(Cache, CompilesWhereNoFolderCanBeMade) {
  overwrite(folder, "a file");
  EXPECT_TRUE(scales(2));
  EXPECT_EQ(contentsOf(folder), "a file");
}

TEST_F(Cache, EvictsTheLeastRecentlyUsedAndNoOtherFile) {
  fs::path oldest = addEntry(3), middle = addEntry(5), newest = addEntry(6);
  const std::vector<fs::path> others = {folder / "notes.weft", folder / std::string(64, 'a')};
  for (const fs::path &path : others)
    overwrite(path, std::string(100'000, 'x'));
  auto time = fs::last_write_time(newest);
  for (const fs::path &path : {newest, middle, oldest, others[0], others[1]})
    fs::last_write_time(path, time -= std::chrono::hours(1));
  scaleInChild(3);
  set("WEFT_CACHE_BYTES", std::to_string(fs::file_size(oldest) * 7 / 2).c_str());
  fs::path added = addEntry(7);
  EXPECT_THAT(entries(), UnorderedElementsAre(oldest, newest, added));

  set("WEFT_CACHE_BYTES", "0");
  EXPECT_TRUE(scales(9));
  EXPECT_THAT(entries(), IsEmpty());
  EXPECT_TRUE(fs::exists(others[0]) && fs::exists(others[1]));
}

TEST_F(Cache, RefusesABadBound) {
  for (const char *bound : {"1G", "-1", " 1", "99999999999999999999"}) {
    set("WEFT_CACHE_BYTES", bound);
    EXPECT_THAT(errorOf(compile(scaling(2), {.cache = true})), HasSubstr("WEFT_CACHE_BYTES"));
  }
}

TEST_F(Cache, FindsItsFolderOnEachCompile) {
  set("HOME", (root / "home").c_str());
  set("XDG_CACHE_HOME", (root / "xdg").c_str());
  set("WEFT_CACHE_DIR", "");
  EXPECT_TRUE(scales(2));
  EXPECT_TRUE(fs::is_empty(root));
  set("WEFT_CACHE_DIR", nullptr);
  EXPECT_EQ(addEntry(2).parent_path(), root / "xdg/weft");
  set("XDG_CACHE_HOME", "");
  EXPECT_EQ(addEntry(2).parent_path(), root / "home/.cache/weft");
}

TEST_F(Cache, KeepsNothingOfAnInterruptedCompile) {
  Graph graph;
  Tensor x = graph.input("x", DType::F32, {dynamic, dynamic});
  graph.output("y", softmax(softmax(lgamma(x), 0), 1));
  // It answers once the work may well be over.
  auto late = [] { return usleep(500'000) == 0; };
  EXPECT_THAT(errorOf(compile(graph, {.cache = true, .interrupted = late})),
              HasSubstr("interrupt"));
  EXPECT_THAT(entries(), IsEmpty());
}

} // namespace
} // namespace weft::test
