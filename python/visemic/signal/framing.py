"""The sizes of analysis windows."""

from visemic.errors import HtkError

MIN_WINDOW = 4
MAX_WINDOW = 32768


def check_framing(length: int, shift: int) -> None:
    if not (MIN_WINDOW <= length <= MAX_WINDOW and 1 <= shift < 2**31):
        raise HtkError(
            6371,
            f"cannot analyse windows of {length} samples every {shift}",
            remedy=f"A window has {MIN_WINDOW} to {MAX_WINDOW} samples. "
            "Give WINDOWSIZE, TARGETRATE and SOURCERATE in units of 100 ns.",
        )


def fft_size_for(length: int) -> int:
    return 1 << (length - 1).bit_length()
