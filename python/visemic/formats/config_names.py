"""The configuration variables that HTK and HTS know, so that a misspelt one gets a hint."""

from typing import NamedTuple

TOOL_MODULES = frozenset(
    """
    HBUILD HCOMPV HCOPY HDECODE HDMAN HEREST HHED HINIT HLED HLIST HLRESCORE HLSTATS HMGENS
    HMMIREST HPARSE HQUANT HREST HRESULTS HSGEN HSMMALIGN HSMOOTH HVITE
    HPARM1 HPARM2
    """.split()
)
"""Prefixes that keep a setting from other tools. The last two are for single-pass retraining."""

KNOWN = frozenset(
    """
    DAEMITER DAEMTEMPSCHEDULE GVINITWEIGHT GVMODELDIR GVMODELEXT LOGGV RNDFLAGS RNDPARMEAN RNDPARVAR
    USEDAEM
    ABORTONERR ACCWINDOW ADDDITHER ALLOWCXTEXP ALLOWOTHERHMMS ALLOWXWRDEXP APPLYDURVARFLOOR
    APPLYMDL APPLYVFLOOR BINARYACCFORMAT BYTEORDER CDGV CEPLIFTER CEPSCALE CFWORDBOUNDARY CHKHMMDEFS
    CMEANDIR CMEANMASK CMEANPATHMASK COMPRESSFACT DELTAWINDOW DISCOUNT DOUBLEFFT
    DURVARFLOORPERCENTILE EMEPSILON ENORMALISE ESCALE EXTENDFILENAMES FACTORLM FORCECXTEXP
    FORCELEFTBI FORCEOUT FORCERIGHTBI GVEPSILON GVHMMLIST GVMODELMMF GVOFFMODEL GVWEIGHT HEADERSIZE
    HIFREQ HMMSETKIND HMMWEIGHT IGNORECASE IGNORESTRW IGNOREVALUE KEEPDISTINCT LABELSQUOTE LOFREQ
    LPCORDER MATTRANFN MAXCLUSTITER MAXEMITER MAXGVITER MAXSTDDEVCOEF MAXTRYOPEN
    MCEPALPHA MCEPFLOOR MCEPORDER MDLFACTOR MINCLUSTSIZE MINDUR MINEUCNORM MINFORPROB MINLEAFOCC
    MINMIXOCC MINVARFLOOR MODELALIGN NATURALREADORDER NATURALWRITEORDER NISTSCORE NONUMESCAPES
    NSAMPLES NSTREAMS NUMCEPS NUMCHANS OPTKIND ORPHANMACFILE OUTPDF PARMGENTYPE PDFSTREXT
    PDFSTRORDER PDFSTRSIZE PHONELABEL PHRASELABEL PREEMCOEF PREFERHTK PRUNEINC PRUNEINIT PRUNELIM
    RAWENERGY
    REFLEVEL SAVEASVQ SAVEBINARY SAVECOMPRESSED SAVEGLOBOPTS SAVEWITHCRC SILFLOOR SIMPLEDIFFS
    SINGLETREE SOURCEFORMAT SOURCEKIND SOURCELABEL SOURCERATE SPEAKERMASK STATEALIGN STEPDEC STEPINC
    STEPINIT STEREOMODE STRIPCONTEXT STRIPTRIPHONES TARGETFORMAT TARGETKIND TARGETLABEL TARGETRATE
    TESTLEVEL THIRDWINDOW TRACE TRANSALT TRANSLEV TREEMERGE UPDATEMEANS USEALIGN USEGV USEGVPST
    USEHAMMING USEHMMFB USELEAFSTATS USEPATTERN USEPOWER USESILDET V1COMPAT VARFLOORPERCENTILE
    VARSCALEDIR VARSCALEFN VARSCALEMASK VARSCALEPATHMASK VFLOORSCALESTR VQTABLE WARPFREQ WARPLCUTOFF
    WARPUCUTOFF WINDIR WINDOWSIZE WINEXT WINFN ZMEANSOURCE
    """.split()
)


class Fixed(NamedTuple):
    """A variable of which only HTK's default is implemented."""

    value: str
    feature: str
    tool: str = ""
    """The one tool that it concerns, if any."""
    changes_results: bool = True
    """If so, any other value is refused; otherwise a notice says that it has no effect."""


FIXED = {
    **{
        f"ALIGN{part}": Fixed("", "aligning with a second model set", "HERest")
        for part in ("MODELMMF", "MODELDIR", "HMMLIST", "DURMMF", "DURDIR", "DURLIST")
    },
    "EXTENDFILENAMES": Fixed("T", "file names that hold = or [ ] literally"),
    "MAXCLUSTITER": Fixed("10", "another number of k-means passes", "HInit"),
    "MINCLUSTSIZE": Fixed("3", "another smallest cluster", "HInit"),
    "NSTREAMS": Fixed("1", "streams for vector quantisation", "HCopy"),
    "QUOTECHAR": Fixed("", "choosing the quote; LABELSQUOTE does so for labels"),
    "ABORTONERR": Fixed("F", "an error never dumps core", changes_results=False),
    "BINARYACCFORMAT": Fixed("T", "accumulators are always binary", "HERest", False),
    "CHKHMMDEFS": Fixed("T", "models are always checked", changes_results=False),
    "MAXTRYOPEN": Fixed("1", "a file is opened once", changes_results=False),
    "NSAMPLES": Fixed("", "audio is read to its end", changes_results=False),
}

# These pipe a file through a shell command, and nothing read from a file is ever executed.
FILTERS = tuple(
    f"{stem}{direction}FILTER"
    for stem in ("HWAVE", "HPARM", "HLANGMOD", "HMMLIST", "HMMDEF", "HLABEL", "HNET", "HDICT")
    for direction in ("", "O")
)


def likely_meaning(name: str) -> str | None:
    """Return the known name that an unknown one is probably a misspelling of."""
    if name in KNOWN or name in FIXED or name in FILTERS:
        return None
    from difflib import get_close_matches

    return next(iter(get_close_matches(name, KNOWN, n=1, cutoff=0.85)), None)
