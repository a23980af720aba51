"""Tools run while their calls to kernels are spoilt. Any exception will do, but no crash.

Most faults show only under tools/sanitize.sh.
"""

import copy
import inspect
import pkgutil
from contextlib import suppress
from importlib import import_module

import numpy as np
import pytest

from visemic import _kernels
from visemic._kernels import mlpg
from visemic.hmm.state_search import StateChain
from visemic.mdn.network import Architecture, Network
from visemic.talker.pretrained import causal, hub, spectrogram
from workshop import COMMANDS

WINDOWS = [[1.0], [-0.5, 0.0, 0.5]]
FLOATS = [np.nan, np.inf, -np.inf, 0, -1, 1e30, 1e-40]


def spoilt_array(array, chance):
    array = array.copy()
    if chance.random() < 0.4 or not array.size:
        shapes = [array[:-1], array[:0], array[..., 1:], np.concatenate([array] * 2), array.ravel()]
        return chance.choice(shapes).copy()
    place = chance.choice([0, -1, chance.randrange(array.size)])
    whole = [-2, -1, 0, 1, array.size, 70_000]
    array.flat[place] = np.array(chance.choice(FLOATS if array.dtype.kind == "f" else whole))
    return array


def spoilt(value, chance):
    """Return a copy with one part changed, however deep."""
    match value:
        case np.ndarray():
            return spoilt_array(value, chance)
        case bool():
            return not value
        case int():
            return chance.choice([-1, 0, 1, value - 1, value + 1, 100])
        case float():
            return float(chance.choice(FLOATS))
        case str() | bytes():
            return value[: chance.randint(0, len(value))]
        case list() | tuple() if value:
            items, place = list(value), chance.randrange(len(value))
            items[place] = spoilt(items[place], chance)
            if isinstance(value, list):
                return chance.choice([items, items, items, value[:-1], value * 2])
            return tuple.__new__(type(value), items)
    if getattr(value, "__dict__", None) and not callable(value):
        value, name = copy.copy(value), chance.choice(list(vars(value)))
        vars(value)[name] = spoilt(vars(value)[name], chance)
    return value


def entry_points():
    for found in pkgutil.iter_modules(_kernels.__path__):
        module = import_module(f"{_kernels.__name__}.{found.name}")
        classes = [c for c in vars(module).values() if inspect.isclass(c)]
        for owner in [module, *(c for c in classes if not issubclass(c, Exception))]:
            for name in vars(owner):
                is_public = name[0] != "_" or name == "__init__"
                if is_public and inspect.isroutine(getattr(owner, name)):
                    yield owner, name


class Spoiler:
    """Spoils the arguments of one call: the one at which `countdown` reaches 0."""

    def __init__(self, monkeypatch, chance):
        self.chance, self.countdown, self.alive = chance, -1, []
        for owner, name in entry_points():
            monkeypatch.setattr(owner, name, self.wrapped(getattr(owner, name), owner))

    def wrapped(self, function, owner):
        def call(*arguments):
            self.countdown -= 1
            if self.countdown == 0:
                own = inspect.isclass(owner)
                arguments = arguments[:own] + spoilt(arguments[own:], self.chance)
                self.alive.append(arguments)  # kernels borrow their arrays
            return function(*arguments)

        return call

    def attack(self, action, times):
        self.countdown = 0
        action()
        calls, refusals = -self.countdown, 0
        for _ in range(times if calls else 0):
            self.countdown, refusals = self.chance.randint(1, calls), refusals + 1
            with suppress(Exception):
                action()
                refusals -= 1
        self.countdown = -1
        return refusals


@pytest.fixture
def spoiler(monkeypatch, chance):
    return Spoiler(monkeypatch, chance)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("command", [c for c in COMMANDS if c.startswith("H")])
def test_tools(tool, spoiler, command, effort):
    spoiler.attack(lambda: tool(command), 8 * effort)
    assert tool(command).status == 0


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("spread", [np.ones((9, 6)), np.tile(np.eye(6), (9, 1, 1))])
def test_the_solver(spoiler, spread, effort, instruction_set):
    arguments = np.ones((9, 6)), spread, WINDOWS, np.zeros((1, 3)), None, False, lambda: 1
    assert spoiler.attack(lambda: mlpg.solve(*arguments), 60 * effort)


def test_the_state_search(spoiler, effort):
    chain = StateChain.in_order(np.arange(18.0).reshape(3, 6), np.ones((3, 6)))
    assert spoiler.attack(lambda: mlpg.search(chain, 9, WINDOWS, None, None, 10**5), 100 * effort)


def test_the_pretrained_networks(spoiler, effort, instruction_set):
    shape = Architecture(causal.INPUTS, 5, 3, (1, -2))
    network = Network.initial(shape, np.random.default_rng(0))
    encoder = hub._encoder(np.zeros(hub._SIZE, np.uint8).data)

    def listen():
        powers = spectrogram.band_powers(np.ones(3000, "f"), 9)
        causal.causal_outputs(network, powers)
        encoder.features(powers)

    assert spoiler.attack(listen, 30 * effort)
