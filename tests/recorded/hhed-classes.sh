# Regression classes, with silence apart.
HERest -I data/phones.mlf -S data/train.scp -H recorded/herest-mixtures/hmmdefs -s stats -M . data/phones
printf 'LS stats\nRC 3 rtree {sil.state[2-4].mix}\n' >classes.hed
HHEd -H recorded/herest-mixtures/hmmdefs -M out classes.hed data/phones
echo '~b "global" <MMFIDMASK> * <PARAMETERS> MIXBASE <NUMCLASSES> 1 <CLASS> 1 {*.state[2-4].mix[1-12]}' >out/global
