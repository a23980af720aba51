# DR chooses the model that stands for each tied Gaussian, and the order within a class.
list=recorded/hled/triphones
{
  echo 'RO 0 recorded/herest-triphones/stats'
  for phone in a b c d; do echo "QS C_$phone {*-$phone+*,$phone+*,*-$phone}"; echo "QS L_$phone {$phone-*}"; done
  for state in 2 3 4; do echo "TB 0 s${state}_ {*.state[$state]}"; done
  echo 'ST trees'
} >tree.hed
HHEd -p -m -a 1.5 -H recorded/herest-triphones/hmmdefs -w tied tree.hed $list
echo 'SHRINKOCCTHRESH = "Vector 1 200"' >cfg
printf 'LS recorded/herest-triphones/stats\nLT trees\nDR dec\n' >dec.hed
HHEd -C cfg -p -H tied -M . dec.hed $list
cp dec.base dec.tree out
# With one frame for each state of each model, some nodes have exactly the threshold.
awk '{print $1, $2, $3, 1, 1, 1}' recorded/herest-triphones/stats >ones
printf 'LS ones\nLT trees\nDR dec\n' >dec.hed
for least in 2 3 4; do
  echo "SHRINKOCCTHRESH = \"Vector 1 $least\"" >cfg
  HHEd -C cfg -p -H tied -M . dec.hed $list
  cp dec.tree out/$least.tree
done
