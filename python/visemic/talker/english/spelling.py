"""Guessing how a word that is in no dictionary sounds."""

import re
from collections.abc import Callable

from visemic.mouth.phone_features import phones_with

Phones = tuple[str, ...]

# The first pattern that matches at a place gives the phones. V is a vowel letter, C a consonant,
# and L what makes the vowel before it long: one consonant, then an ending such as a silent e.
_RULES = """
' ; ^kn n; ^wr r; ^ps s; ^x z; ^mc m ah k; mb$ m; gn$ n; ^gh g; tch ch; ch(?=r) k; sch sh; ch ch
sh sh; ph f; th th; wh w; ck k; dg jh; qu k w; ng(?![ei]) ng; n(?=k) ng; igh ay; gh ; cz ch
tion sh ah n; ssion sh ah n; sion zh ah n; ture ch er; [ct]i(?=a|ou) sh; ous$ ah s
(?<=C)le$ ah l; (?<=[td])ed$ ih d; (?<=[pkfsh])ed$ t; (?<=..C)ed$ d; (?<=[szxcg])es$ ih z
(?<=..C)es$ z; (?<=..C)e$ ; (?<=[bdglmnrvwy])s$ z; (?<=V)s(?=V) z; cc(?=[eiy]) k s
s?c(?=[eiy]) s; gg g; g(?=[ey]) jh; c+ k; q k; x k s; j jh; (?<=V)h(?!V) ; h hh
eau ow; ee iy; ea iy; oo uw; oa ow; oe ow; o[iy] oy; ow$ ow; o[uw] aw; a[uw] ao; air eh r; a[iy] ey
ey$ iy; ey ey; ei ay; ie iy; e[uw] uw; u[ei] uw; (?<=..C)[ao]r(?=s?$) er; ar+(?!V) aa r; or+ ao r
er+ er; [iuy]r+(?!V) er; ^y(?=V) y; y$ iy; y(?=V) y; [iy](?=L) ay; y ih; i(?=[aou]|$) iy; i ih
a(?=L) ey; a$ ah; (?<=...)a(?=[lns]s?$|n[td]) ah; a ae; o(?=L|$|CV) ow; (?<=...)o(?=[nm]s?$) ah
o aa; e(?=L|$|o) iy; (?<=...)e(?=[lnt]s?$|n[tc]|ss) ah; e eh; u(?=L|$|CV) uw; u ah
"""
_CLASSES = {"L": "C(?:e[sd]?|ing|ion)$", "V": "[aeiou]", "C": "[b-df-hj-np-tv-z]"}
_SHORTEST_PART = 4


def _expanded(pattern: str) -> str:
    for letter, meaning in _CLASSES.items():
        pattern = pattern.replace(letter, meaning)
    return pattern


_TABLE = [rule.split() for rule in re.split("[;\n]", _RULES) if rule.strip()]
_TABLE += [[f"{letter}+", letter] for letter in "bdfgklmnprstvwz"]
_PATTERN = re.compile("|".join(f"({_expanded(rule[0])})" for rule in _TABLE))


def guess(word: str, known: Callable[[str], Phones]) -> Phones:
    """Use the longest known word that starts it, then one that ends it, and rules for the rest.

    `word` holds only a to z and apostrophes. `known` gives a word's phones, or none.
    """
    if word.endswith("'s") and not known(word[:-2]):
        return _plural(guess(word[:-2].replace("'", ""), known))
    if stem := known(re.sub("'?s$|'$", "", word)):
        return _plural(stem) if word.endswith("s") else stem
    sizes = range(min(len(word), 20), _SHORTEST_PART - 1, -1)
    start = next((n for n in sizes if known(word[:n])), 0)
    end = len(word) - next((n for n in sizes if start + n <= len(word) and known(word[-n:])), 0)
    rules = [_TABLE[(rule.lastindex or 0) - 1] for rule in _PATTERN.finditer(word, start, end)]
    middle = [phone for rule in rules for phone in rule[1:]]
    phones = [*known(word[:start]), *middle, *known(word[end:])]
    return tuple(phone for i, phone in enumerate(phones) if not i or phone != phones[i - 1])


def _plural(stem: Phones) -> Phones:
    if stem[-1] in phones_with("sibilant"):
        return (*stem, "ih", "z")
    return (*stem, "s" if stem[-1] in phones_with("voiceless") else "z")
