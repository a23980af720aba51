"""Training the networks, each on a thread of its own."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from functools import partial

import numpy as np

from visemic.arrays import Floats
from visemic.errors import VisemicError
from visemic.mdn.adam import Trainer
from visemic.mdn.density import cross_entropy
from visemic.mdn.network import Architecture, Network
from visemic.parallel.blas import one_blas_thread
from visemic.parallel.threads import thread_count
from visemic.report import Reporter
from visemic.talker.deep.batches import Batch, Sampler, Task
from visemic.talker.deep.settings import DeepSettings
from visemic.talker.deep.windows import STRIDE, THINNING, Head, gaussians
from visemic.talker.neural.networks import network_arrays, network_of
from visemic.talker.neural.records import Rows
from visemic.talker.work import Arrays, Finished, Work

_WARM_UP, _COOLING_SHARE = 30, 0.7
_CHECKS = 8
_CLEARLY_BETTER = 0.9
"""A few validation clips are a noisy judge, and the last steps are the gentlest. So an earlier
network is kept only if its error is under this share of a later one's."""
_DELTA_EMPHASIS, _TOTAL_EMPHASIS = 0.5, 4


class Apprentice:
    """One network in training. `spread` is how far each target moves the mouth."""

    def __init__(
        self, task: Task, spread: Floats, settings: DeepSettings, random: np.random.Generator
    ) -> None:
        self.task = task
        self.settings, self.random, self.head = settings, random, Head(len(spread))
        self.sizes = spread[: len(spread) // 2]
        # Large components matter most, but are also the easiest: hence the square root.
        emphasis = np.outer([1, _DELTA_EMPHASIS], np.sqrt(self.sizes)).ravel()
        self.emphasis = (emphasis * _TOTAL_EMPHASIS / emphasis.sum()).astype(np.float32)
        self.done, self.stopped = 0, False

    def train(self) -> Network:
        settings, steps = self.settings, self.settings.steps
        inputs, outputs = self.task.sense.width * STRIDE, self.head.size + self.task.classes
        shape = Architecture(inputs, settings.hidden, outputs, tuple(settings.dilations))
        network = kept = Network.initial(shape, self.random)
        trainer, least = Trainer(network, settings.weight_decay, settings.orthogonal), np.inf
        sampler = Sampler(self.task, settings.stretch)
        while self.done < steps and not self.stopped:
            batch = sampler.batch(self.random)
            loss = partial(self.loss, batch)
            value, gradient = network.gradient(batch.inputs, loss, settings.dropout, self.random)
            if not np.isfinite(value):
                raise VisemicError("the training diverged", remedy="Lower learning_rate.")
            share = min((self.done + 1) / _WARM_UP, 1, (1 - self.done / steps) / _COOLING_SHARE)
            trainer.step(gradient, settings.learning_rate * share)
            self.done += 1
            if self.task.validation and (steps - self.done) % -(-steps // _CHECKS) == 0:
                error = self._error(network)
                if error * _CLEARLY_BETTER <= least:
                    kept, least = Network(shape, network.weights.copy()), min(least, error)
        return kept

    def loss(self, batch: Batch, outputs: Floats) -> tuple[float, Floats]:
        motion, names = outputs[..., : self.head.size], outputs[..., self.head.size :]
        targets = batch.targets.reshape(-1, self.head.features)
        value, gradient = self.head.density.loss(
            motion, targets, batch.shares.ravel(), self.emphasis
        )
        if not self.task.classes:
            return value, gradient
        naming, to_names = cross_entropy(names, batch.phones * self.settings.phone_task)
        return value + naming, np.concatenate([gradient, to_names], axis=2)

    def _error(self, network: Network) -> float:
        return sum(self._squared_error(network, example) for example in self.task.validation)

    def _squared_error(self, network: Network, example: Rows) -> float:
        means, _ = gaussians([network], self.head, self.task.sense.inputs(example["cues"]))
        errors = (means - example["targets"][::THINNING])[:, : len(self.sizes)] * self.sizes
        return float(example["shares"][::THINNING] @ (errors**2).sum(axis=1))


def train_together(
    apprentices: Sequence[Apprentice], inputs: object, work: Work, reporter: Reporter
) -> list[Network]:
    """Networks that an earlier run finished, with the same `inputs`, are not trained again."""
    named = {f"network-{number}": each for number, each in enumerate(apprentices, 1)}

    def make(names: list[str]) -> Finished:
        remaining = {name: named[name] for name in names}
        if work.cluster:
            yield from zip(
                names, work.cluster.map(partial(_trained, remaining), names), strict=True
            )
        else:
            yield from _on_threads(remaining, reporter)

    return [network_of(*arrays) for arrays in work.results(dict.fromkeys(named, inputs), make)]


def _trained(apprentices: Mapping[str, Apprentice], name: str) -> Arrays:
    with one_blas_thread():
        return list(network_arrays(apprentices[name].train()).values())


def _on_threads(named: Mapping[str, Apprentice], reporter: Reporter) -> Finished:
    apprentices = named.values()
    total = sum(apprentice.settings.steps for apprentice in apprentices)
    with ThreadPoolExecutor(thread_count()) as pool:
        try:
            running = {pool.submit(_trained, named, name): name for name in named}
            while running:
                finished, _ = wait(running, 0.2, FIRST_COMPLETED)
                for future in [future for future in running if future in finished]:
                    yield running.pop(future), future.result()
                reporter.progress("Training", sum(a.done for a in apprentices), total)
        finally:
            for apprentice in apprentices:  # after an error or Ctrl-C, the pool must not wait
                apprentice.stopped = True
