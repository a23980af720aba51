# A flat start.
{
  echo '~o <VECSIZE> 4 <USER> ~h "proto" <BEGINHMM> <NUMSTATES> 5'
  for state in 2 3 4; do echo "<STATE> $state <MEAN> 4 0 0 0 0 <VARIANCE> 4 1 1 1 1"; done
  echo '<TRANSP> 5 0 1 0 0 0  0 .6 .4 0 0  0 0 .6 .4 0  0 0 0 .6 .4  0 0 0 0 0 <ENDHMM>'
} >proto
HCompV -m -f 0.01 -S data/train.scp -M out proto
