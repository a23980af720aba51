from typing import Annotated

from visemic.cli.htk.grammar import Argument, Option
from visemic.cli.htk.training_options import OneModelOptions
from visemic.errors import HtkError
from visemic.formats.config_vectors import number_vector
from visemic.formats.script import DataFile
from visemic.jobs.hcompv import Settings, compute_variances
from visemic.jobs.speaker_statistics import SpeakerFiles, measure_speakers


class HCompV(OneModelOptions):
    """Give every Gaussian of a prototype the global variance of the data, and its mean with -m.

    Example: HCompV -f 0.01 -m -S train.scp -M hmm0 proto
    """

    error_base = 2000

    model: Annotated[str, Argument(metavar="hmmFile")]
    files: Annotated[list[str] | None, Argument(metavar="dataFiles")] = None
    floor_scale: Annotated[
        float | None, Option("-f", metavar="F", help="Write F times the variances to vFloors.")
    ] = None
    update_means: Annotated[bool, Option("-m", help="Set the means too.")] = False
    min_variance: Annotated[
        float | None, Option("-v", metavar="F", help="Raise smaller variances to F.")
    ] = None

    speaker_folder: Annotated[
        str | None,
        Option("-c", metavar="DIR", help="Write each speaker's statistics here; give no hmmFile."),
    ] = None
    mask: Annotated[
        str | None, Option("-k", metavar="MASK", help="Its % signs find a file's speaker.")
    ] = None
    path_mask: Annotated[
        str | None, Option("-p", metavar="MASK", help="Its % signs find a speaker's subfolder.")
    ] = None
    letters: Annotated[
        str | None, Option("-q", metavar="nmv", help="Write the frame count, mean, variance (m).")
    ] = None

    def _measure_speakers(self, folder: str) -> None:
        if not self.mask or set(self.letters or "") - set("nmv"):
            cause = "-c needs a mask, and takes only the letters n, m and v"
            raise HtkError(19, cause, remedy="Try -k '*/%%%_*' -q mv.")
        for_models = {"-f": self.floor_scale, "-l": self.label, "-m": self.update_means}
        self.note_idle("with -c", for_models | {"-v": self.min_variance})
        files = [DataFile.parse(name) for name in [self.model, *(self.files or [])]]
        wanted = SpeakerFiles(folder, self.mask, self.path_mask, self.letters or "m")
        measure_speakers(files, self.feature_loader, wanted)

    def run(self) -> None:
        if self.speaker_folder is not None:
            self._measure_speakers(self.speaker_folder)
            return
        self.note_idle("without -c", {"-k": self.mask, "-p": self.path_mask, "-q": self.letters})
        least = self.min_variance
        scale = self.floor_scale or self.config.number("VFLOORSCALE", 0.0)
        scales = [scale] if scale else number_vector(self.config, "VFLOORSCALESTR")
        settings = Settings(
            self.update_means or self.config.flag("UPDATEMEANS", False),
            self.within(
                "-v", self.config.number("MINVARFLOOR", 0.0) if least is None else least, 0
            ),
            [self.within("-f", scale, 0) for scale in scales],
            self.label,
            self.undefined,
        )
        model, data = self.one_model(self.model), self.training_data(self.files)
        compute_variances(model, data, self.destination(), settings, self.console)
