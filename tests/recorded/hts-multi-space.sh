# HSMM training of a stream that is not always defined.
{
  echo '~o <STREAMINFO> 2 1 1 <MSDINFO> 2 0 1 <VECSIZE> 2 <NULLD> <USER> <DIAGC>'
  for phone in $(cat data/phones); do
    echo "~h \"$phone\" <BEGINHMM> <NUMSTATES> 5"
    for state in 2 3 4; do
      echo "<STATE> $state <STREAM> 1 <MEAN> 1 0 <VARIANCE> 1 4 <STREAM> 2 <NUMMIXES> 2"
      echo '<MIXTURE> 1 0.5 <MEAN> 1 5 <VARIANCE> 1 1 <MIXTURE> 2 0.5 <MEAN> 0 <VARIANCE> 0'
    done
    echo '<TRANSP> 5 0 1 0 0 0  0 .6 .4 0 0  0 0 .6 .4 0  0 0 0 .6 .4  0 0 0 0 0 <ENDHMM>'
  done
} >hmmdefs
HERest -e -u mvwdmv -I data/phones.mlf -S data/msd.scp -H hmmdefs -N recorded/hts-durations/durations -M out -R out data/phones data/phones
