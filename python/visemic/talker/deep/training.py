"""Training the networks, each on a thread of its own."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from functools import partial

import numpy as np

from visemic.arrays import Floats
from visemic.errors import VisemicError
from visemic.mdn.adam import Trainer, scheduled
from visemic.mdn.density import cross_entropy
from visemic.mdn.network import Architecture, Network
from visemic.parallel.blas import one_blas_thread
from visemic.parallel.threads import thread_count
from visemic.report import Reporter
from visemic.talker.deep.batches import Batch, Sampler, TrainingSet
from visemic.talker.deep.settings import DeepSettings
from visemic.talker.deep.windows import STRIDE, SUBSAMPLING, OutputLayout, gaussians
from visemic.talker.neural.networks import network_arrays, network_of
from visemic.talker.neural.records import Rows
from visemic.talker.work import Arrays, Finished, Work

_CHECKS = 8
_CLEARLY_BETTER = 0.9
"""A few validation clips are a noisy judge, and the last steps are the gentlest. So an earlier
network is kept only if its error is under this share of a later one's."""
_DELTA_LOSS_WEIGHT, _TOTAL_LOSS_WEIGHT = 0.5, 4


class NetworkTrainer:
    """One network in training. `deviations` is how far each target moves the mouth."""

    def __init__(
        self,
        data: TrainingSet,
        deviations: Floats,
        settings: DeepSettings,
        random: np.random.Generator,
    ) -> None:
        self.data = data
        self.settings, self.random, self.layout = settings, random, OutputLayout(len(deviations))
        self.sizes = deviations[: len(deviations) // 2]
        # Large components matter most, but are also the easiest: hence the square root.
        loss_weights = np.outer([1, _DELTA_LOSS_WEIGHT], np.sqrt(self.sizes)).ravel()
        self.loss_weights = (loss_weights * _TOTAL_LOSS_WEIGHT / loss_weights.sum()).astype(
            np.float32
        )
        self.done, self.stopped = 0, False

    def train(self) -> Network:
        settings, steps = self.settings, self.settings.steps
        inputs, outputs = self.data.encoder.width * STRIDE, self.layout.size + self.data.classes
        shape = Architecture(inputs, settings.hidden, outputs, tuple(settings.dilations))
        network = kept = Network.initial(shape, self.random)
        trainer, least = Trainer(network, settings.weight_decay, settings.orthogonal), np.inf
        sampler = Sampler(self.data, settings.stretch)
        while self.done < steps and not self.stopped:
            batch = sampler.batch(self.random)
            loss = partial(self.loss, batch)
            value, gradient = network.gradient(batch.inputs, loss, settings.dropout, self.random)
            if not np.isfinite(value):
                raise VisemicError("the training diverged", remedy="Lower learning_rate.")
            trainer.step(gradient, settings.learning_rate * scheduled(self.done, steps))
            self.done += 1
            if self.data.validation and (steps - self.done) % -(-steps // _CHECKS) == 0:
                error = self._error(network)
                if error * _CLEARLY_BETTER <= least:
                    kept, least = Network(shape, network.weights.copy()), min(least, error)
        return kept

    def loss(self, batch: Batch, outputs: Floats) -> tuple[float, Floats]:
        motion, names = outputs[..., : self.layout.size], outputs[..., self.layout.size :]
        targets = batch.targets.reshape(-1, self.layout.features)
        value, gradient = self.layout.density.loss(
            motion, targets, batch.shares.ravel(), self.loss_weights
        )
        if not self.data.classes:
            return value, gradient
        naming, to_names = cross_entropy(names, batch.phones * self.settings.phone_task)
        return value + naming, np.concatenate([gradient, to_names], axis=2)

    def _error(self, network: Network) -> float:
        return sum(self._squared_error(network, example) for example in self.data.validation)

    def _squared_error(self, network: Network, example: Rows) -> float:
        means, _ = gaussians([network], self.layout, self.data.encoder.inputs(example["inputs"]))
        errors = (means - example["targets"][::SUBSAMPLING])[:, : len(self.sizes)] * self.sizes
        return float(example["shares"][::SUBSAMPLING] @ (errors**2).sum(axis=1))


def train_together(
    trainers: Sequence[NetworkTrainer], inputs: object, work: Work, reporter: Reporter
) -> list[Network]:
    """Train the networks, except those that an earlier run finished with the same `inputs`."""
    named = {f"network-{number}": each for number, each in enumerate(trainers, 1)}

    def make(names: list[str]) -> Finished:
        remaining = {name: named[name] for name in names}
        if work.cluster:
            yield from zip(
                names, work.cluster.map(partial(_trained, remaining), names), strict=True
            )
        else:
            yield from _on_threads(remaining, reporter)

    return [network_of(*arrays) for arrays in work.results(dict.fromkeys(named, inputs), make)]


def _trained(trainers: Mapping[str, NetworkTrainer], name: str) -> Arrays:
    with one_blas_thread():
        return list(network_arrays(trainers[name].train()).values())


def _on_threads(named: Mapping[str, NetworkTrainer], reporter: Reporter) -> Finished:
    trainers = named.values()
    total = sum(trainer.settings.steps for trainer in trainers)
    with ThreadPoolExecutor(thread_count()) as pool:
        try:
            running = {pool.submit(_trained, named, name): name for name in named}
            while running:
                finished, _ = wait(running, 0.2, FIRST_COMPLETED)
                for future in [future for future in running if future in finished]:
                    yield running.pop(future), future.result()
                reporter.progress("Training", sum(a.done for a in trainers), total)
        finally:
            for trainer in trainers:  # after an error or Ctrl-C, the pool must not wait
                trainer.stopped = True
