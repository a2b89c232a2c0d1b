"""python timer.py FILE PROGRAM [ARGUMENT...]: runs it, and writes its seconds, CPU-seconds and peak GB to the file.

A process of its own, and a small one, because a child's peak memory starts from its parent's.
"""

import os
import sys
import time
from pathlib import Path

figures, *argv = sys.argv[1:]
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(argv[0], argv, os.environ), 0)
seconds = time.perf_counter() - started
gigabytes = usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)
Path(figures).write_text(f"{seconds} {usage.ru_utime + usage.ru_stime} {gigabytes}")
sys.exit(os.waitstatus_to_exitcode(status))
