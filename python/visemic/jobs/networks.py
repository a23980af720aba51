"""HBuild and HParse: word networks from lists, bigrams and grammars."""

from typing import Literal, NamedTuple

from visemic.errors import HtkError, StrPath, in_file, listing, with_near_matches
from visemic.formats.bigram import read_arpa, read_matrix
from visemic.formats.dictionary import read_dictionary
from visemic.formats.grammar import read_grammar, read_word_pairs
from visemic.formats.slf import read_network
from visemic.hmm.bigram import ENDS, bigram_network, matrix_network
from visemic.hmm.grammar import grammar_network
from visemic.hmm.network import NULL_WORD, Network, word_loop
from visemic.report import SILENT, Reporter

ModelKind = Literal["back-off", "matrix", "word-pair", "network"]


class BuildSettings(NamedTuple):
    model: tuple[ModelKind, StrPath] | None = None
    """Without one, the network is a loop over the word list."""
    bigram_ends: tuple[str, str] | None = None
    """By default !ENTER and !EXIT, or the first and last word of a matrix."""
    outer_words: tuple[str | None, str | None] = (None, None)
    """The words before and after a loop or a word-pair grammar."""
    unknown: str = NULL_WORD
    drop_unknown: bool = False


def build_network(
    word_list: StrPath, settings: BuildSettings, reporter: Reporter = SILENT
) -> Network:
    """Build a network. The word list, or a dictionary, must hold every word of the model."""
    words = list(read_dictionary(word_list, reporter))
    if settings.model is None:
        if not words:
            raise HtkError(3031, "the list has no words", file=word_list, remedy="Add some.")
        return word_loop(words, *settings.outer_words)
    kind, path = settings.model
    with in_file(path):
        network = _model_network(kind, path, settings)
    known = {*words, *settings.outer_words, settings.unknown}
    if missing := [word for word in dict.fromkeys(network.words) if word and word not in known]:
        cause = f"{word_list} lacks {listing(with_near_matches(missing, words, 3))}"
        raise HtkError(3031, cause, file=path, remedy="Add these words to the list.")
    return network


def _model_network(kind: ModelKind, path: StrPath, settings: BuildSettings) -> Network:
    dropped = [settings.unknown] if settings.drop_unknown else []
    match kind:
        case "back-off":
            return bigram_network(read_arpa(path), settings.bigram_ends or ENDS, dropped)
        case "matrix":
            words, matrix = read_matrix(path)
            if settings.bigram_ends not in (None, (words[0], words[-1])):
                cause = f"the matrix starts with {words[0]} and ends with {words[-1]}"
                raise HtkError(3030, cause, remedy="Give these to `ends`, or leave it out.")
            return matrix_network(words, matrix, dropped)
        case "word-pair":
            return grammar_network(read_word_pairs(path), *settings.outer_words)
        case "network":
            return read_network(path)


def parse_grammar(path: StrPath) -> Network:
    with in_file(path):
        return grammar_network(read_grammar(path))
