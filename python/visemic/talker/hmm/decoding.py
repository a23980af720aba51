"""Finding phones and their states in the audio stream alone."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import product
from pathlib import Path
from threading import Lock
from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles, Floats
from visemic.formats.bigram import read_arpa
from visemic.formats.dictionary import Pronunciation
from visemic.hmm.bigram import ENDS, bigram_network
from visemic.hmm.decoding import (
    Beams,
    Decoder,
    DecoderSettings,
    Failure,
    Graph,
    Scales,
    with_stream_weights,
)
from visemic.hmm.lexicon import ContextRules
from visemic.hmm.model_set import ModelSet
from visemic.hmm.names import Context
from visemic.hmm.network import Network
from visemic.mouth.phones import SILENCE
from visemic.talker.hmm.layout import BIGRAM
from visemic.talker.hmm.models import Triphones
from visemic.talker.hmm.pronouncing import Word
from visemic.talker.hmm.settings import HmmSettings

Lexicon = Mapping[str, Word]

_ACROSS_WORDS = ContextRules(force=True, cross_word=True)
_SHARED_DECODER = Lock()


class DecodedPhone(NamedTuple):
    phone: str
    ends: list[int]
    """The frame at which each of its states ends."""
    log_likelihood: float


class PhoneDecoder:
    """Recognises or aligns phones. The result is None if the audio is too short for them."""

    def __init__(self, folder: Path, triphones: Triphones, settings: HmmSettings) -> None:
        self._folder, self._triphones, self._settings = folder, triphones, settings
        self._phones = {phone: [Pronunciation((phone,))] for phone in triphones.phones}

    def recognise(self, frames: Floats) -> list[DecodedPhone] | None:
        with _SHARED_DECODER:
            return _best_path(*self._recogniser, frames)

    def align_phones(self, phones: Sequence[str], frames: Floats) -> list[DecodedPhone] | None:
        lexicon = {"all": [Pronunciation(tuple(phones))]}
        return self._align(Network.of([None, "all", None], [(0, 1, 0), (1, 2, 0)]), lexicon, frames)

    def align_words(self, words: Sequence[Word], frames: Floats) -> list[DecodedPhone] | None:
        """Align words, with optional pauses around each if the talker has heard one."""
        lexicon = {str(number): word for number, word in enumerate(words)}
        pause = SILENCE if SILENCE in self._phones else None
        nodes = [None, pause, *(node for number in lexicon for node in (number, pause))]
        arcs = [(node, node + 1, 0.0) for node in range(len(nodes))]
        arcs += [(node, node + 2, 0.0) for node in range(0, len(nodes), 2)]
        return self._align(Network.of([*nodes, None], arcs), {**self._phones, **lexicon}, frames)

    def _align(
        self, network: Network, lexicon: Lexicon, frames: Floats
    ) -> list[DecodedPhone] | None:
        models = self._triphones.covering(_possible_triphones(network, lexicon))
        decoder = self._decoder(models, lexicon)
        return _best_path(decoder, decoder.network(network), frames)

    @cached_property
    def _recogniser(self) -> tuple[Decoder, Graph]:
        network = bigram_network(read_arpa(self._folder / BIGRAM))
        network = network._replace(words=[None if w in ENDS else w for w in network.words])
        decoder = self._decoder(self._triphones.listed, self._phones)
        return decoder, decoder.network(network)

    def _decoder(self, models: ModelSet, lexicon: Lexicon) -> Decoder:
        scales, beams = Scales(self._settings.grammar_scale), Beams(self._settings.beam)
        settings = DecoderSettings(scales, beams, _ACROSS_WORDS)
        return Decoder(with_stream_weights(models, [1, 0]), lexicon, settings)


def worst_deficit(path: Sequence[DecodedPhone], best: Sequence[DecodedPhone], reach: int) -> float:
    """Return the log likelihood that a path loses in each frame, over its worst `reach` frames."""
    frames = np.arange(best[-1].ends[-1] + 1)

    def totals(phones: Sequence[DecodedPhone]) -> Doubles:
        scores = np.cumsum([0, *(phone.log_likelihood for phone in phones)])
        return np.asarray(np.interp(frames, [0, *(phone.ends[-1] for phone in phones)], scores))

    lost, reach = totals(best) - totals(path), min(reach, len(frames) - 1)
    return float((lost[reach:] - lost[:-reach]).max() / reach)


def _possible_triphones(network: Network, lexicon: Lexicon) -> set[str]:
    """Walk a network without loops, whose arcs all lead to later nodes."""
    names, end = set[str](), network.end
    last_pairs: list[set[tuple[str, str]]] = [{("", "")}] + [set() for _ in network.words[1:]]
    for source, target in sorted(zip(network.sources, network.targets, strict=True)):
        word = network.words[target]
        unspoken = [("",) if target == end else ()]
        pronunciations = [entry.phones for entry in lexicon[word]] if word else unspoken
        for pair, phones in product(last_pairs[source], pronunciations):
            chain = [*pair, *phones]
            threes = zip(chain, chain[1:], chain[2:], strict=False)
            names |= {str(Context(*three)) for three in threes if three[1]}
            last_pairs[target].add((chain[-2], chain[-1]))
    return names


def _best_path(decoder: Decoder, graph: Graph, frames: Floats) -> list[DecodedPhone] | None:
    (best,) = decoder.decode([graph], [frames], states=True)
    if isinstance(best, Failure):
        return None
    return [
        DecodedPhone(phone, [state.end for state in model.states], model.score)
        for word in best.words
        for phone, model in zip(word.spoken.phones, word.models, strict=True)
    ]
