#include "base/machine.h"

#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* A limit file holds "max", a number, or a quota and its period. */
static double read_limit(const char *folder, const char *name)
{
    char text[PATH_MAX + 64];
    snprintf(text, sizeof text, "%s/%s", folder, name);
    FILE *file = fopen(text, "re");
    if (!file)
        return INFINITY;
    char *end = fgets(text, sizeof text, file);
    fclose(file);
    double limit = end ? strtod(text, &end) : 0, period = end ? strtod(end, NULL) : 0;
    return limit > 0 ? limit / (period > 0 ? period : 1) : INFINITY;
}

/* The tightest limit from the process's group up. `controller` is "" for version 2 of cgroups. */
static double cgroup_limit(const char *controller, const char *name)
{
    static const char root[] = "/sys/fs/cgroup/";
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (!file)
        return INFINITY;
    char line[PATH_MAX / 2], folder[PATH_MAX], field[32];
    int length = snprintf(field, sizeof field, ":%s:", controller);
    double limit = INFINITY;
    while (fgets(line, sizeof line, file)) {
        const char *group = strstr(line, field);
        if (!group)
            continue;
        snprintf(folder, sizeof folder, "%s%s%s", root, controller, group + length);
        for (char *end = strchr(folder, '\n'); end && end >= folder + strlen(root);
             end = strrchr(folder, '/')) {
            *end = '\0';
            limit = fmin(limit, read_limit(folder, name));
        }
    }
    fclose(file);
    return limit;
}

int tx_usable_cores(void)
{
    cpu_set_t set;
    double cores = sched_getaffinity(0, sizeof set, &set) == 0
                       ? CPU_COUNT(&set)
                       : (double)sysconf(_SC_NPROCESSORS_ONLN);
    return (int)fmax(1, fmin(cores, ceil(cgroup_limit("", "cpu.max"))));
}

size_t tx_usable_memory(void)
{
    double physical = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    return (size_t)fmin(physical, fmin(cgroup_limit("", "memory.max"),
                                       cgroup_limit("memory", "memory.limit_in_bytes")));
}

int64_t tx_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}
