# Mixtures, by way of a binary file.
HERest -B -w 2 -v 0.01 -I data/phones.mlf -S data/train.scp -H recorded/hhed-mixtures/hmmdefs -M . data/phones
: >empty.hed
HHEd -H hmmdefs -M out empty.hed data/phones
