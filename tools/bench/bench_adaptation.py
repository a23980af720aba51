"""Estimating and applying transforms. A sentence's first letter stands for its speaker."""

from collections.abc import Callable, Iterator
from pathlib import Path

from agreement import same_labels, same_models, same_transforms
from harness import Bench, Job, Result
from workload import run

SENTENCES = 200
HTS = ("hts",)  # HTK 3.4.1 gets two streams wrong
SHARED = """
APPLYVFLOOR = T
BASECLASS = streams
REGTREE = regression.tree
SPLITTHRESH = "Vector 2 1000 500"
BLOCKSIZE = "IntVec 3 25 25 25 IntVec 3 4 4 4"
"""
FILES = {
    "mllr.cfg": f"{SHARED}ADAPTKIND = TREE\nTRANSKIND = MLLRMEAN\n",
    "cmllr.cfg": f"{SHARED}ADAPTKIND = TREE\nTRANSKIND = CMLLR\n",
    "semi.cfg": f"{SHARED}TRANSKIND = SEMIT\nUSEBIAS = F\nMAXSEMITIEDITER = 20\n",
    "classes/streams": '~b "streams" <MMFIDMASK> * <PARAMETERS> MIXBASE <STREAMINFO> 2 75 12'
    " <NUMCLASSES> 2\n"
    + "".join(f"<CLASS> {s} {{*.state[2-6].stream[{s}].mix[1-8]}}\n" for s in (1, 2)),
    "classes.hed": "LS classes/stats\nRC 32 regression\n",
}
DATA = "-h */%* -I mono.mlf -S adapt.scp -H {models}/mono8.mmf"
ADAPTED = "-J classes c -C cmllr.cfg"


def _herest(title: str, flags: str, agree: Callable[[Path, Path], bool] = same_transforms) -> Job:
    return Job(f"HERest, {title}", f"HERest {flags} -m 1 {DATA} mono.list", 10, 25, agree, HTS)


JOBS = [
    _herest("MLLR with a regression tree", "-C mllr.cfg -u a -J classes -K {out} x"),
    _herest("CMLLR with a regression tree", "-C cmllr.cfg -u a -J classes -K {out} x"),
    _herest("semi-tied covariances", "-C semi.cfg -u stw -J classes -K {out} x -M {out}"),
    _herest("adaptive training", f"-a {ADAPTED} -E classes c -w 3 -M {{out}}", same_models),
    Job(
        "HVite, alignment under CMLLR",
        f"HVite -a -m -k {ADAPTED} {DATA} -i {{out}}/out.mlf phones.dict mono.list",
        10,
        25,
        same_labels,
        HTS,
    ),
]


def results(bench: Bench) -> Iterator[Result | None]:
    work, data = bench.work, DATA.format(models="hts")
    (work / "classes").mkdir(exist_ok=True)
    for name, text in FILES.items():
        (work / name).write_text(text)
    files = (work / "train.scp").read_text().splitlines(keepends=True)
    (work / "adapt.scp").write_text("".join(sorted(files[:: max(len(files) // SENTENCES, 1)])))
    phones = (work / "mono.list").read_text().split()
    (work / "phones.dict").write_text("".join(f"{phone} {phone}\n" for phone in phones))
    run(work, f"HERest -s classes/stats -M classes {data} mono.list")
    run(work, "HHEd -H hts/mono8.mmf -M classes classes.hed mono.list")
    run(work, f"HERest -C cmllr.cfg -u a -J classes -K classes c {data} mono.list")
    for job in JOBS:
        yield bench.measure(job)
