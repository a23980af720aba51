"""What the commands of one edit script share."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles
from visemic.errors import HtkError, in_file, listing, with_near_matches
from visemic.formats.config import Config
from visemic.formats.config_vectors import number_vector
from visemic.formats.edit_script import EditScript
from visemic.formats.files import Content, Outputs
from visemic.formats.model_list import read_model_list
from visemic.formats.statistics import read_statistics
from visemic.hmm.editing.items import ItemList, Items, ListIndex, select
from visemic.hmm.editing.tree_clustering import TreeRules
from visemic.hmm.model_set import ModelSet
from visemic.hmm.names import base_phone
from visemic.hmm.trees import Forest
from visemic.jobs.models import prefers_htk
from visemic.report import Reporter

_HTS_VARIABLES = ("APPLYMDL", "IGNORESTRW", "MDLFACTOR", "MINLEAFOCC", "SINGLETREE", "USEPATTERN")


class EditSettings(NamedTuple):
    trees: TreeRules = TreeRules()
    use_patterns: bool = False
    """-p: a tree serves the names that its item list matches, rather than one centre phone."""
    single_tree: bool = False
    """-s: every tree serves every centre phone."""
    follows_hts: bool = False
    """Follow HTS from the start, even if neither the models nor the script need it."""
    drop_aliases: bool = False
    """-z: list each physical model under its own name only."""
    natural_order: bool = False
    """NATURALWRITEORDER: CM writes in this machine's byte order."""
    old_engine: bool = False
    """OLDENGINE: CM writes for hts_engine 1.05."""
    folder: str | None = None
    """-M: where RC and DR write."""
    least_class_frames: Sequence[float] = ()
    """SHRINKOCCTHRESH: for each stream, the fewest frames of a node that DR splits."""
    full_covariance: bool = False
    """SAVEFULLC: whether AX may make covariances full."""

    @staticmethod
    def from_config(config: Config) -> EditSettings:
        config.refuse("MINMIXOCC", "a least occupancy for each component")
        rules = TreeRules(
            least_occupancy=config.number("MINLEAFOCC", 0.0),
            merge=config.flag("TREEMERGE", True),
            mdl_factor=config.number("MDLFACTOR", 1.0) if config.flag("APPLYMDL", False) else None,
            use_stream_weights=not config.flag("IGNORESTRW", False),
            apply_floors=config.flag("APPLYVFLOOR", True),
            least_variance=config.within("MINVAR", 0.0, 0, math.inf) or None,
            pool_leaves=config.flag("USELEAFSTATS", True),
        )
        return EditSettings(
            rules,
            use_patterns=config.flag("USEPATTERN", False),
            single_tree=config.flag("SINGLETREE", False),
            follows_hts=any(name in config for name in _HTS_VARIABLES) and not prefers_htk(config),
            natural_order=config.flag("NATURALWRITEORDER", False),
            old_engine=config.flag("OLDENGINE", False),
            least_class_frames=number_vector(config, "SHRINKOCCTHRESH"),
            full_covariance=config.flag("SAVEFULLC", False),
        )


class Session:
    def __init__(
        self,
        script: EditScript,
        models: ModelSet,
        settings: EditSettings,
        outputs: Outputs,
        reporter: Reporter,
    ) -> None:
        self.models = models
        self.settings = settings
        self.tree_rules = settings.trees
        self.mix_means_every_stream = False
        """Whether `.mix` without `.stream[]` selects all the streams, rather than the first."""
        self.only_saving_remains = False
        """Whether nothing after this command needs the states, except to save them."""
        self.reporter = reporter
        self.writes_list = any(edit.command == "CO" for edit in script.edits)
        self._script = script.path
        self._line: int | None = None
        self.forest = Forest({}, [])
        self.least_occupancy = 0.0
        """RO's."""
        self.join: tuple[int, float] | None = None
        """JO's size and weight floor."""
        self._outputs = outputs
        self._occupancies: Doubles | None = None
        self._summed: Doubles = np.zeros(0)
        self._indexed: tuple[dict[str, int], ListIndex] | None = None
        if settings.follows_hts or script.needs_hts or models.hts_dialect:
            self.follow_hts()

    def follow_hts(self) -> None:
        """Make HTS's choices from here on, for a job that HTK's own HHEd could not run."""
        self.tree_rules = self.tree_rules.like_hts()
        self.mix_means_every_stream = True
        self.models.hts_dialect = True

    @property
    def index(self) -> ListIndex:
        """Edits that change the model list put a new dictionary in its place."""
        if self._indexed is None or self._indexed[0] is not self.models.logical:
            self._indexed = (self.models.logical, ListIndex(self.models))
        return self._indexed[1]

    @contextmanager
    def running(self, line: int | None) -> Iterator[None]:
        """Give warnings and errors the line of a command."""
        self._line = line
        with in_file(self._script, line):
            yield

    def warn(self, number: int, text: str) -> None:
        self.reporter.warn(number, f"{self._script}, line {self._line}: {text}")

    def items(self, item_list: ItemList) -> Items | None:
        """Return None, after a warning, if there are none."""
        if self.mix_means_every_stream:
            every = ((1, self.models.streams),)
            item_list = [wanted._replace(streams=wanted.streams or every) for wanted in item_list]
        items = select(self.models, self.index, item_list)
        if len(items.places):
            return items
        self.warn(2631, "the item list matches nothing")
        return None

    def write(self, path: str, content: Content) -> None:
        self._outputs.write(os.path.normpath(path), content)

    def readable(self, path: str) -> str:
        """Return where a file can be read, even one that this script is still to publish."""
        return self._outputs.draft(os.path.normpath(path)) or path

    def read_list(self, path: str) -> dict[str, str]:
        if not (listed := read_model_list(self.readable(path), self.reporter)):
            raise HtkError(7060, "the list has no models", file=path, remedy="Check the path.")
        self._note_remarks(listed, path)
        return listed

    def _note_remarks(self, listed: dict[str, str], path: str) -> None:
        """Notice a second column of remarks, which would tie different phones to one model."""
        firsts: dict[str, str] = {}
        for name, model in listed.items():
            if name is model or model in listed or model in self.models.logical:
                continue
            if base_phone(first := firsts.setdefault(model, name)) != base_phone(name):
                self.reporter.notice(
                    f"{path}: {first} and {name} are different phones, but will share one model, "
                    f"'{model}'. If the second column does not name models, remove it."
                )
                return

    @property
    def occupancies(self) -> Doubles:
        """The frames of each state; 0 for one that is newer than the statistics."""
        if self._occupancies is None:
            remedy = "Put LS FILE or RO N FILE before it, with the file from HERest -s."
            raise HtkError(2655, "this command needs statistics", remedy=remedy)
        if missing := len(self.models.state_weights) - len(self._occupancies):
            self._occupancies = np.pad(self._occupancies, (0, missing))
        return self._occupancies

    @property
    def class_occupancies(self) -> Doubles:
        """Those for regression trees. HTS adds up the lines of the models that share a state."""
        own = self.occupancies
        return (
            np.pad(self._summed, (0, len(own) - len(self._summed)))
            if self.models.hts_dialect
            else own
        )

    def load_statistics(self, path: str) -> None:
        models, (names, _, counts) = self.models, read_statistics(self.readable(path))
        known = {name: macro.row for name, macro in models.macros["h"].items()} | models.logical
        remedy = "Use the statistics that HERest wrote for these models."
        if unknown := [name for name in names if name not in known]:
            cause = f"these models are not loaded: {listing(with_near_matches(unknown, [*known]))}"
            raise HtkError(7251, cause, file=path, remedy=remedy)
        states = models.model_states.take([known[name] for name in names])
        if wrong := np.flatnonzero(states.lengths != counts.lengths).tolist():
            cause = f"these have another number of states: {listing([names[k] for k in wrong])}"
            raise HtkError(7250, cause, file=path, remedy=remedy)
        self._occupancies = np.zeros(len(models.state_weights))
        self._occupancies[states.values] = counts.values
        self._summed = np.bincount(states.values, counts.values).astype(float)
