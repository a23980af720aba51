"""HTS's lists in configuration values, such as "IntVec 2 1 3" and "StrVec 2 lip gap"."""

from visemic.formats.config import Config
from visemic.formats.strings import split


def string_vectors(config: Config, name: str, keyword: str = "StrVec") -> list[list[str]]:
    """Return the lists that follow one another in a setting; none if it is absent."""
    words, vectors = split(config.text(name, "")), []
    while words:
        count = words[1] if len(words) > 1 else ""
        if words[0].lower() != keyword.lower() or not count.isdecimal() or len(count) > 9:
            remedy = f'Write it in quotes, with a count that is right: "{keyword} 2 first second".'
            raise config[name].error(f"{name} is not a list", remedy)
        vectors.append(words[2 : 2 + int(count)])
        if len(vectors[-1]) < int(count):
            cause = f"{name} promises {count} values and has {len(vectors[-1])}"
            raise config[name].error(cause, "Correct the count.")
        words = words[2 + int(count) :]
    return vectors


def string_vector(config: Config, name: str, keyword: str = "StrVec") -> list[str] | None:
    vectors = string_vectors(config, name, keyword)
    if len(vectors) > 1:
        raise config[name].error(f"{name} holds several lists", "Join them into one.")
    return vectors[0] if vectors else None


def integer_vector(config: Config, name: str) -> list[int] | None:
    return (
        None if string_vector(config, name, "IntVec") is None else integer_vectors(config, name)[0]
    )


def integer_vectors(config: Config, name: str) -> list[list[int]]:
    vectors = string_vectors(config, name, "IntVec")
    if not all(word.isdecimal() and len(word) < 10 for words in vectors for word in words):
        raise config[name].error(f"{name} must hold whole numbers", 'Write it like "IntVec 2 1 3".')
    return [list(map(int, words)) for words in vectors]


def number_vector(config: Config, name: str) -> list[float]:
    try:
        return [float(word) for word in string_vector(config, name, "Vector") or []]
    except ValueError:
        remedy = 'Write it like "Vector 2 0.01 0.05".'
        raise config[name].error(f"{name} must hold numbers", remedy) from None
