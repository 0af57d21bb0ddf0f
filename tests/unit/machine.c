/* Control groups' limits, read from made-up /proc and /sys folders. */
#include "base/machine.h"
#include "base/safe/output.h"
#include "expect.h"

#include <ftw.h>
#include <math.h>

static char root[] = "/tmp/texel-machine-XXXXXX";

static void put(const char *name, const char *text)
{
    char path[PATH_MAX];
    struct tx_error err;
    snprintf(path, sizeof path, "%s/%s", root, name);
    EXPECT(tx_make_parents(path, &err));
    FILE *file = fopen(path, "we");
    EXPECT(file != NULL);
    fputs(text, file);
    fclose(file);
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *)
{
    return remove(path);
}

static void test_version_2(void)
{
    put("proc/self/cgroup", "0::/job/step\n");
    put("sys/fs/cgroup/job/step/memory.max", "max\n");
    put("sys/fs/cgroup/job/step/cpu.max", "max 100000\n");
    EXPECT(isinf(tx_cgroup_memory(root)) && isinf(tx_cgroup_cores(root)));
    put("sys/fs/cgroup/job/memory.max", "9000\n");
    EXPECT(tx_cgroup_memory(root) == 9000);
    put("sys/fs/cgroup/job/step/memory.high", "7000\n");
    EXPECT(tx_cgroup_memory(root) == 7000);
    put("sys/fs/cgroup/cpu.max", "250000 100000\n");
    EXPECT(tx_cgroup_cores(root) == 2.5);
}

/* In a container, the group's own folder is mounted where the top one would be. */
static void test_version_1(void)
{
    put("proc/self/cgroup", "6:cpuset:/\n5:blkio,memory:/docker/abc\n4:cpu,cpuacct:/job\n");
    put("sys/fs/cgroup/blkio,memory/memory.limit_in_bytes", "5000\n");
    put("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
    put("sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_quota_us", "150000\n");
    put("sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_period_us", "50000\n");
    EXPECT(tx_cgroup_memory(root) == 5000 && tx_cgroup_cores(root) == 3);
}

int main(void)
{
    EXPECT(mkdtemp(root) != NULL);
    test_version_2();
    test_version_1();
    return nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}
