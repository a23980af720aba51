"""How long the 39 phones of the CMU dictionary last."""

from collections.abc import Sequence

from visemic.mouth.phones import Phone

_MILLISECONDS = {
    55: "dh",
    65: "ah d n ng",
    75: "ih uh b g t l r v hh",
    85: "m w y z zh",
    100: "eh k p th jh",
    110: "er iy uw f s",
    125: "aa ae ao ch sh",
    145: "ey ow",
    170: "aw ay oy",
}
SECONDS = {phone: ms / 1000 for ms, phones in _MILLISECONDS.items() for phone in phones.split()}
"""Each phone's usual length in a clearly read sentence."""


def share_time(names: Sequence[str], start: float, end: float) -> list[Phone]:
    """Share a stretch of time among phones, in proportion to their usual lengths."""
    lengths = [SECONDS.get(name, 0.08) for name in names]
    scale, phones = (end - start) / (sum(lengths) or 1), []
    for name, length in zip(names, lengths, strict=True):
        phones.append(Phone(name, start, start := start + scale * length))
    return phones
