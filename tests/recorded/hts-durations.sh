# Duration models, and a pass of HSMM training.
for phone in $(cat data/phones); do
  echo "~h \"$phone\" <BEGINHMM> <NUMSTATES> 3 <STATE> 2"
  for state in 1 2 3; do echo "<STREAM> $state <MEAN> 1 4 <VARIANCE> 1 3"; done
  echo '<TRANSP> 3 0 1 0 0 0 1 0 0 0 <ENDHMM>'
done >models
{ echo '~o <STREAMINFO> 3 1 1 1 <MSDINFO> 3 0 0 0 <VECSIZE> 3 <NULLD> <USER> <DIAGC>'; cat models; } >out/start
cp out/start durations
HERest -u mvwdmv -I data/phones.mlf -S data/train.scp -H recorded/herest/hmmdefs -N durations -M out -R out data/phones data/phones
