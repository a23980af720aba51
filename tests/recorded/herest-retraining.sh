# Single-pass retraining for data with its mean removed, and floors from a percentile.
train="-I data/phones.mlf -H recorded/herest/hmmdefs"
printf 'HPARM1: TARGETKIND = USER\nHPARM2: TARGETKIND = USER_Z\n' >config
awk '{print $1, $1}' data/train.scp >pairs
HERest -r -C config $train -S pairs -M out data/phones
echo 'VARFLOORPERCENTILE = 30' >config
mkdir out/floored
HERest -C config $train -S data/train.scp -M out/floored data/phones
