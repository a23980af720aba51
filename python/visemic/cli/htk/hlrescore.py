from functools import partial
from typing import Annotated, ClassVar

import numpy as np

from visemic.cli.htk.grammar import Argument, Option
from visemic.cli.htk.hypothesis_options import HypothesisOptions
from visemic.errors import HtkError, UnsupportedError
from visemic.formats.dictionary import read_dictionary
from visemic.formats.files import refuse_overwriting, renamed
from visemic.formats.slf_writer import format_lattice
from visemic.hmm.lattice import Lattice
from visemic.jobs.labels import writing_labels
from visemic.jobs.rescore import Pruning, Rescorer, SentenceEnds, Settings
from visemic.labels.table import LabelTable
from visemic.parallel.forking import forked_map
from visemic.parallel.threads import thread_count


class HLRescore(HypothesisOptions):
    """Prune lattices, rescore them with an n-gram, and find their best paths.

    Example: HLRescore -f -s 5 -p -10 -i best.mlf dict bin.lat
    """

    error_base = 4000
    refused: ClassVar[dict[str, str]] = {
        "-m": "merging a lattice's nodes",
        "-wn": "word-pair grammars",
        **dict.fromkeys(["-I", "-G"], "making lattices from labels"),
    }

    dictionary: Annotated[str, Argument(metavar="DICTIONARY")]
    files: Annotated[list[str], Argument(metavar="LATTICES")]

    acoustic_scale: Annotated[
        float, Option("-a", metavar="F", help="Scale of the acoustic scores (1).")
    ] = 1.0
    statistics: Annotated[bool, Option("-c", help="Print each lattice's size.")] = False
    from_dictionary: Annotated[
        bool, Option("-d", help="Take pronunciations' probabilities from the dictionary.")
    ] = False
    find_best: Annotated[bool, Option("-f", help="Write the labels of the best path.")] = False
    ngram: Annotated[
        str | None, Option("-n", metavar="FILE", help="Rescore with this ARPA n-gram.")
    ] = None
    first_beam: Annotated[
        list[float] | None,
        Option("-t", metavar="F [N]", help="Prune first to this beam, and N arcs a second."),
    ] = None
    last_beam: Annotated[
        list[float] | None, Option("-u", metavar="F [N]", help="Likewise, after rescoring.")
    ] = None
    write: Annotated[bool, Option("-w", help="Write the lattices.")] = False
    input_folder: Annotated[
        str | None, Option("-L", metavar="DIR", help="Folder of the input lattices.")
    ] = None
    extension: Annotated[
        str, Option("-X", metavar="EXT", help="Extension of the lattices (lat).")
    ] = "lat"

    def run(self) -> None:
        self._check_outputs()
        fields = self.lattice_letters("tvaldmnr") if self.write else ""
        self.console.trace(f"Reading dictionary from {self.dictionary}")
        rescorer = Rescorer(read_dictionary(self.dictionary), self._settings(), self.console)
        target = self.label_target._replace(mlf=self.output_mlf if self.find_best else None)
        work = partial(self._results, rescorer, fields)
        with (
            forked_map(work, self.files, thread_count()) as results,
            writing_labels(target, self.config) as writer,
        ):
            for done, name in enumerate(self.files, 1):
                self.console.trace(f"File: {name}")
                labels, statistics, text = next(results)
                if labels is not None:
                    writer.add_table([name], labels)
                if statistics:
                    print(statistics)
                if text:
                    output = renamed(name, self.output_folder, self.extension)
                    if self.output_folder is None:
                        refuse_overwriting([self._path(name)], [output])
                    writer.write_for(name, output, text)
                self.console.progress("Rescoring", done, len(self.files))

    def _path(self, name: str) -> str:
        return renamed(name, self.input_folder, self.extension)

    def _results(
        self, rescorer: Rescorer, fields: str, name: str
    ) -> tuple[LabelTable | None, str, bytes]:
        """Return what -f, -c and -w ask for."""
        lattice, heading = rescorer.read(self._path(name))
        best = rescorer.best_labels(lattice, self.letters) if self.find_best else None
        return (
            None if best is None else LabelTable.of([[best]]),
            _statistics(lattice) if self.statistics else "",
            b"".join(format_lattice(lattice, heading, fields)) if self.write else b"",
        )

    def _check_outputs(self) -> None:
        self.config.refuse("LATFILEMASK", "finding lattices by a mask")
        if not (self.find_best or self.write or self.statistics):
            raise HtkError(19, "there is nothing to do", remedy="Give -f, -w or -c.")
        if set(self.label_letters) & set("NC"):
            cause = "-o N and -o C are not supported, since a lattice has no frames"
            raise UnsupportedError(1, cause, remedy="Leave the letter out.")
        if not self.find_best:
            self.note_idle("without -f", {"-i": self.output_mlf, "-o": self.letters})
        if not self.write:
            self.note_idle("without -w", {"-q": self.fields})

    def _settings(self) -> Settings:
        names = "STARTWORD", "ENDWORD", "STARTLMWORD", "ENDLMWORD"
        return Settings(
            self.scales,
            self.acoustic_scale,
            self.from_dictionary,
            self._pruning("-t", self.first_beam),
            self.ngram,
            self._pruning("-u", self.last_beam),
            SentenceEnds(*map(self.config.text, names, SentenceEnds())),
            self.config.flag("FIXBADLATS", False),
        )

    def _pruning(self, flag: str, values: list[float] | None) -> Pruning | None:
        if values and len(values) > 2:
            raise HtkError(19, f"{flag} is given twice", remedy="Give it once.")
        return Pruning(*(self.within(flag, value, 0) for value in values)) if values else None


def _statistics(lattice: Lattice) -> str:
    seconds, arcs = lattice.times[-1], len(lattice.sources)
    rows = {
        "length[s]": f"{seconds:.2f}",
        "ArcsPerSec": f"{arcs / seconds if seconds else 0:.2f}",
        "nodes": len(lattice.words),
        "arcs:": arcs,
        "max_inDegree": np.bincount(lattice.targets).max(initial=0),
        "max_outDegree": np.bincount(lattice.sources).max(initial=0),
        "nWords": len(np.unique(lattice.words)),
        "nPaths": f"{lattice.path_count():e}.0",
    }
    return "\n".join(f"{name:14} {value}" for name, value in rows.items())
