# Full covariances.
echo FC >full.hed
HHEd -H recorded/herest/hmmdefs -M . full.hed data/phones
HERest -I data/phones.mlf -S data/train.scp -H hmmdefs -M out data/phones
