#define _GNU_SOURCE
#include "cores.h"

#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The first two numbers of a file. What is missing, or is a word such as "max", reads as 0. */
static void read_numbers(const char *folder, const char *name, long long numbers[2]) {
  char path[PATH_MAX], line[64];
  numbers[0] = numbers[1] = 0;
  if ((size_t)snprintf(path, sizeof path, "%s/%s", folder, name) >= sizeof path)
    return;
  FILE *file = fopen(path, "re");
  if (!file)
    return;
  if (fgets(line, sizeof line, file)) {
    char *rest;
    numbers[0] = strtoll(line, &rest, 10);
    numbers[1] = strtoll(rest, NULL, 10);
  }
  fclose(file);
}

static int32_t limit_by_folder(int32_t cores, const char *folder, bool version2) {
  long long numbers[2];
  read_numbers(folder, version2 ? "cpu.max" : "cpu.cfs_quota_us", numbers);
  long long quota = numbers[0], period = numbers[1];
  if (!version2) {
    read_numbers(folder, "cpu.cfs_period_us", numbers);
    period = numbers[0];
  }
  if (quota <= 0 || period <= 0)
    return cores;
  long long allowed = (quota - 1) / period + 1;
  return allowed < cores ? (int32_t)allowed : cores;
}

/* Shortens `group` as it climbs. In a container, only the root of the hierarchy may exist. */
static int32_t limit_by_ancestors(int32_t cores, const char *mount, char *group, bool version2) {
  for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
    *end = '\0';
    char folder[PATH_MAX];
    if ((size_t)snprintf(folder, sizeof folder, "%s%s%s", mount, version2 ? "" : "/cpu", group) <
        sizeof folder)
      cores = limit_by_folder(cores, folder, version2);
  }
  return cores;
}

static bool lists_cpu(char *controllers) {
  for (char *name; (name = strsep(&controllers, ","));)
    if (strcmp(name, "cpu") == 0)
      return true;
  return false;
}

int32_t weft_cgroup_cores(const char *membership, const char *mount) {
  int32_t cores = INT32_MAX;
  FILE *file = fopen(membership, "re");
  if (!file)
    return cores;
  /* Each line is "id:controllers:group". Version 2 names no controllers. */
  for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
    line[strcspn(line, "\n")] = '\0';
    char *group = line;
    strsep(&group, ":");
    char *controllers = strsep(&group, ":");
    if (!group)
      continue;
    bool version2 = *controllers == '\0';
    if (version2 || lists_cpu(controllers))
      cores = limit_by_ancestors(cores, mount, group, version2);
  }
  fclose(file);
  return cores;
}

/* Not the caller's own mask: a host may have pinned that thread to one core. */
static bool process_affinity(cpu_set_t *cpus) {
  return sched_getaffinity(getpid(), sizeof *cpus, cpus) == 0;
}

int32_t weft_count_cores(void) {
  cpu_set_t cpus;
  long cores = process_affinity(&cpus) ? CPU_COUNT(&cpus) : sysconf(_SC_NPROCESSORS_ONLN);
  int32_t quota = weft_cgroup_cores("/proc/self/cgroup", "/sys/fs/cgroup");
  if (cores < 1)
    return 1;
  return cores < quota ? (int32_t)cores : quota;
}

void weft_adopt_process_affinity(void) {
  cpu_set_t cpus;
  if (process_affinity(&cpus))
    sched_setaffinity(0, sizeof cpus, &cpus);
}
