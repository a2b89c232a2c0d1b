"""python timer.py FILE PROGRAM [ARGUMENT...]: runs it, and writes its seconds, CPU-seconds and peak GB to the file.

A process of its own, and a small one, because a child's peak memory starts from its parent's.
"""

import os
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

figures, *argv = sys.argv[1:]
together = [0]


def watch_memory(pid: int) -> None:
    """The system gives the peak of the largest process alone, so Linux is asked for its children's too."""
    while True:
        with suppress(OSError):
            family = [pid, *Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]
            pages = sum(int(Path(f"/proc/{each}/statm").read_text().split()[1]) for each in family)
            together.append(pages * os.sysconf("SC_PAGE_SIZE"))
        time.sleep(0.05)


started = time.perf_counter()
child = os.posix_spawn(argv[0], argv, os.environ)
threading.Thread(target=watch_memory, args=[child], daemon=True).start()
_, status, usage = os.wait4(child, 0)
seconds = time.perf_counter() - started
gigabytes = max(*together, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)) / 1e9
Path(figures).write_text(f"{seconds} {usage.ru_utime + usage.ru_stime} {gigabytes}")
sys.exit(os.waitstatus_to_exitcode(status))
