"""What HMGenS reads from its configuration: outputs, EM and global variance."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from visemic.arrays import Doubles
from visemic.errors import HtkError, UnsupportedError, listing
from visemic.formats.config import Config
from visemic.formats.config_vectors import integer_vector, string_vector, string_vectors
from visemic.formats.files import renamed
from visemic.formats.windows import read_window
from visemic.hmm.generation import GenerationOptions, Output, VarianceSearch
from visemic.hmm.model_set import NONE, ModelSet
from visemic.jobs.models import ModelFiles, load_models
from visemic.report import Reporter

T = TypeVar("T")

SETUP_ERROR = 9999
MAX_ITERATIONS = 100_000

_REFUSED = {
    "RNDFLAGS": "random generation",
    "USEDAEM": "annealed EM",
    "LOGGV": "logarithmic global variance",
}


def _one_each(config: Config, name: str, given: list[T] | None, default: list[T]) -> list[T]:
    if given is not None and len(given) != len(default):
        cause = f"{name} lists {len(given)} values for {len(default)} outputs"
        raise config[name].error(cause, "Give one for each entry of PDFSTRSIZE.", SETUP_ERROR)
    return default if given is None else given


def read_outputs(config: Config, models: ModelSet) -> dict[str, Output]:
    """Return each output under the extension of its files."""
    sizes = integer_vector(config, "PDFSTRSIZE") or [1] * models.streams
    if sum(sizes) != models.streams or 0 in sizes:
        cause = f"PDFSTRSIZE must share out the models' {models.streams} streams"
        raise config["PDFSTRSIZE"].error(cause, "Give each output at least one.", SETUP_ERROR)
    if not (names := string_vectors(config, "WINFN")):
        remedy = 'Set WINFN in a -C file, like "StrVec 2 static.win delta.win".'
        raise HtkError(SETUP_ERROR, "no windows are given", remedy=remedy)
    _one_each(config, "WINFN", names, [list[str]()] * len(sizes))
    folder, extension = config.text("WINDIR", None), config.text("WINEXT", None)
    outputs = [
        Output([read_window(renamed(name, folder, extension)) for name in own], range(*streams))
        for own, streams in zip(names, pairwise(accumulate(sizes, initial=0)), strict=True)
    ]
    _check_widths(config, models, outputs)
    return dict(zip(_extensions(config, len(outputs)), outputs, strict=True))


def _check_widths(config: Config, models: ModelSet, outputs: list[Output]) -> None:
    given = integer_vector(config, "PDFSTRORDER")
    orders = _one_each(config, "PDFSTRORDER", given, [0] * len(outputs))
    for number, (output, order) in enumerate(zip(outputs, orders, strict=True), 1):
        width, count = int(models.stream_widths[output.streams].sum()), len(output.windows)
        if count == 0 or width % count:
            cause = f"output {number} has {width} values, which {count} windows cannot share"
            raise config["WINFN"].error(cause, "List the windows used in training.", SETUP_ERROR)
        if given and order * count != width:
            cause = f"output {number} has {width} values, not {count} windows x order {order}"
            remedy = f"With these windows its order is {width // count}."
            raise config["PDFSTRORDER"].error(cause, remedy, SETUP_ERROR)


def _extensions(config: Config, count: int) -> list[str]:
    extensions = _one_each(config, "PDFSTREXT", string_vector(config, "PDFSTREXT"), ["gen"] * count)
    written = [*extensions, *(f"{extension}_pdf" for extension in extensions), "dur"]
    if len(set(written)) < len(written) or any("/" in extension for extension in extensions):
        cause = f"each output needs a file extension of its own, not {listing(extensions)}"
        raise HtkError(SETUP_ERROR, cause, remedy='Set PDFSTREXT, like "StrVec 2 lip jaw".')
    return extensions


def configured(options: GenerationOptions, config: Config) -> GenerationOptions:
    """Add what the configuration variables say."""
    for name, feature in _REFUSED.items():
        config.refuse(name, feature)
    undefined = config.number("IGNOREVALUE", options.trellis.undefined)
    return options._replace(
        iterations=config.within("MAXEMITER", options.iterations, 0, MAX_ITERATIONS),
        least_change=config.number("EMEPSILON", options.least_change),
        trellis=options.trellis._replace(undefined=undefined),
        variance_search=_variance_search(config, options.variance_search),
    )


def _variance_search(config: Config, usual: VarianceSearch) -> VarianceSearch:
    method = config.text("OPTKIND", "NEWTON" if usual.newton else "STEEPEST").upper()
    if method not in ("NEWTON", "STEEPEST") and config.flag("USEGV", False):
        cause = f"OPTKIND = {method} is not supported"
        raise UnsupportedError(1, cause, remedy="Use NEWTON or STEEPEST.")
    return VarianceSearch(
        iterations=config.within("MAXGVITER", usual.iterations, 0, MAX_ITERATIONS),
        newton=method == "NEWTON",
        hmm_weight=config.number("HMMWEIGHT", usual.hmm_weight),
        gv_weight=config.number("GVWEIGHT", usual.gv_weight),
        start_weight=config.number("GVINITWEIGHT", usual.start_weight),
        first_step=config.number("STEPINIT", usual.first_step),
        step_increase=config.number("STEPINC", usual.step_increase),
        step_decrease=config.number("STEPDEC", usual.step_decrease),
        least_change=config.number("GVEPSILON", usual.least_change),
        least_direction=config.number("MINEUCNORM", usual.least_direction),
    )


class VarianceModels(NamedTuple):
    """Models whose one state has a stream for each output: a Gaussian over its variance."""

    models: ModelSet
    model_list: str
    by_context: bool
    """Whether an utterance uses the model named like its first phone, and not `gv`."""
    in_use: list[int]
    """For each output, 0 to leave it alone."""
    silent: frozenset[str]
    """The base phones whose frames do not count."""

    @staticmethod
    def load(config: Config, dimensions: list[int], reporter: Reporter) -> VarianceModels | None:
        if not config.flag("USEGV", False):
            return None
        if not (model_list := config.text("GVHMMLIST", None)):
            remedy = "Set GVHMMLIST and GVMODELMMF too."
            raise config["USEGV"].error("USEGV needs a list of models", remedy, 9928)
        mmfs = list(filter(None, [config.text("GVMODELMMF", None)]))
        folder, extension = config.text("GVMODELDIR", None), config.text("GVMODELEXT", None)
        models = load_models(ModelFiles(model_list, mmfs, folder, extension), reporter)
        if models.stream_widths.tolist() != dimensions:
            cause = (
                f"the global variance models have streams of {models.stream_widths.tolist()} "
                f"values, but the outputs have {dimensions}"
            )
            raise HtkError(9928, cause, file=model_list, remedy="Use matching models.")
        switches = integer_vector(config, "USEGVPST")
        return VarianceModels(
            models,
            model_list,
            config.flag("CDGV", False),
            _one_each(config, "USEGVPST", switches, [1] * len(dimensions)),
            frozenset(string_vector(config, "GVOFFMODEL") or ()),
        )

    def moments(self, model: int) -> Sequence[Doubles | None]:
        pdfs = self.models.state_pdfs[self.models.model_states[model][0]]
        return [self._moments(p) if on else None for p, on in zip(pdfs, self.in_use, strict=True)]

    def _moments(self, pdf: int) -> Doubles:
        models = self.models
        gaussian, *others = models.pdf_gaussians[pdf]
        means = models.means[models.gaussian_means[gaussian]]
        if others or models.gaussian_variances[gaussian] == NONE or (means < 0).any():
            cause = "a global variance model must be one diagonal Gaussian with no negative mean"
            raise HtkError(9928, cause, file=self.model_list, remedy="Train it with HCompV.")
        return np.array([means, models.variances[models.gaussian_variances[gaussian]]], float)
