"""A signal stops each kernel that can run long. Left alone, each would take many seconds.

The clock is processor time, so a busy machine changes nothing.
"""

import signal
import time
from threading import Event

import numpy as np
import pytest

from dense_mlpg import STANDARD
from synthetic_models import random_models
from visemic._kernels import labels, tree
from visemic.arrays import Ragged, indices
from visemic.hmm import generation
from visemic.hmm.accumulators import Accumulators
from visemic.hmm.decoding import Decoder
from visemic.hmm.mlpg import mlpg
from visemic.hmm.state_search import StateChain, best_sequence
from visemic.hmm.trellis import Trellis, TrellisOptions, Utterance
from visemic.parallel.read_ahead import read_ahead

RNG = np.random.default_rng(0)
MODELS = random_models(RNG, [("strict", 3)] * 2, (6,), mixtures=2)
TEN_MINUTES = RNG.normal(size=(120_000, 6)).astype(np.float32)
PHONES = indices([0, 1] * 10_000)


def forward_backward():
    trellis = Trellis(MODELS, TrellisOptions(), Accumulators(MODELS))
    return lambda: trellis.run([Utterance(TEN_MINUTES, PHONES)])


def waiting_for_another_thread():
    trellis = Trellis(MODELS, TrellisOptions())
    batch = [Utterance(TEN_MINUTES[:3000], PHONES[:300]), Utterance(TEN_MINUTES, PHONES)]
    return lambda: trellis.run(batch)


def viterbi():
    decoder = Decoder(MODELS)
    graph = decoder.sentence(["ab"[phone] for phone in PHONES])
    return lambda: decoder.decode([graph], [TEN_MINUTES])


def _generating(variances=(), **options):
    options = generation.GenerationOptions(**options)
    generator = generation.Generator(MODELS, [generation.Output(STANDARD)], options)
    script = generation.Script(indices([0, 1]), indices([2000, 2000]), variances=variances)
    return lambda: generator.run([script])


def generation_by_em():
    return _generating(hidden=generation.Hidden.MIXTURES, iterations=100_000, least_change=-1)


def global_variance():
    search = generation.VarianceSearch(iterations=10**7, least_change=-1, least_direction=-1)
    return _generating([np.ones((2, 2))], variance_search=search)


def full_covariance_solver():
    return lambda: mlpg(np.ones((4000, 240)), np.eye(240)[None] + 0.1, STANDARD)


def state_search():
    rng = np.random.default_rng(0)
    chain = StateChain.in_order(0.01 * rng.normal(size=(60, 48)), np.ones((60, 48)))
    return lambda: best_sequence(chain, 1500, STANDARD, work_limit=10**12)


def furthest_neighbours():
    distances = np.ones((4000, 4000), np.float32)
    return lambda: tree.link_furthest(distances, np.ones(4000), 2.0, 1, 0.0)


def label_alignment():
    said, heard = (Ragged.from_matrix(np.full((200, 4000), name), np.int32) for name in (0, 1))
    return lambda: labels.align(said, heard, False, False, 2)


@pytest.mark.parametrize(
    "prepare",
    [
        forward_backward,
        waiting_for_another_thread,
        viterbi,
        generation_by_em,
        global_variance,
        full_covariance_solver,
        state_search,
        furthest_neighbours,
        label_alignment,
    ],
)
def test_ctrl_c_stops_a_kernel_within_a_second(prepare, monkeypatch):
    monkeypatch.setenv("VISEMIC_THREADS", "2")
    work, start = prepare(), time.process_time()
    earlier = signal.signal(signal.SIGPROF, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_PROF, 0.1)
    try:
        with pytest.raises(KeyboardInterrupt):
            work()
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, earlier)
    assert time.process_time() - start < 1.1


def test_a_caller_that_stops_does_not_wait_for_what_is_read_ahead():
    release, finished = Event(), Event()

    def slow():
        yield "first"
        release.wait(10)
        finished.set()

    items = read_ahead(slow())
    assert next(items) == "first"
    items.close()
    assert not finished.is_set()
    release.set()
