"""Small synthetic model sets with chosen names, and a way to edit them in memory."""

from itertools import product
from pathlib import Path

import numpy as np

from synthetic_models import random_models
from visemic.arrays import Ragged
from visemic.formats.edit_script import read_edit_script
from visemic.formats.files import Outputs
from visemic.formats.statistics import Statistics, format_statistics
from visemic.hmm.editing.parts import PartCopier
from visemic.hmm.model_set import Macro
from visemic.jobs.edit_models import EditSettings, run_script


def triphones(phones, centres):
    return [f"{left}-{centre}+{right}" for left, centre, right in product(phones, centres, phones)]


def named_models(names, seed=0, states=1, **options):
    """Make a model for each name, with random means and variances of its own."""
    rng = np.random.default_rng(seed)
    models = random_models(rng, [("strict", states)], **options)
    rows = PartCopier(models).copies("h", np.zeros(len(names), np.int32)).tolist()
    models.macros["h"] = {name: Macro(row) for name, row in zip(names, rows, strict=True)}
    models.logical = dict(zip(names, rows, strict=True))
    models.means.values[:] = rng.normal(0, 1, len(models.means.values))
    models.variances.values[:] = rng.uniform(0.5, 2, len(models.variances.values))
    return models


def write_statistics(models, seed=0, path="stats"):
    """Give each state random frames, and return them by model name."""
    rng = np.random.default_rng(seed)
    frames = {
        name: rng.uniform(1, 40, len(models.model_states[row])).round(3)
        for name, row in models.logical.items()
    }
    rows = Ragged.from_rows(list(frames.values()), np.float64)
    Path(path).write_text(format_statistics(Statistics([*frames], np.full(len(rows), 5), rows)))
    return frames


def edit(models, script, **settings):
    """Run a script in the current folder."""
    Path("edit.hed").write_text(script)
    with Outputs() as outputs:
        run_script(read_edit_script("edit.hed"), models, outputs, EditSettings(**settings))
    return models


def state_of(models, name, state=2):
    return int(models.model_states[models.logical[name]][state - 2])


def mixture(models, name, state=2, stream=1):
    """Return the weights, means and variances of a diagonal pdf."""
    pdf = models.state_pdfs[state_of(models, name, state), stream - 1]
    gaussians = models.pdf_gaussians[pdf]
    means = [models.means[row].astype(float) for row in models.gaussian_means[gaussians]]
    spreads = [models.variances[row].astype(float) for row in models.gaussian_variances[gaussians]]
    return models.pdf_weights[pdf].astype(float), means, spreads


def macro_of(models, letter, row):
    return next((name for name, macro in models.macros[letter].items() if macro.row == row), None)
