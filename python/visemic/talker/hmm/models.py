"""A trained talker's models, extended by their trees to whatever triphones are asked for."""

import copy
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from visemic.arrays import Doubles, Offsets, Ragged
from visemic.hmm.editing.unseen import Sources, add_unseen
from visemic.hmm.generation import GenerationOptions, Generator, Hidden, Output, Script
from visemic.hmm.model_set import ModelSet
from visemic.hmm.timing import DurationPdfs, Visits, fitted_durations
from visemic.hmm.trees import Forest
from visemic.signal.dynamics import WINDOWS
from visemic.talker.hmm.layout import TREES
from visemic.talker.hmm.streams import LIPS
from visemic.talker.htk.trained import load_tied_models, read_state_trees


class Triphones:
    def __init__(self, folder: Path, stage: str) -> None:
        self._folder = folder
        self.listed = load_tied_models(folder, stage)
        self.states = len(self.listed.model_states[0])
        self.phones = sorted(name for name in self.listed.logical if not {"-", "+"} & set(name))

    def lips(self, names: Sequence[str], ends: Offsets) -> Doubles:
        """Generate the shape weights, given the frame at which each state of each triphone ends.

        States that are UNTIMED share frames as their transitions suggest.
        """
        models = self.covering(names)
        rows = Ragged.from_rows([[models.logical[name] for name in names]], np.int32)
        visits = Visits(rows, Ragged.from_matrix([range(self.states)] * len(names), np.int32))
        pdfs = DurationPdfs.of_self_loops(visits.self_loops(models))
        script = Script(visits.states(models), fitted_durations(visits, pdfs, ends.ravel()))
        generator = self._listed_generator if models is self.listed else _generator(models)
        return generator.run([script])[0].trajectories[0].astype(float)

    def covering(self, names: Iterable[str]) -> ModelSet:
        """Return a set that has these names: `listed` itself, if it will do."""
        wanted = {name: name for name in [*self.phones, *names]}
        if wanted.keys() <= self.listed.logical.keys():
            return self.listed
        # Adding models only appends rows and replaces the list, so shallow copies will do.
        models = replace(self.listed, macros=dict(self.listed.macros))
        for name, table in vars(self.listed).items():
            if isinstance(table, Ragged):
                setattr(models, name, copy.copy(table))
        add_unseen(models, self._sources, wanted, aliases=True)
        return models

    @cached_property
    def _listed_generator(self) -> Generator:
        return _generator(self.listed)

    @cached_property
    def _sources(self) -> Sources:
        audio, lips = (read_state_trees(self._folder / name, self.states) for name in TREES)
        forest = Forest(audio.questions | lips.questions, audio.trees + lips.trees)
        return Sources(self.listed, forest)


def _generator(models: ModelSet) -> Generator:
    has_mixtures = models.pdf_weights.lengths[models.state_pdfs[:, LIPS]].max() > 1
    options = GenerationOptions(Hidden.MIXTURES if has_mixtures else Hidden.NOTHING)
    return Generator(models, [Output(WINDOWS, range(LIPS, LIPS + 1))], options)
