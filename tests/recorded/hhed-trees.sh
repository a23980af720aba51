# Tree clustering, then models for unseen contexts.
{
  echo 'RO 10 recorded/herest-triphones/stats'
  for phone in a b c d; do echo "QS L_$phone {$phone-*}"; echo "QS R_$phone {*+$phone}"; done
  for phone in a b c d; do
    for state in 2 3 4; do echo "TB 8 $phone${state}_ {(*-$phone+*,$phone+*,*-$phone).state[$state]}"; done
  done
  echo 'AU all'
  echo 'ST out/trees'
} >tree.hed
{ cat recorded/hled/triphones; echo d-a+a; echo c-b+b; } >all
HHEd -H recorded/herest-triphones/hmmdefs -M out tree.hed recorded/hled/triphones
