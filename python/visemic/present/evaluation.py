"""`visemic.evaluate`: talkers scored side by side."""

from collections.abc import Sequence
from os import PathLike

from visemic.errors import StrPath
from visemic.parallel.blas import one_blas_thread
from visemic.present.pages import check_report
from visemic.report import SILENT, Reporter
from visemic.talker.evaluation.comparison import Conditions, Evaluation, compare
from visemic.talker.evaluation.measures import CLOSED_PX
from visemic.talker.talker import Talker


def evaluate(
    talkers: StrPath | Talker | Sequence[StrPath | Talker],
    corpus: StrPath,
    output: StrPath | None = None,
    *,
    list_file: StrPath | None = None,
    inputs: str | Sequence[str] = (),
    fill_unseen: bool = False,
    closed: float = CLOSED_PX,
    other_faces: bool = False,
    reporter: Reporter = SILENT,
) -> Evaluation:
    """Score talkers on the clips of `list_file`, and write the report into `output` if it is given.

    `inputs` holds any of "audio", "phones" and "both"; a talker is scored with each that it takes.
    `fill_unseen` generates only the unseen trisemes of each recorded sentence. Lips less than
    `closed` apart count as closed. `other_faces` scores against people other than the filmed one,
    by the opening and width alone. The talker "built-in" is the one that comes with visemic.

    The result's `scores[talker][measure]` and `differences[first, second][measure]` are each a
    value with the two ends of its confidence interval.

    >>> found = visemic.evaluate("anna", "corpus", list_file="corpus/lists/test.txt")
    >>> value, low, high = found.scores["anna"]["rmse_px"]
    >>> value < found.scores["still mouth"]["rmse_px"].value
    True
    """
    if output is not None:
        check_report(output, "evaluation")
    several = [talkers] if isinstance(talkers, str | PathLike | Talker) else talkers
    chosen = [inputs] if isinstance(inputs, str) else inputs
    conditions = Conditions(corpus, list_file, chosen, fill_unseen, closed, other_faces)
    with one_blas_thread():  # else its idle threads spin, and double the processor time
        evaluation = compare(several, conditions, reporter)
    if output is not None:
        from visemic.present.evaluation_report import write_evaluation  # matplotlib loads slowly

        write_evaluation(evaluation, conditions, output)
    return evaluation
