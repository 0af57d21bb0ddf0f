"""Runs a command, and prints its seconds and its peak memory in bytes.

A child starts with its parent's peak, so this is a process of its own that imports nothing.
"""

import os
import sys
import time

start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print(time.perf_counter() - start, usage.ru_maxrss * 1024)
sys.exit(os.waitstatus_to_exitcode(status))
