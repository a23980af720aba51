# What HTS's recipes rely on: -e without times, a subnormal variance, <MSDINFO> before the streams are
# known, and tying again under an old name.
awk 'NF == 3 {print $3; next} {print}' data/phones.mlf >untimed.mlf
HERest -T 1 -e -I untimed.mlf -S data/train.scp -H recorded/herest/hmmdefs -M . data/phones | grep 'average log' >out/log
options='~o <VECSIZE> 2 <USER> <DIAGC> <MSDINFO> 2 0 0'
echo "$options ~v varFloor1 <VARIANCE> 1 0.1 ~v varFloor2 <VARIANCE> 1 0.2" >floors
echo "$options <STREAMINFO> 2 1 1 ~h a <BEGINHMM> <NUMSTATES> 3 <STATE> 2 <SWEIGHTS> 2 1 0.5
<STREAM> 1 <MEAN> 1 0 <VARIANCE> 1 8e-41 <STREAM> 2 <MEAN> 1 0 <VARIANCE> 1 1
<TRANSP> 3 0 1 0 0 0.5 0.5 0 0 0 <ENDHMM>" >model
echo a >list
printf 'FV floors\nTI W {*.state[2].weights}\n' >first.hed
printf 'TI W {*.state[2].weights}\n' >second.hed
HHEd -p -H model -w once first.hed list >log
HHEd -p -H once -w twice second.hed list >>log
grep -A 1 -e '^~w' -e '<VARIANCE>' twice | grep -v '^[<-]' | LC_ALL=C sort -u >out/parts
