"""A small synthetic input of every kind, and a command line for every tool that uses them."""

import os
import re
import resource
import shutil
import signal
import sys
import tarfile
import traceback
from contextlib import chdir
from pathlib import Path

import numpy as np
import soundfile

from synthetic_characters import model, vrm, write_model, write_mouths
from synthetic_media import beep, write_media
from synthetic_models import random_models, sample
from visemic.cli.main import run
from visemic.formats.files import write_file
from visemic.formats.mmf_writer import format_mmf
from visemic.formats.parameters import Storage, encode_parameters
from visemic.mouth.contours import LipLayout
from visemic.present.exports import FORMATS
from visemic.signal.features import Features
from visemic.signal.kinds import Kind
from visemic.talker.demo.synthetic import make_corpus
from visemic.talker.shapes.coding import Coding

PERIOD = 100000
ORDERS = ["abc", "bca", "cab", "acb"]
TEXTS = {
    "list": "a\nb\nc\n",
    "triphones": "b-a+c\nc-a+b\na-b+c\nb-c+a\n",
    "words": "ONE\nTWO\nTHREE\n",
    "edged": "ONE\nTWO\nTHREE\n!ENTER\n!EXIT\n",
    "dict": "ONE 0.5 a\nONE 0.5 a b\nTHREE [3] c\nTWO b\n",
    "train.scp": "0.fea\n1.fea\n2.fea\n3.fea\n",
    "grammar": "$word = ONE | TWO | THREE;\n( [ONE] < $word > { TWO } )\n",
    "proto": "~o <VecSize> 4 <USER>\n<BeginHMM> <NumStates> 4\n"
    + "".join(f"<State> {n} <Mean> 4 0 0 0 0\n<Variance> 4 1.5 1 1 1\n" for n in (2, 3))
    + "<TransP> 4\n0 1 0 0\n0 0.5 0.5 0\n0 0 0.5 0.5\n0 0 0 0\n<EndHMM>\n",
    "mfcc.cfg": "SOURCEFORMAT = WAV\nTARGETKIND = MFCC_0_D_A\nTARGETRATE = 100000\n"
    "WINDOWSIZE = 250000.0\nPREEMCOEF = 0.9\nNUMCHANS = 20\nNUMCEPS = 12\nSAVECOMPRESSED = T\n",
    "plp.cfg": "SOURCEFORMAT = WAV\nTARGETKIND = PLP_E_Z\nTARGETRATE = 100000\nLPCORDER = 8\n",
    "mcep.cfg": "SOURCEFORMAT = WAV\nTARGETKIND = USER\nTARGETRATE = 50000\nMCEPORDER = 8\n",
    "gen.cfg": 'WINFN = "StrVec 2 static.win delta.win"\nPDFSTREXT = "StrVec 1 lip"\n'
    "MAXEMITER = 2\n",
    "static.win": "1 1.0\n",
    "delta.win": "3 -0.5 0.0 0.5\n",
    "edit.led": "EX\nIS c c\nME b a a\nTC\n",
    "edit.ded": "AS c\nRP x a\nTC\n",
    "mix.hed": "MU 3 {*.state[2-3].mix}\nAT 2 4 0.2 {a.transP}\nTI v {(a,b).state[2].mix[1].cov}\n"
    "LS stats\nFA 0.1\nMD 2 {c.state[2].mix}\n",
    "clone.hed": "CL triphones\nTI t {*-a+*.transP}\n",
    "group.hed": "RO 1.5 stats\nTC 0.5 g {*.state[2]}\nNC 2 n {*.state[3]}\n",
    "tie.hed": 'RO 1.0 tri.stats\nQS "L_b" {b-*}\nQS "R_c" {*+c,*+a}\n'
    + "".join(f'TB 0.5 "a{n}_" {{*-a+*.state[{n}]}}\n' for n in (2, 3))
    + "ST out/trees\nCO out/tied\n",
    "global": "~b global <MMFIDMASK> * <PARAMETERS> MIXBASE <NUMCLASSES> 1\n"
    "<CLASS> 1 {*.state[2-3].mix[1-2]}\n",
    "classes.hed": "LS stats\nRC 2 r {a.state[2-3].mix}\n",
    "mllr.cfg": "ADAPTKIND = TREE\nREGTREE = r.tree\nSPLITTHRESH = 30\nMLLRDIAGCOV = T\n",
    "cmllr.cfg": 'TRANSKIND = CMLLR\nSPLITTHRESH = 9\nBLOCKSIZE = "IntVec 2 1 3"\nSAVEBINARY = T\n',
    "hlda.cfg": "TRANSKIND = SEMIT\nSPLITTHRESH = 0\nNUMNUISANCEDIM = 1\nSEMITIED2INPUTXFORM = T\n",
    "unseen.hed": "LT trees\nAU unseen\n",
    "unseen": "b-a+b\nc-a+c\n",
    "questions": 'QS "L_b" {b-*}\nQS "R_c" {*+c,*+a}\n',
    "settings.toml": 'method = "triseme"\nseed = 1\n\n[triseme]\nthreshold = 20.5\n',
    "export.csv": "time,jawOpen,mouthClose\n0.0,0.1,0.5\n0.04,0.25,0.3\n0.08,0.5,0.125\n",
    "take/1.pts": "version: 1\nn_points: 68\n{\n"
    + "".join(f"{n}.5 {n % 7}.25\n" for n in range(68))
    + "}\n",
    "say.tsv": "0.0\t0.25\tm\n0.25\t0.5\taa\n",
    "say.json": '[{"phone": "m", "start": 0.0, "end": 0.25},\n'
    ' {"phone": "aa", "start": 0.25, "end": 0.5}]\n',
    "shapes": 'shut sil m\n"wide open" 0.5*aa @wide @half\najar @ajar @oval @pursed\n',
    "say.srt": "1\n00:00:00,000 --> 00:00:00,500\nma\n",
    "say.ctm": "say 1 0.0 0.25 M_B\nsay 1 0.25 0.25 AA1_E\n",
    "say.vtt": "WEBVTT\n\n00:00.000 --> 00:00.500 line:0\nm<00:00.300><c>a</c>\n",
    "say.csv": "Begin,End,Label,Type\n0.0,0.5,ma,words\n0.0,0.25,m,phones\n0.25,0.5,aa,phones\n",
    "polly.jsonl": '{"time": 0, "type": "viseme", "value": "p"}\n'
    '{"time": 250, "type": "viseme", "value": "a"}\n',
    "azure.json": '[{"audioOffset": 500000, "visemeId": 21},\n'
    ' {"audioOffset": 2500000, "visemeId": 2}]\n',
    "google.json": '{"results": [{"alternatives": [{"words":\n'
    ' [{"word": "ma", "startTime": "0.1s", "endTime": "0.5s"}]}]}]}\n',
    "gentle.json": '{"words": [{"case": "success", "word": "ma", "start": 0.0, "phones":\n'
    ' [{"phone": "m_B", "duration": 0.25}, {"phone": "aa_E", "duration": 0.25}]}]}\n',
    "eleven.json": '{"alignment": {"characters": ["m", "a"],\n'
    ' "character_start_times_seconds": [0.0, 0.25], "character_end_times_seconds": [0.25, 0.5]}}\n',
    "script.csv": 'Line ID,Speaker,Text\nother,Anna,FOO\nsay,Ben,"MA, PEA"\n',
    "fixes.csv": f"video,time,{','.join(LipLayout(4, 4).columns)}\nface,0.0"
    + "".join(f",{80 + 4 * n}.5,100.25" for n in range(8))
    + "\n",
    "prompts": "other FOO\nsay MA PEA\n",
    "classes": "Front a b\nBack c\n",
    "table": "A p b m | B\nB aa ah | A\nZ sil\n",
    "clips": "s000\ns001\ns002\n",
    "say.lab": "0 2000000 sil\n2000000 3500000 m\n3500000 6000000 aa\n6000000 8000000 sil\n",
    "say.TextGrid": 'File type = "ooTextFile"\nObject class = "TextGrid"\n\n0\n0.5\n<exists>\n1\n'
    '"IntervalTier"\n"phones"\n0\n0.5\n2\n0\n0.25\n"m"\n0.25\n0.5\n"aa"\n',
}
TEXTS["tri.stats"] = "".join(
    f'{number} "{name}" 4 12.5 20.0\n' for number, name in enumerate(TEXTS["triphones"].split(), 1)
)

_HIDDEN = re.compile(r"/\.|\.work/")
_DATA = "-S train.scp -I phones.mlf"
_HSMM = "-H hmm -N dur"
# Each writes only under out/, and is followed by the files that it reads.
COMMANDS = {
    "HCopy -C mfcc.cfg sound.wav out/a sound.wav out/b": "mfcc.cfg sound.wav",
    "HCopy -C plp.cfg sound.wav out/a": "plp.cfg sound.wav",
    "HCopy -C mcep.cfg sound.wav out/a": "mcep.cfg sound.wav",
    "HList -h 0.fea packed.fea": "0.fea packed.fea",
    "HCompV -m -f 0.01 -S train.scp -M out proto": "proto train.scp 0.fea",
    f"HInit {_DATA} -l a -i 3 -M out proto": "proto phones.mlf 0.fea",
    f"HRest {_DATA} -l a -i 3 -M out proto": "proto phones.mlf 0.fea",
    f"HERest {_DATA} -H hmm -M out -s out/stats list": "hmm list phones.mlf train.scp 0.fea",
    f"HERest {_DATA} -t 30 -e -H full -M out list": "full phones.mlf 0.fea",
    f"HERest {_DATA} {_HSMM} -u mvwdmv -M out -R out list list": "hmm dur 0.fea",
    f"HERest {_DATA} -H hmm -p 1 -M out list": "0.fea",
    "HERest -H hmm -p 0 -M out list HER1.acc": "HER1.acc",
    f"HERest -C mllr.cfg -u a -K out a {_DATA} -H hmm list": "mllr.cfg r.tree r.base 0.fea",
    f"HERest -C cmllr.cfg -u a -a -J . a -K out b {_DATA} -H hmm list": "cmllr.cfg global fea.a",
    f"HERest -u pmv -a -J . b -E . b {_DATA} -H hmm -M out list": "fea.b",
    f"HERest -C hlda.cfg -u st -K out {_DATA} -H hmm -M out list": "hlda.cfg 0.fea",
    f"HERest {_DATA} -H hlda/hmm -M out list": "hlda/hmm",
    "HHEd -H hmm -M out classes.hed list": "classes.hed stats",
    f"HSMMAlign {_DATA} {_HSMM} -m out list list": "dur 0.fea",
    "HHEd -H hmm -M out mix.hed list": "mix.hed hmm",
    "HHEd -H single -M out group.hed list": "group.hed stats single",
    "HHEd -H single -B -M out clone.hed list": "clone.hed triphones",
    "HHEd -H cloned -M out tie.hed triphones": "tie.hed tri.stats cloned",
    "HHEd -H tied.mmf -M out unseen.hed tied": "trees unseen tied.mmf",
    "HVite -H hmm -S train.scp -w net -t 90 -l * -i out/mlf dict list": "net dict hmm 0.fea",
    "HVite -H hmm -S train.scp -a -f -I words.mlf -l out dict list": "words.mlf dict",
    "HMGenS -C gen.cfg -H hmm -m -M out list 0.lab": "gen.cfg delta.win hmm 0.lab",
    f"HMGenS -C gen.cfg {_HSMM} -c 2 -M out list list 0.lab": "dur hmm",
    "HMGenS -C gen.cfg -H full -c 1 -M out list 0.lab": "full",
    "HLEd -d dict -l * -i out/mlf -n out/list edit.led words.mlf": "edit.led words.mlf dict",
    "HLEd -l out none phones.mlf": "phones.mlf",
    "HDMan -g edit.ded -w words -n out/phones out/dict dict": "edit.ded dict words",
    "HLStats -o -b out/bigram words words.mlf": "words words.mlf",
    "HBuild -n bigram edged out/net": "bigram edged",
    "HVite -H hmm -w net -n 2 -m -z lat -l out dict list 0.fea": "net dict",
    "HLRescore -t 50 -f -w -c -d -l out dict 0.lat": "0.lat dict",
    "HParse grammar out/net": "grammar",
    "HResults -p -t -I phones.mlf list heard.mlf": "heard.mlf phones.mlf list",
    "questions questions --models triphones": "questions",
    "tree trees -o out/trees.svg": "trees",
    "check corpus": "corpus/points/s000.csv corpus/phones/s000.lab",
    "pack corpus --list clips -o out": "clips corpus/points/s000.csv",
    "train corpus --fresh --settings settings.toml -o out/talker": "settings.toml",
    "animate say.lab --talker talker -o out/a.csv": "say.lab talker/talker.json talker/coding.npz "
    "talker/settings.toml talker/visemes.list talker/visemes.txt talker/tied.list",
    "animate say.TextGrid --talker talker -o out/a.html": "say.TextGrid",
    "unpack 0.lip --coding talker/coding.npz -o out": "0.lip",
    "import export.csv -o out": "export.csv",
    "import take --fps 25 -o out/a.csv": "take/1.pts",
    "animate say.tsv --talker deep --mapping shapes -o out/a.tsv": "say.tsv shapes",
    "animate say.lab --talker deep --character hero.glb -o out": "hero.glb",
    "animate say.lab --talker deep --character mouths --fps 4 -o out/a.png": "mouths/A.png",
    "animate say.lab --talker deep --character hero.gltf -o out": "hero.gltf",
    "animate say.lab --talker deep --character hero.vrm -o out/a.vrma": "hero.vrm",
    "animate say.wav --prompts prompts --talker listener -o out": "prompts",
    "animate say.m4a --talker listener -o out": "say.m4a",
    "track face.mp4 --tracker tracker.npz --corrections fixes.csv -o out": "face.mp4 tracker.npz "
    "fixes.csv",
    "questions out/questions --classes classes": "classes",
    "questions out/questions --visemes table": "table",
}
# These are slower, or read what the commands above do.
WRITERS = [
    *(command for command in COMMANDS if " out" in command),
    *(f"animate say.wav --talker deep --fps 2 --format {name} -o out" for name in FORMATS),
    *(
        f"animate say.lab --talker deep --character mouths --fps 4 -o out/a.{kind}"
        for kind in ("mov", "webm", "html")
    ),
    "align say.wav --text ma -o out",
    "evaluate deep --corpus heard -o out",
    "study create deep --corpus heard --sentences 1 -o out/lips.study",
    "study report lips.study -o out",
    "mapping moho -o out/shapes",
    "demo -o out/demo",
]
# These write what the commands above do.
TIMINGS = """say.json say.srt say.ctm say.vtt say.csv polly.jsonl azure.json google.json gentle.json
    eleven.json""".split()
COMMANDS |= {f"animate {name} --talker deep -o out": name for name in TIMINGS}
COMMANDS["animate say.wav --prompts script.csv --talker listener -o out"] = "script.csv"


def write_frames(path, frames, compressed=False):
    features = Features(np.asarray(frames, "f"), PERIOD, Kind.parse("USER"))
    write_file(path, encode_parameters(features, Storage(compressed, checksummed=False)))


def _mlf(texts, extension="lab"):
    return "#!MLF!#\n" + "".join(f'"*/{n}.{extension}"\n{text}.\n' for n, text in enumerate(texts))


def _write_data(models, rng):
    labels = []
    for number, order in enumerate(ORDERS):
        parts = [sample(models, [models.logical[name]], rng, stay=6) for name in order]
        times = np.cumsum([0, *map(len, parts)]) * PERIOD
        labels += ["".join(f"{times[i]} {times[i + 1]} {name}\n" for i, name in enumerate(order))]
        write_frames(f"{number}.fea", np.concatenate(parts))
    write_frames("packed.fea", parts[0], compressed=True)
    write_file("0.lab", labels[0])
    write_file("phones.mlf", _mlf(labels))
    write_file("heard.mlf", _mlf(labels[::-1], "rec"))
    words = {"a": "ONE\n", "b": "TWO\n", "c": "THREE\n"}
    write_file("words.mlf", _mlf("".join(map(words.get, order)) for order in ORDERS))
    soundfile.write("sound.wav", rng.normal(0, 0.1, 2000), 16000)
    write_media("say.m4a", "aac", beep(8000)[3000:6000], 8000)


def _unpack_stored():
    """Take what is slow to make from the examples of the stored formats."""
    with tarfile.open(Path(__file__).with_name("stored") / "0.1.0.tar.xz") as archive:
        archive.extractall("stored", filter="data")
    for name in "deep tracker.npz face.mp4 lips.study say.wav".split():
        os.rename(f"stored/{name}", name)
    os.rename("stored/hmm", "listener")
    os.makedirs("heard/points"), os.mkdir("heard/audio")
    os.rename("stored/recorded/deep-audio.csv", "heard/points/say.csv")
    shutil.copy("say.wav", "heard/audio")
    shutil.rmtree("stored")


def build(folder):
    rng, shapes = np.random.default_rng(0), [("strict", 2)] * 3
    with chdir(folder):
        _unpack_stored()
        os.mkdir("take")
        for name in ("hero.glb", "hero.gltf"):
            write_model(Path(name), model(face="jawOpen"))
        write_model(Path("hero.vrm"), vrm(1))
        write_mouths(Path("mouths"))
        for name, text in (TEXTS | {"none": ""}).items():
            write_file(name, text)
        models = random_models(rng, shapes, (4,), mixtures=2)
        write_file("hmm", format_mmf(models))
        write_file("single", format_mmf(random_models(rng, shapes, (4,))))
        write_file("full", format_mmf(random_models(rng, shapes, (4,), full=True), binary=True))
        _write_data(models, rng)
        make_corpus(Path("corpus"), count=4)
        os.mkdir("out"), os.mkdir("hlda")
        for command in [
            f"HERest {_DATA} -H hmm -M out -s stats -g dur list",
            f"HERest {_DATA} -H hmm -p 1 list",
            "HHEd -H hmm classes.hed list",
            f"HERest -C mllr.cfg -u a -K . a {_DATA} -H hmm list",
            f"HERest -C cmllr.cfg -u a -K . b {_DATA} -H hmm list",
            f"HERest -C hlda.cfg -u st -K hlda {_DATA} -H hmm -M hlda list",
            "HHEd -H single -w cloned clone.hed list",
            "HHEd -H cloned -w tied.mmf tie.hed triphones",
            "HParse grammar net",
            "HVite -H hmm -w net -n 2 -m -z lat -i first.mlf dict list 0.fea",
            "HLStats -o -b bigram words words.mlf",
            "train corpus --method triseme -o talker",
        ]:
            assert run(command.split()) == 0, command
        shutil.rmtree("talker.work")
        size = Coding.read(Path("talker/coding.npz")).size
        write_file("0.lip", f"{' 1.5' * size}\n" * 3)
        os.remove("out/hmm")
        for path in Path("out").iterdir():
            path.rename(path.name)


def results(folder="out"):
    """Return the contents of every file that `folder/*` would reach, but a talker's stages."""
    paths = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path): path.read_bytes() for path in paths if not _HIDDEN.search(str(path))}


def forked(command, prepare, **limits):
    """Run a command in a child that has called `prepare`; return its status and its errors."""
    reading, writing = os.pipe()
    if not (child := os.fork()):
        status = 1
        try:
            sys.stderr, sys.stdout = open(writing, "w", 1), open(os.devnull, "w")  # noqa: SIM115
            for name, value in {"CORE": 0, **limits}.items():
                resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (value, value))
            signal.alarm(120)  # a deadlock fails the test
            prepare()
            status = run(command.split())
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(status)
    os.close(writing)
    with open(reading) as errors:
        text = errors.read()
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), text


def is_refusal(status, errors):
    return status > 0 and errors and "Traceback" not in errors and "out of memory" not in errors
