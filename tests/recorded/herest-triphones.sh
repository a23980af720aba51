# Cloned models with shared transitions.
echo 'CL recorded/hled/triphones' >clone.hed
for phone in a b c d; do echo "TI T_$phone {(*-$phone+*,$phone+*,*-$phone).transP}"; done >>clone.hed
HHEd -H recorded/herest/hmmdefs -M . clone.hed data/phones
HERest -m 1 -v 0.05 -I recorded/hled/triphones.mlf -S data/train.scp -H hmmdefs -s stats -M out recorded/hled/triphones
awk '{$1 = 1; print}' stats | sort >out/stats
