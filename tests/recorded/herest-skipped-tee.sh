# A tee model that is all but never entered still has its transitions estimated, from tiny counts.
{
    cat recorded/herest/hmmdefs
    echo '~h "sp" <BEGINHMM> <NUMSTATES> 3 <STATE> 2 <MEAN> 4 0 0 0 0 <VARIANCE> 4 9 9 9 9'
    echo '<TRANSP> 3 0 1e-22 1 0 0.5 0.5 0 0 0 <ENDHMM>'
} >hmmdefs
(cat data/phones; echo sp) >list
awk '{ print $NF } $NF == "b" { print "sp" }' data/phones.mlf >paused.mlf
mkdir new
HERest -u t -I paused.mlf -S data/train.scp -H hmmdefs -M new list
sed -n '/~h "sp"/,/ENDHMM/p' new/hmmdefs >out/sp
