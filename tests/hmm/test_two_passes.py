"""A large network is searched in two passes, which must give what one pass gives."""

import numpy as np
import pytest

from synthetic_models import random_models
from visemic.formats.dictionary import Dictionary
from visemic.hmm.decoding import Alternatives, Beams, Decoder, DecoderSettings, word_spans
from visemic.hmm.network import Network

SHAPES = [("strict", 2), ("skip", 3), ("ergodic", 2), ("strict", 1), ("tee", 1)]
WORDS = Dictionary("X 0.7 a e\nX 0.3 b\nY c d a\nZ e d e b\nW b a e c\nV a a d b")


def padded_loop(padding):
    """The padding is a row of words too unlikely to outlive the first frames."""
    loop = range(2, 2 + len(WORDS))
    join, end = loop.stop, loop.stop + padding + 1
    arcs = [(0, 1, 0), (join, 1, 0), (join, end, 0), (0, join + 1, -1000)]
    arcs += [(1, word, -word / 3) for word in loop] + [(word, join, 0) for word in loop]
    arcs += [(node, node + 1, 0) for node in range(join + 1, end)]
    return Network.of([None, None, *WORDS, None, *"V" * padding, None], arcs)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    "beams", [Beams(2), Beams(6), Beams(12, word_width=2), Beams(30, most_models=5)]
)
def test_two_passes_give_the_lattice_of_one(seed, beams):
    rng = np.random.default_rng(seed)
    settings = DecoderSettings(beams=beams, alternatives=Alternatives(3, 5, lattice=True))
    decoder = Decoder(random_models(rng, SHAPES, (2,)), WORDS, settings)
    frames = [rng.normal(size=(length, 2)).astype(np.float32) for length in (90, 30)]

    def decoded(padding):
        networks = [decoder.network(padded_loop(padding))] * len(frames)
        paths, found = decoder.paths(networks, frames, models=seed % 3 > 0, states=seed % 3 > 1)
        lattices = [found[n].lattice for n in range(len(frames))]
        return word_spans(paths), [[np.asarray(x).tolist() for x in each] for each in lattices]

    assert decoded(400) == decoded(1)
