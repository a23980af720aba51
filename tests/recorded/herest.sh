# One pass with a beam and floors, and the same from two shards.
train="-t 250 150 1000 -I data/phones.mlf -H recorded/hinit/hmmdefs"
HERest -T 1 $train -v 0.15 -s stats -S data/train.scp -M out data/phones >log
grep 'average log prob' log >out/log
awk '{$1 = ""; print}' stats | sort >out/stats
HERest $train -p 1 -M . data/phones data/u0?.fea
HERest $train -p 2 -M . data/phones data/u1?.fea
mkdir out/merged
HERest -H recorded/hinit/hmmdefs -p 0 -M out/merged data/phones HER1.acc HER2.acc
