/* How many threads can run at once. */
#ifndef WEFT_CORES_H
#define WEFT_CORES_H

#include <stdint.h>

/* The CPUs in the process's affinity mask, or its cgroup's quota if that is less. Reads files. */
int32_t weft_count_cores(void);

/* The tightest CPU quota on a cgroup and its ancestors in whole cores, rounded up, or INT32_MAX.
 * `membership` is a file like /proc/self/cgroup, and `mount` a folder like /sys/fs/cgroup. */
int32_t weft_cgroup_cores(const char *membership, const char *mount);

/* Lets the calling thread run wherever the process's main thread may. */
void weft_adopt_process_affinity(void);

#endif
