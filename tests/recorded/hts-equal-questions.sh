# Copies of a question divide a node alike, so the order in which they are tried decides.
{
  echo 'RO 0 recorded/herest-triphones/stats'
  for copy in 1 2 3; do
    for phone in a b c d; do
      echo "QS L$copy$phone {$phone-*}"
      echo "QS C$copy$phone {*-$phone+*,$phone+*,*-$phone}"
      echo "QS R$copy$phone {*+$phone}"
    done
  done
  echo 'TB 0 s3_ {*.state[3]}'
  echo 'ST trees'
} >tree.hed
HHEd -p -m -a 0.1 -H recorded/herest-triphones/hmmdefs -w tied tree.hed recorded/hled/triphones
awk '$1 ~ /^-?[0-9]/ {print $1, $2}' trees >out/trees
