"""Fitting the network, with early stopping, and the paper's search over its shapes."""

from __future__ import annotations

import math
from collections.abc import Mapping
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial
from itertools import islice, product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles, Floats
from visemic.mdn.adam import Adam
from visemic.mdn.density import MixtureDensity
from visemic.mdn.network import Architecture, Network
from visemic.mdn.scg import scaled_conjugate_gradients
from visemic.parallel.blas import one_blas_thread
from visemic.parallel.threads import thread_count
from visemic.report import SILENT, Reporter
from visemic.signal.dynamics import WINDOWS
from visemic.talker.neural.records import Records
from visemic.talker.tmdn.frames import Split, frames_of
from visemic.talker.tmdn.inverter import CEPSTRA, Inverter, Scaling, window_weights
from visemic.talker.tmdn.objective import Objective
from visemic.talker.tmdn.settings import GRID, TmdnSettings
from visemic.talker.work import Arrays, Finished, Work, settings_but

_ADAM_BATCH, _ADAM_RATE = 256, 3e-3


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
    utterances: Split
    scaling: Scaling
    scale: Doubles
    """How far one unit of each weight moves a point of the shape, on average."""
    seed: int

    def trials(self, settings: TmdnSettings, work: Work, reporter: Reporter) -> list[Trial]:
        """Train the one network of the settings, or every network of the paper's grid."""
        grid = [dict(zip(GRID, values, strict=True)) for values in product(*GRID.values())]
        changed = [settings.model_copy(update=values) for values in grid]
        choices = {
            f"network-{each.hidden}-{each.mixtures}-{each.context}": each
            for each in (changed if settings.search else [settings])
        }
        inputs = {name: settings_but(each, ["search"]) for name, each in choices.items()}
        fits = work.results(inputs, partial(self._fit_each, choices, work, reporter))
        return list(map(self._trial, choices.values(), fits))

    def _fit_each(
        self, choices: dict[str, TmdnSettings], work: Work, reporter: Reporter, names: list[str]
    ) -> Finished:
        with TemporaryDirectory(dir=self.utterances.training.path.parent) as scratch:
            by_context = {choices[name].context: choices[name] for name in names}
            frames = {size: self._frames(each, Path(scratch)) for size, each in by_context.items()}
            fit = partial(self._fit, frames)
            if work.cluster:
                fits = work.cluster.map(fit, [choices[name] for name in names])
                for done, name in enumerate(names, 1):
                    yield name, next(fits)
                    reporter.progress("Training networks", done, len(names))
                return
            for done, name in enumerate(names, len(choices) - len(names) + 1):
                which = f"network {done} of {len(choices)}" if len(choices) > 1 else "the network"
                yield name, fit(choices[name], f"Training {which}", reporter)

    def _frames(self, settings: TmdnSettings, folder: Path) -> Split:
        return Split._make(
            frames_of(part, self.scaling, settings, folder / f"{name}-{settings.context}")
            for name, part in self.utterances._asdict().items()
        )

    def _fit(
        self,
        frames: Mapping[int, Split],
        settings: TmdnSettings,
        title: str = "",
        reporter: Reporter = SILENT,
    ) -> Arrays:
        """Return the best weights, the iteration that gave them, and their loss."""
        training, validation = frames[settings.context]
        random = np.random.default_rng(self.seed)
        with one_blas_thread(), ThreadPoolExecutor(thread_count()) as pool:
            objective = self._objective(settings, training.total, pool)
            best = _warmed_up(objective, training, settings.warm_up, random)
            least, kept = objective.loss(validation, best), 0
            path = scaled_conjugate_gradients(partial(objective.gradient, training), best)
            for done, weights in enumerate(islice(path, settings.iterations), 1):
                if (loss := objective.loss(validation, weights)) < least:
                    least, kept, best = loss, done, weights
                if done - kept >= settings.patience:
                    break
                reporter.progress(title, done, settings.iterations)
        reporter.progress(title, 1, 1)
        return best, np.array(kept), np.array(least)

    def _trial(self, settings: TmdnSettings, fit: Arrays) -> Trial:
        weights, iterations, loss = fit
        inverter = Inverter(Network(self._shape(settings)[0], weights), self.scaling, settings)
        return Trial(inverter, int(iterations), float(loss), self._error(inverter))

    def _shape(self, settings: TmdnSettings) -> tuple[Architecture, MixtureDensity]:
        density = MixtureDensity(settings.mixtures, len(WINDOWS) * len(self.scale))
        return Architecture(settings.context * CEPSTRA, settings.hidden, density.size), density

    def _objective(self, settings: TmdnSettings, frames: int, pool: Executor) -> Objective:
        sizes = self.scale if settings.by_size else np.ones_like(self.scale)
        weights = np.outer(window_weights(settings), sizes).ravel().astype(np.float32)
        decay = settings.weight_decay / frames
        return Objective(*self._shape(settings), weights / weights.mean(), decay, pool)

    def _error(self, inverter: Inverter) -> float:
        validation = self.utterances.validation
        errors = (inverter.trajectory(rows["cepstra"]) - rows["weights"] for rows in validation)
        return math.sqrt(sum(((e * self.scale) ** 2).sum() for e in errors) / validation.total)


def _warmed_up(
    objective: Objective, frames: Records, passes: int, random: np.random.Generator
) -> Floats:
    """Draw weights at random, and train them by Adam with a falling rate."""
    adam = Adam(Network.initial(objective.architecture, random).weights)
    for done in range(passes):
        order = np.arange(frames.total, dtype=np.uint32)
        random.shuffle(order)
        for rows in np.array_split(order, -(-frames.total // _ADAM_BATCH)):
            gradient = objective.batch_gradient(frames.take(rows), adam.weights)
            adam.step(gradient, _ADAM_RATE * (1 - done / passes))
    return adam.weights
