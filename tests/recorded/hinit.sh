# Viterbi training of each phone on its own segments.
for phone in $(cat data/phones); do
  HInit -I data/phones.mlf -l $phone -o $phone -S data/train.scp -M . recorded/hcompv/proto
done
: >empty.hed
HHEd -d . -w out/hmmdefs empty.hed data/phones
