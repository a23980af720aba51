# One tree for all phones, stopped by description length.
{
  echo 'RO 0 recorded/herest-triphones/stats'
  for phone in a b c d; do echo "QS C_$phone {*-$phone+*,$phone+*,*-$phone}"; echo "QS L_$phone {$phone-*}"; done
  echo 'TB 0 s2_ {*.state[2]}'
  echo 'ST out/trees'
} >tree.hed
HHEd -p -m -a 1.5 -H recorded/herest-triphones/hmmdefs -w tied tree.hed recorded/hled/triphones
grep -A 4 '^~s' tied | grep -A 3 '<MEAN>' | head -n 40 >out/leaves
