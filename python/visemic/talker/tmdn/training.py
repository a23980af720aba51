"""Fitting the network, with early stopping, and the paper's search over its shapes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles, Floats
from visemic.mdn.adam import Adam
from visemic.mdn.density import MixtureDensity
from visemic.mdn.network import Architecture, Network
from visemic.mdn.scg import scaled_conjugate_gradients
from visemic.report import Reporter
from visemic.talker.networks import with_dynamics
from visemic.talker.tmdn.inverter import CEPSTRA, WINDOWS, Inverter, Scaling, window_weights
from visemic.talker.tmdn.objective import Frames, Objective
from visemic.talker.tmdn.settings import GRID, TmdnSettings

_ADAM_BATCH, _ADAM_RATE = 256, 3e-3


class Utterance(NamedTuple):
    cepstra: Floats
    weights: Doubles


class Trial(NamedTuple):
    """One trained network, and how it does on the validation clips."""

    inverter: Inverter
    iterations: int
    loss: float
    """What training lowers, less the weights' decay."""
    error: float
    """The root mean square distance between generated and tracked shapes."""

    def row(self) -> str:
        hidden, density = self.inverter.network.architecture.hidden, self.inverter.density
        counts = [hidden, density.components, self.inverter.context, self.iterations]
        return "\t".join([*map(str, counts), f"{self.loss:.4f}", f"{self.error:.4f}"])


HEADER = "hidden\tmixtures\tcontext\titerations\tloss\terror"


class Fitter(NamedTuple):
    training: Sequence[Utterance]
    validation: Sequence[Utterance]
    scale: Doubles
    """How far one unit of each weight moves a point of the shape, on average."""
    seed: int
    pool: Executor
    reporter: Reporter

    def trials(self, settings: TmdnSettings) -> Iterator[Trial]:
        """Train the one network of the settings, or every network of the paper's grid."""
        if not settings.search:
            yield self._trial(settings, "Training the network")
            return
        grid = list(product(*GRID.values()))
        for number, values in enumerate(grid, 1):
            changed = settings.model_copy(update=dict(zip(GRID, values, strict=True)))
            yield self._trial(changed, f"Training network {number} of {len(grid)}")

    def _trial(self, settings: TmdnSettings, title: str) -> Trial:
        scaling = self._scaling()
        training = _frames(self.training, scaling, settings)
        validation = _frames(self.validation, scaling, settings)
        objective = self._objective(settings, training.total)
        best = _warmed_up(objective, training, settings.warm_up, np.random.default_rng(self.seed))
        least, kept = objective.loss(validation, best), 0
        path = scaled_conjugate_gradients(partial(objective.gradient, training), best)
        for done, weights in enumerate(islice(path, settings.iterations), 1):
            if (loss := objective.loss(validation, weights)) < least:
                least, kept, best = loss, done, weights
            if done - kept >= settings.patience:
                break
            self.reporter.progress(title, done, settings.iterations)
        self.reporter.progress(title, 1, 1)
        inverter = Inverter(Network(objective.architecture, best), scaling, settings)
        return Trial(inverter, kept, least, self._error(inverter))

    def _objective(self, settings: TmdnSettings, frames: int) -> Objective:
        sizes = self.scale if settings.by_size else np.ones_like(self.scale)
        emphasis = np.outer(window_weights(settings), sizes).ravel().astype(np.float32)
        density = MixtureDensity(settings.mixtures, len(emphasis))
        shape = Architecture(settings.context * CEPSTRA, settings.hidden, density.size)
        decay = settings.weight_decay / frames
        return Objective(shape, density, emphasis / emphasis.mean(), decay, self.pool)

    def _scaling(self) -> Scaling:
        cepstra = np.concatenate([utterance.cepstra for utterance in self.training], dtype=float)
        targets = np.concatenate([with_dynamics(u.weights, WINDOWS) for u in self.training])
        parts = cepstra.mean(axis=0), cepstra.std(axis=0) + 1e-3, targets.std(axis=0) + 1e-9
        return Scaling(*(part.astype(np.float32) for part in parts))

    def _error(self, inverter: Inverter) -> float:
        errors = [inverter.trajectory(cepstra) - weights for cepstra, weights in self.validation]
        return float(np.sqrt(((np.concatenate(errors) * self.scale) ** 2).sum(axis=1).mean()))


def _frames(utterances: Sequence[Utterance], scaling: Scaling, settings: TmdnSettings) -> Frames:
    inputs, targets = [], []
    for cepstra, weights in utterances:
        chosen = np.arange(0, len(cepstra), settings.thinning)
        inputs.append(scaling.inputs(cepstra, chosen, settings.context, settings.spacing))
        targets.append(with_dynamics(weights, WINDOWS)[chosen] / scaling.target_spread)
    return Frames(np.concatenate(inputs, axis=1), np.concatenate(targets, dtype=np.float32))


def _warmed_up(
    objective: Objective, frames: Frames, passes: int, random: np.random.Generator
) -> Floats:
    """Draw weights at random, and train them by Adam with a falling rate."""
    adam = Adam(Network.initial(objective.architecture, random).weights)
    for done in range(passes):
        order = random.permutation(frames.total)
        for rows in np.array_split(order, -(-frames.total // _ADAM_BATCH)):
            _, gradient = objective.gradient(frames.part(rows), adam.weights)
            adam.step(gradient, _ADAM_RATE * (1 - done / passes))
    return adam.weights
