#include "base/machine.h"

#include "kernels/target.h"

#include <limits.h>
#include <math.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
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

/* Whether a line of /proc/self/cgroup lists the controller, as in "4:cpu,cpuacct:/job". */
static bool has_controller(const char *list, size_t length, const char *controller)
{
    char padded[128], wanted[32];
    snprintf(padded, sizeof padded, ",%.*s,", (int)length, list);
    snprintf(wanted, sizeof wanted, ",%s,", controller);
    return strstr(padded, wanted);
}

/* The tightest limit from the process's group up. `controller` is "" for version 2 of cgroups.
 * Version 1 keeps a quota's period in a file of its own. */
static double cgroup_limit(const char *root, const char *controller, const char *name,
                           const char *period)
{
    char line[PATH_MAX / 2], folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s/proc/self/cgroup", root);
    FILE *file = fopen(folder, "re");
    if (!file)
        return INFINITY;
    double limit = INFINITY;
    while (fgets(line, sizeof line, file)) {
        const char *list = strchr(line, ':'), *group = list ? strchr(++list, ':') : NULL;
        if (!group || !has_controller(list, (size_t)(group - list), controller))
            continue;
        int top = snprintf(folder, sizeof folder / 2, "%s/sys/fs/cgroup/%.*s", root,
                           (int)(group - list), list);
        top = top < (int)sizeof folder / 2 ? top : 0;
        snprintf(folder + top, sizeof folder - top, "%s", group + 1);
        for (char *end = strchr(folder, '\n'); end && end >= folder + top;
             end = strrchr(folder, '/')) {
            *end = '\0';
            double found = read_limit(folder, name);
            limit =
                fmin(limit, period && isfinite(found) ? found / read_limit(folder, period) : found);
        }
    }
    fclose(file);
    return limit;
}

double tx_cgroup_cores(const char *root)
{
    return fmin(cgroup_limit(root, "", "cpu.max", NULL),
                cgroup_limit(root, "cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us"));
}

double tx_cgroup_memory(const char *root)
{
    return fmin(fmin(cgroup_limit(root, "", "memory.max", NULL),
                     cgroup_limit(root, "", "memory.high", NULL)),
                cgroup_limit(root, "memory", "memory.limit_in_bytes", NULL));
}

double tx_address_space(void)
{
    struct rlimit all, data;
    if (getrlimit(RLIMIT_AS, &all) != 0 || getrlimit(RLIMIT_DATA, &data) != 0)
        return INFINITY;
    rlim_t least = all.rlim_cur < data.rlim_cur ? all.rlim_cur : data.rlim_cur;
    return least == RLIM_INFINITY ? INFINITY : (double)least;
}

int tx_usable_cores(void)
{
    cpu_set_t set;
    double cores = sched_getaffinity(0, sizeof set, &set) == 0
                       ? CPU_COUNT(&set)
                       : (double)sysconf(_SC_NPROCESSORS_ONLN);
    return (int)fmax(1, fmin(cores, ceil(tx_cgroup_cores(""))));
}

size_t tx_usable_memory(void)
{
    double physical = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    return (size_t)fmin(physical, fmin(tx_cgroup_memory(""), tx_address_space()));
}

int64_t tx_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

int tx_usable_descriptors(void)
{
    return (int)TX_CLAMP(sysconf(_SC_OPEN_MAX), 0, INT_MAX);
}

bool tx_start_thread(pthread_t *thread, void *(*run)(void *), void *argument)
{
    sigset_t blocked, before;
    sigfillset(&blocked);
    for (const int *own = (const int[]){SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGPIPE, SIGPROF, 0}; *own;
         own++)
        sigdelset(&blocked, *own);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    bool started = pthread_create(thread, NULL, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}
