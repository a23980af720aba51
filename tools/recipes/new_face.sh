#!/usr/bin/env -S visemic run sh
# Adapt triseme HMMs to another face from a few sentences, and generate that face's lip motion.
#
#   new_face.sh TRAINED CORPUS OUT
#
# TRAINED is a folder that trisemes.sh wrote, and CORPUS has the new face. OUT/models.mmf and
# OUT/points/NAME.csv are the results. docs/adaptation.md explains the method. These variables may
# be set: ADAPT and TEST (lists of clip names), KIND (CMLLR or MLLRMEAN) and TAU.
set -eu

if [ $# -ne 3 ]; then
    echo "usage: $0 TRAINED CORPUS OUT" >&2
    exit 2
fi
trained=$(cd "$1" && pwd) corpus=$(cd "$2" && pwd)
: "${ADAPT:=$corpus/lists/adapt.txt}" "${TEST:=$corpus/lists/test.txt}"
: "${KIND:=CMLLR}" "${TAU:=2}"

# need FILE REMEDY
need() {
    [ -f "$1" ] || { echo "$0: there is no file $1. $2" >&2 && exit 1; }
}
need "$trained/hmm5/models.mmf" "Run trisemes.sh first."
need "$ADAPT" "Set ADAPT to a list of the clips to adapt on."
need "$TEST" "Set TEST to a list of the clips to generate."
if [ -f "$3/trisemes.list" ]; then
    echo "$0: $3 holds the results of trisemes.sh. Choose another OUT." >&2
    exit 1
fi

mkdir -p "$3"
tr -d '\r' <"$TEST" >"$3/test.names"
echo "1. Features and labels"
size=$(visemic pack "$corpus" --list "$ADAPT" -o "$3" 2>"$3/log") || { cat "$3/log" >&2 && exit 1; }
grep -v stand-in "$3/log" >&2 || true # the trained models have their own
cd "$3"
if [ "$size" != "$(cat "$trained/size")" ]; then
    echo "$0: the two corpora must have the same lip points." >&2
    exit 1
fi
mkdir -p complete transforms moved labels generated points
rm -f labels/*.lab generated/*.lip # those of an earlier run
for file in config static.win delta.win trees test.led; do cp "$trained/$file" .; done
HLEd -l '*' -n adapt.list -i adapt.mlf test.led phones.mlf
while read -r name || [ -n "$name" ]; do
    [ -z "$name" ] || printf '"%s"\n' "$corpus/phones/$name.lab"
done <test.names >test.scp
HLEd -l labels -n test.list -S test.scp test.led

echo "2. Models for unseen trisemes"
sort -u "$trained/trisemes.list" adapt.list test.list >all.list
printf 'LT trees\nAU all.list\nCO tied.list\n' >complete.hed
HHEd -H "$trained/hmm5/models.mmf" -M complete complete.hed "$trained/trisemes.list"

echo "3. One scale and offset for each feature"
echo '~b "global" <MMFIDMASK> * <PARAMETERS> MIXBASE <NUMCLASSES> 1' >transforms/global
echo '<CLASS> 1 {*.state[2-4].mix[1]}' >>transforms/global
printf '%s\n' "TRANSKIND = $KIND" "MLLRDIAGCOV = T" "SPLITTHRESH = 0" "MAPTAU = $TAU" \
    'BANDWIDTH = "IntVec 1 0"' >adapt.cfg

# reestimate FLAG...: one pass, with each model kept within its label's times.
reestimate() {
    HERest -T 1 -C config -C adapt.cfg -e -S train.scp -I adapt.mlf "$@" tied.list >log
    grep "average log prob" log
}

# The default mask names the one speaker after the files' extension, htk.
reestimate -u a -J transforms -K transforms 1 -H complete/models.mmf
reestimate -u a -a -J transforms 1 -K transforms 2 -H complete/models.mmf
echo "AX transforms/htk.2" >apply.hed
HHEd -H complete/models.mmf -M moved apply.hed tied.list

echo "4. MAP for the Gaussians that have data"
reestimate -u pm -H moved/models.mmf -M .

echo "5. Generation"
HMGenS -C config -m -f 100000 -H models.mmf -M generated tied.list labels/*.lab
visemic unpack generated/*.lip --coding coding.npz --smooth -o points
echo "Wrote $PWD/points"
