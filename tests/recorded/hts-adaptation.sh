# CMLLR of a multi-space stream and of durations, with classes from decision trees and from
# clustering, then adaptive training, alignment and generation.
set -f
data="-I data/phones.mlf -S data/msd.scp"
lists="data/phones data/phones"
cp recorded/hts-multi-space/durations .
HERest $data -H recorded/hts-multi-space/hmmdefs -N durations -s stats -M . $lists
{
  echo 'RO 0 stats'
  for phone in a b c d; do echo "QS $phone {$phone}"; done
  for state in 2 3 4; do
    for stream in 1 2; do echo "TB 0 s${state}_${stream}_ {*.state[$state].stream[$stream]}"; done
  done
  echo 'ST trees'
} >tie.hed
HHEd -p -H hmmdefs -M . tie.hed data/phones
HERest $data -H hmmdefs -N durations -s stats -M . $lists
awk '{print $1, $2, $3, $3}' stats >duration.stats
printf 'LS stats\nLT trees\nDR dec\n' >dec.hed
printf 'LS duration.stats\nRC 2 reg\n' >reg.hed
cat >cfg <<'END'
SHRINKOCCTHRESH = "Vector 2 200 200"
TRANSKIND = CMLLR
ADAPTKIND = TREE
REGTREE = dec.tree
SPLITTHRESH = "Vector 2 200 150"
DURTRANSKIND = CMLLR
DURUSEBIAS = T
DURADAPTKIND = TREE
DURREGTREE = reg.tree
DURSPLITTHRESH = "Vector 3 25 25 25"
INXFORMMASK = */u%?.*
DURINXFORMMASK = */u%?.*
PDFSTRSIZE = "IntVec 2 1 1"
PDFSTREXT = "StrVec 2 lip gap"
WINFN = "StrVec 1 static.win StrVec 1 static.win"
END
echo '1 1.0' >static.win
HHEd -C cfg -p -H hmmdefs -M . dec.hed data/phones
HHEd -H durations -M . reg.hed data/phones
models="-C cfg -H hmmdefs -H dec.base -H dec.tree -N durations -N reg.base -N reg.tree -h */u%?.*"
adapted="$models -a -J out x -b -Y out y"
HERest $models $data -K out x -Z out y -u ada $lists
mkdir next
HERest $adapted $data -E out x -W out y -M next -R next -u mvwdmv $lists
HSMMAlign $adapted -f -I data/phones.mlf -m out $lists data/u00.msd data/u10.msd
printf 'sil\na\nc\nsil\n' >u11.lab
HMGenS $adapted -M next $lists ./u11.lab
cp next/durations next/u11.lip next/u11.dur dec.tree out
