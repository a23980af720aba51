"""How many threads the kernels use, and the other variable that they read."""

import os

from visemic.errors import HtkError

MAX_THREADS = 1024
INSTRUCTION_SETS = ("baseline", "avx2", "avx512")


def thread_count() -> int:
    """Return VISEMIC_THREADS if it is set, else the number of cores this process may use."""
    setting = os.environ.get("VISEMIC_THREADS")
    if not setting:
        if hasattr(os, "sched_getaffinity"):
            return len(os.sched_getaffinity(0))
        return os.cpu_count() or 1
    if not setting.isdecimal() or len(setting) > 9 or not 1 <= int(setting) <= MAX_THREADS:
        remedy = f"Set it to a whole number from 1 to {MAX_THREADS}."
        raise HtkError(19, "VISEMIC_THREADS is out of range", token=setting, remedy=remedy)
    return int(setting)


def check_environment() -> None:
    """Refuse a bad variable before any work, which a kernel would do only once it was reached."""
    thread_count()
    if (setting := os.environ.get("VISEMIC_SIMD")) and setting not in INSTRUCTION_SETS:
        remedy = f"Use one of {', '.join(INSTRUCTION_SETS)}."
        raise HtkError(19, "VISEMIC_SIMD names no instruction set", token=setting, remedy=remedy)
