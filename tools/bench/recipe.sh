#!/bin/sh
# A speech recogniser's training from end to end, with whichever toolchain is on the PATH.
#
#   recipe.sh DATA TRAIN_NAMES TEST_NAMES OUT
#
# It reads DATA/wav/NAME.wav and DATA/phones/NAME.lab. OUT/log ends with a likelihood and an accuracy.
set -eu
data=$(cd "$1" && pwd)
cp "$2" "$4/train.names"
cp "$3" "$4/test.names"
cd "$4"
mkdir features flat viterbi isolated models
exec >log

# reestimate PASSES LABELS MODELS
reestimate() {
    for _ in $(seq "$1"); do
        HERest -T 1 -m 1 -w 3 -t 250 150 1000 -s statistics -I "$2.mlf" -S train.scp \
            -H models/set -M models "$3.list" >pass.log
    done
}

# edit MODELS: apply the script on standard input.
edit() {
    cat >edit.hed
    HHEd -H models/set -M models edit.hed "$1.list"
}

printf '%s\n' "SOURCEFORMAT = WAV" "TARGETKIND = MFCC_0_D_A" "TARGETRATE = 100000" \
    "WINDOWSIZE = 250000" "NUMCHANS = 26" >coding.cfg
for part in train test; do
    sed "s|.*|\"$data/wav/&.wav\" features/&.mfc|" $part.names >coding.scp
    sed "s|.*|features/&.mfc|" $part.names >$part.scp
    sed "s|.*|\"$data/phones/&.lab\"|" $part.names >$part-labels.scp
    HCopy -C coding.cfg -S coding.scp
done
: >none
echo TC >context.led
HLEd -l '*' -n mono.list -i mono.mlf -S train-labels.scp none
HLEd -l '*' -i test.mlf -S test-labels.scp none
HLEd -l '*' -n tri.list -i tri.mlf context.led mono.mlf

{
    echo "~o <VecSize> 39 <MFCC_0_D_A> <BeginHMM> <NumStates> 5"
    for state in 2 3 4; do
        echo "<State> $state <Mean> 39 $(yes 0 | head -n 39) <Variance> 39 $(yes 1 | head -n 39)"
    done
    echo "<TransP> 5  0 1 0 0 0  0 0.6 0.4 0 0  0 0 0.6 0.4 0  0 0 0 0.6 0.4  0 0 0 0 0 <EndHMM>"
} >proto
HCompV -m -f 0.01 -S train.scp -M flat proto
head -n 3 flat/proto | cat - flat/vFloors >macros
while read -r phone; do
    segments="-m 1 -H macros -I mono.mlf -S train.scp -l $phone"
    HInit $segments -o "$phone" -M viterbi flat/proto
    HRest $segments -M isolated "viterbi/$phone"
done <mono.list
HHEd -H macros -d isolated -w models/set none mono.list
reestimate 4 mono mono
cp models/set monophones

{
    echo "CL tri.list"
    sed 's/.*/TI T_& {(&,*-&+*,&+*,*-&).transP}/' mono.list
} | edit mono
reestimate 2 tri tri
{
    echo "RO 100 statistics"
    sed 's/.*/QS L_& {&-*}/' mono.list
    sed 's/.*/QS R_& {*+&}/' mono.list
    for state in 2 3 4; do
        sed "s/.*/TB 350 &_${state}_ {(&,*-&+*,&+*,*-&).state[$state]}/" mono.list
    done
    echo "CO tied.list"
} | edit tri
reestimate 4 tri tied
for mixtures in 2 4 6 8; do
    echo "MU $mixtures {*.state[2-4].mix}" | edit tied
    reestimate 4 tri tied
done

sed 's/.*/& &/' tri.list >tri.dict
HVite -a -t 500 -H models/set -I tri.mlf -i aligned.mlf -S train.scp tri.dict tied.list
sed 's/.*/& &/' mono.list >mono.dict
HBuild mono.list loop.net
HVite -p -20 -H monophones -w loop.net -l '*' -i recognised.mlf -S test.scp mono.dict mono.list
grep "average log prob" pass.log
HResults -I test.mlf mono.list recognised.mlf
