#!/usr/bin/env -S visemic run sh
# Train tied triseme HMMs on a corpus, and generate the lip motion of its test sentences.
#
#   trisemes.sh CORPUS OUT
#
# OUT/points/NAME.csv are the results. docs/htk-tutorial.md explains each step. These variables
# may be set: TRAIN and TEST (lists of clip names), QUESTIONS, THRESHOLD and WEIGHT. Run again,
# it repeats only the steps that did not finish or whose inputs have changed.
set -eu

if [ $# -ne 2 ]; then
    echo "usage: $0 CORPUS OUT" >&2
    exit 2
fi
corpus=$(cd "$1" && pwd)
: "${TRAIN:=$corpus/lists/train-small.txt}" "${TEST:=$corpus/lists/test.txt}"
: "${QUESTIONS:=$(dirname "$0")/trisemes.qs}" "${THRESHOLD:=100}" "${WEIGHT:=0.03}"

missing=
# need FILE REMEDY
need() {
    [ -f "$1" ] || { echo "$0: there is no file $1. $2" >&2 && missing=yes; }
}
need "$TRAIN" "Set TRAIN to a list of the clips to train on."
need "$TEST" "Set TEST to a list of the clips to generate."
need "$QUESTIONS" "Set QUESTIONS to a file of QS lines."
[ -z "$missing" ] || exit 1

mkdir -p "$2"
cmp -s "$QUESTIONS" "$2/questions.hed" || cp -f "$QUESTIONS" "$2/questions.hed"
cp -f "$TRAIN" "$2/train.names"
tr -d '\r' <"$TEST" >"$2/test.names"
key="$(visemic --version) $(cksum <"$0")"
cd "$2"
mkdir -p hmm0 hmm1 hmm2 hmm3 hmm4 hmm5 hmm6 labels generated points finished

# checksum PATH...: one line that changes if any file under those paths does.
checksum() {
    find -L "$@" -type f -exec cksum {} + 2>/dev/null | LC_ALL=C sort | cksum
}

# step TITLE FUNCTION OUTPUTS [INPUT...]: run the function, unless it has finished with these
# inputs and those of every step before it, and its outputs are as it left them.
step() {
    title=$1 function=$2 outputs=$3
    shift 3
    key=$(echo "$key $*" | cksum)
    if [ "$(cat "finished/$function" 2>/dev/null)" = "$key $(checksum $outputs)" ]; then
        echo "$title: unchanged"
    else
        echo "$title"
        rm -f "finished/$function"
        "$function"
        echo "$key $(checksum $outputs)" >"finished/$function"
    fi
}

# reestimate UNITS FROM TO: two passes, with each model kept within its label's times.
reestimate() {
    for source in "$2" "$3"; do
        HERest -T 1 -C config -e -m 1 -s "$3/statistics" -S train.scp -I "$1.mlf" \
            -H "$source/models.mmf" -M "$3" "$1.list" >"$3/log"
        grep "average log prob" "$3/log"
    done
}

# family VISEME: the patterns that match all of its trisemes.
family() {
    printf '("%s","*-%s+*","%s+*","*-%s")' "$1" "$1" "$1" "$1"
}

prepare() {
    visemic pack "$corpus" --list train.names -o . >size
    printf '%s\n' "TARGETKIND = USER_D" "DELTAWINDOW = 1" \
        'WINFN = "StrVec 2 static.win delta.win"' 'PDFSTREXT = "StrVec 1 lip"' >config
    echo "1 1.0" >static.win
    echo "3 -0.5 0.0 0.5" >delta.win
    echo "TC Z Z" >context.led # silence lies beyond both ends
    HLEd -l '*' -n visemes.list -i visemes.mlf visemes.led phones.mlf
    HLEd -l '*' -n trisemes.list -i trisemes.mlf context.led visemes.mlf
}
step "1. Features and labels" prepare \
    "features train.scp size config coding.npz visemes.* trisemes.*" \
    "$(checksum train.names "$corpus/points" "$corpus/audio" "$corpus"/phones*)"

flat_start() {
    size=$((2 * $(cat size))) # with deltas
    {
        echo "~o <VecSize> $size <USER_D>"
        echo "<BeginHMM> <NumStates> 5"
        for state in 2 3 4; do
            echo "<State> $state <SWeights> 1 $WEIGHT"
            echo "<Mean> $size" && yes 0 | head -n "$size"
            echo "<Variance> $size" && yes 1 | head -n "$size"
        done
        echo "<TransP> 5  0 1 0 0 0  0 0.6 0.4 0 0  0 0 0.6 0.4 0  0 0 0 0.6 0.4  0 0 0 0 0"
        echo "<EndHMM>"
    } >proto
    HCompV -C config -m -f 0.01 -S train.scp -M hmm0 proto
    {
        head -n 3 hmm0/proto
        cat hmm0/vFloors
        while read -r viseme; do
            echo "~h \"$viseme\""
            tail -n +5 hmm0/proto
        done <visemes.list
    } >hmm0/models.mmf
}
step "2. Flat start" flat_start hmm0 "$WEIGHT"

train_visemes() {
    reestimate visemes hmm0 hmm1
}
step "3. Viseme models" train_visemes hmm1

train_trisemes() {
    {
        echo "CL trisemes.list"
        while read -r viseme; do
            echo "TI T_$viseme {$(family "$viseme").transP}"
        done <visemes.list
    } >clone.hed
    HHEd -H hmm1/models.mmf -M hmm2 clone.hed visemes.list
    reestimate trisemes hmm2 hmm3
}
step "4. Triseme models" train_trisemes hmm3

tie() {
    {
        echo "RO 10 hmm3/statistics"
        cat questions.hed
        echo
        while read -r viseme; do
            for state in 2 3 4; do
                echo "TB $THRESHOLD ${viseme}_${state}_ {$(family "$viseme").state[$state]}"
            done
        done <visemes.list
        echo "ST trees"
    } >tie.hed
    HHEd -i -H hmm3/models.mmf -M hmm4 tie.hed trisemes.list >hmm4/log
    reestimate trisemes hmm4 hmm5
}
step "5. Tied states" tie "hmm5 trees" "$THRESHOLD" "$(checksum questions.hed)"

add_unseen() {
    rm -f labels/*.lab # those of an earlier run
    while read -r name || [ -n "$name" ]; do
        [ -z "$name" ] || printf '"%s"\n' "$corpus/phones/$name.lab"
    done <test.names >test.scp
    cat visemes.led context.led >test.led
    HLEd -l labels -n test.list -S test.scp test.led
    sort -u trisemes.list test.list >all.list
    printf 'LT trees\nAU all.list\nCO tied.list\n' >complete.hed
    HHEd -H hmm5/models.mmf -M hmm6 complete.hed trisemes.list
}
step "6. Models for the test sentences' unseen trisemes" add_unseen "hmm6 labels tied.list" \
    "$(checksum test.names)"

generate() {
    rm -f generated/*.lip
    HMGenS -C config -m -f 100000 -H hmm6/models.mmf -M generated tied.list labels/*.lab
    visemic unpack generated/*.lip --coding coding.npz --smooth -o points
}
step "7. Generation" generate points
echo "Wrote $PWD/points"
