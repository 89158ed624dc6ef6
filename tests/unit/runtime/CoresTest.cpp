// Counting the cores that a process may use.
extern "C" {
#include "runtime/cores.h"
}

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

#include <sched.h>
#include <unistd.h>

namespace fs = std::filesystem;

namespace {

class Cgroup : public testing::Test {
protected:
  void TearDown() override { fs::remove_all(root); }

  void write(const std::string &name, const std::string &line) {
    fs::create_directories((root / name).parent_path());
    std::ofstream(root / name) << line << '\n';
  }

  int32_t cores() { return weft_cgroup_cores((root / "membership").c_str(), root.c_str()); }

  fs::path root = fs::temp_directory_path() / ("weft-cgroup-" + std::to_string(getpid()));
};

TEST_F(Cgroup, NoFileOrNoQuotaIsNoLimit) {
  EXPECT_EQ(cores(), INT32_MAX);
  write("membership", "junk\n0::/\n3:cpu:/");
  write("cpu.max", "max 100000");
  write("cpu/cpu.cfs_quota_us", "-1");
  write("cpu/cpu.cfs_period_us", "100000");
  EXPECT_EQ(cores(), INT32_MAX);
}

TEST_F(Cgroup, Version2TakesTheTightestAncestorAndRoundsUp) {
  write("membership", "0::/outer/inner");
  write("outer/inner/cpu.max", "800000 100000");
  EXPECT_EQ(cores(), 8);
  write("outer/cpu.max", "250000 100000");
  EXPECT_EQ(cores(), 3);
  write("cpu.max", "1000 100000");
  EXPECT_EQ(cores(), 1);
}

TEST_F(Cgroup, Version1InAContainerReadsTheRootOfTheHierarchy) {
  write("membership", "5:cpuset:/other\n4:cpu,cpuacct:/docker/abc");
  write("cpu/cpu.cfs_quota_us", "200000");
  write("cpu/cpu.cfs_period_us", "50000");
  write("cpu/other/cpu.cfs_quota_us", "1");
  write("cpu/other/cpu.cfs_period_us", "1");
  EXPECT_EQ(cores(), 4);
}

TEST(Cores, FollowTheAffinityMask) {
  cpu_set_t all, one;
  ASSERT_EQ(sched_getaffinity(0, sizeof all, &all), 0);
  EXPECT_EQ(weft_count_cores(),
            std::min(CPU_COUNT(&all), weft_cgroup_cores("/proc/self/cgroup", "/sys/fs/cgroup")));
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
  EXPECT_EQ(weft_count_cores(), 1);
  ASSERT_EQ(sched_setaffinity(0, sizeof all, &all), 0);
}

} // namespace
