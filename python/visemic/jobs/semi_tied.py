"""HERest -u s: a pass that estimates a semi-tied or HLDA transform with the means and variances."""

from __future__ import annotations

from typing import NamedTuple

from visemic.errors import UnsupportedError
from visemic.formats.files import Outputs
from visemic.formats.transform_writer import format_input_transform, format_transform
from visemic.hmm.accumulators import Accumulators
from visemic.hmm.adaptation.applying import adapted, for_saving, require_diagonal
from visemic.hmm.adaptation.semi_tied import SemiTiedOptions, estimate_semi_tied, projected
from visemic.hmm.model_set import ModelSet
from visemic.jobs.adapt import NewTransforms
from visemic.jobs.herest import Pass, Settings
from visemic.jobs.models import ModelFiles
from visemic.report import SILENT, Reporter


class SemiTying(NamedTuple):
    new: NewTransforms
    options: SemiTiedOptions = SemiTiedOptions()
    name: str = "SEMITIED"
    """SEMITIEDMACRO"""
    as_input: bool = False
    """SEMITIED2INPUTXFORM"""


class SemiTiedPass(Pass):
    def __init__(
        self, files: ModelFiles, settings: Settings, wanted: SemiTying, reporter: Reporter = SILENT
    ) -> None:
        super().__init__(files, settings, reporter)
        if self.models.parent_transform or files.transforms.parent:
            cause = "a semi-tied transform on top of a parent transform is not supported"
            raise UnsupportedError(1, cause, remedy="Start from models that have none.")
        require_diagonal(self.models, "estimating a semi-tied transform")
        self._wanted, self._tying = wanted, wanted.new.tied(self.speakers[0])

    def new_sums(self) -> list[Accumulators]:
        own = Accumulators(self.models, self._tying.gaussian_blocks())
        return [own, *map(Accumulators, self.sets[1:])]

    def _updated(self, outputs: Outputs) -> ModelSet:
        new, options, stem, as_input = self._wanted
        path = new.path(new.naming.extended(stem))
        # HTK leaves the extension out of the name, by which the models then cannot find the file.
        name = stem if new.full_covariance or as_input else new.naming.extended(stem)
        update, sums = self._settings.update, self.sums[0]
        self._update(
            self.models, sums, update._replace(parts=update.parts.translate(_NOT_GAUSSIANS))
        )
        transform, models = estimate_semi_tied(self.models, sums, self._tying, options, name)
        style = new.style.for_models(models)
        if as_input:
            models = projected(models, transform)
            assert models.input_transform
            outputs.write(path, format_input_transform(models.input_transform, style))
            return models
        outputs.write(path, format_transform(transform, style))
        if new.full_covariance:
            return for_saving(adapted(models, transform, self.speakers[0].classify), full=True)
        return models


_NOT_GAUSSIANS = str.maketrans("", "", "mv")
