"""Numbers as they are read aloud."""

import re

NUMBER = re.compile(
    r"(?P<hours>\d\d?):(?P<minutes>[0-5]\d)(?!\d)"
    r"|(?P<sign>(?<!\w)-)?(?P<currency>[$£€])?"
    r"(?P<whole>\d{1,3}(?:,\d{3})+(?!\d)|\d+|(?<!\w)(?=\.\d))(?:\.(?P<fraction>\d+))?"
    r"(?:(?P<ending>st|nd|rd|th|'?s)(?![a-z]))?",
    re.ASCII | re.IGNORECASE,
)

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
fifteen sixteen seventeen eighteen nineteen""".split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_POWERS = {10**12: "trillion", 10**9: "billion", 10**6: "million", 1000: "thousand", 100: "hundred"}
_ORDINALS = {"one": "first", "two": "second", "three": "third", "five": "fifth", "eight": "eighth"}
_ORDINALS |= {"nine": "ninth", "twelve": "twelfth"}
_CURRENCIES = {"$": "dollar", "£": "pound", "€": "euro"}
_LONGEST = 15


def read_aloud(number: re.Match[str]) -> list[str]:
    """Return the words for a match of `NUMBER`."""
    if number["hours"]:
        return _in_pairs(int(number["hours"]), int(number["minutes"]), "o'clock")
    whole, fraction = number["whole"], number["fraction"] or ""
    unit = _CURRENCIES.get(number["currency"], "")
    units = [unit if whole == "1" else f"{unit}s"] if unit else []
    if unit and len(fraction) == 2:
        words = _whole(whole) + units + (_cardinal(int(fraction)) if int(fraction) else [])
    elif fraction:
        words = [*_whole(whole), "point", *_digits(fraction), *units]
    elif not unit and re.fullmatch(r"1[1-9]\d\d|20[1-9]\d", whole):
        words = _in_pairs(int(whole[:2]), int(whole[2:]), "hundred")
    else:
        words = _whole(whole) + units
    sign = ["minus"] if number["sign"] else []
    return [*sign, *words[:-1], _inflected(words[-1], (number["ending"] or "").lower())]


def _whole(written: str) -> list[str]:
    digits = written.replace(",", "")
    if not digits or digits[0] == "0" or len(digits) > _LONGEST:
        return _digits(digits)
    return _cardinal(int(digits))


def _digits(digits: str) -> list[str]:
    return [_SMALL[int(digit)] for digit in digits]


def _cardinal(value: int) -> list[str]:
    if value < 20:
        return [_SMALL[value]]
    power = next((power for power in _POWERS if value >= power), 10)
    count, rest = divmod(value, power)
    leading = [_TENS[count - 2]] if power == 10 else [*_cardinal(count), _POWERS[power]]
    return leading + (_cardinal(rest) if rest else [])


def _in_pairs(first: int, second: int, for_zero: str) -> list[str]:
    """Read a year or a time of day."""
    last = ["oh"] * (second < 10) + _cardinal(second) if second else [for_zero]
    return _cardinal(first) + last


def _inflected(word: str, ending: str) -> str:
    if not ending:
        return word
    stem = re.sub("y$", "ie", word)
    if ending.endswith("s"):
        return "sixes" if word == "six" else f"{stem}s"
    return _ORDINALS.get(word, f"{stem}th")
