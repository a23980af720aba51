"""From a corpus's clips to the frames that the network learns from."""

from __future__ import annotations

from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles, Floats
from visemic.parallel.spill import Lazy
from visemic.report import Reporter
from visemic.signal.dynamics import with_dynamics
from visemic.talker.corpus.covariance import covariance_of
from visemic.talker.method import TrainingCorpus
from visemic.talker.neural.examples import FrameStore, divided, training_shares
from visemic.talker.neural.records import Records, Rows
from visemic.talker.shapes.preparation import Preparation, prepare
from visemic.talker.tmdn.inverter import CEPSTRA, Scaling, cepstra_of
from visemic.talker.tmdn.settings import AFTER_FEATURES, TmdnSettings
from visemic.talker.work import settings_but


class Split(NamedTuple):
    training: Records
    validation: Records


def utterances_of(
    data: TrainingCorpus, settings: TmdnSettings, folder: Path, reporter: Reporter
) -> tuple[Preparation, Split]:
    """Store the `cepstra` and shape `weights` of each clip's frames."""
    clips = data.clips
    preparation, targets = prepare(clips, settings)
    clips, weights = clips + data.valid, chain(targets, preparation.targets(data.valid, settings))
    task = partial(cepstra_of, settings=settings)
    cepstra = data.work.analyse(task, clips.speeches, "Analysing the sound", reporter)
    dtype = np.dtype(
        [("weights", "f8", preparation.scale.shape), ("cepstra", "f4", (CEPSTRA,))], align=True
    )
    store = FrameStore(
        folder, data.work, reporter, settings.rate, settings_but(settings, AFTER_FEATURES)
    )
    every = store.kept("sound", clips, dtype, zip(weights, cepstra, strict=True))
    random = np.random.default_rng(data.seed)
    shares = training_shares(clips, set(data.valid.recordings), settings.held_out, random)
    training, validation = divided(every, shares)
    return preparation, Split(training, validation or training)


def scaling_of(utterances: Records) -> Scaling:
    def values(rows: Rows) -> Doubles:
        return np.hstack([rows["cepstra"], with_dynamics(rows["weights"])])

    covariance = covariance_of(Lazy(values, utterances))
    of_cepstra, of_targets = np.split(covariance.deviations, [CEPSTRA])
    parts = covariance.mean[:CEPSTRA], of_cepstra + 1e-3, of_targets + 1e-9
    return Scaling(*(part.astype(np.float32) for part in parts))


def frames_of(utterances: Records, scaling: Scaling, settings: TmdnSettings, path: Path) -> Records:
    """Store the network's `inputs` and `targets` for the frames that thinning leaves."""

    def fields(rows: Rows) -> tuple[Floats, Doubles]:
        chosen = np.arange(0, len(rows), settings.thinning)
        inputs = scaling.inputs(rows["cepstra"], chosen, settings.context, settings.spacing)
        return inputs[0], with_dynamics(rows["weights"])[chosen] / scaling.target_deviations

    shapes = {"inputs": (settings.context * CEPSTRA,), "targets": scaling.target_deviations.shape}
    dtype = np.dtype([(name, "f4", shape) for name, shape in shapes.items()])
    frames = Records.consecutive(path, dtype, -(-utterances.lengths // settings.thinning))
    frames.write(map(fields, utterances))
    return frames.over([0, frames.total])
