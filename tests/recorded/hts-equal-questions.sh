# Copies of a question divide a node alike. HTS takes the last at the root, and the first below it.
{
  echo 'RO 0 recorded/herest-triphones/stats'
  for phone in a b c d; do
    for copy in 1 2 3; do echo "QS C$copy$phone {*-$phone+*,$phone+*,*-$phone}"; done
  done
  echo 'TB 0 s3_ {*.state[3]}'
  echo 'ST trees'
} >tree.hed
HHEd -p -m -a 0.1 -H recorded/herest-triphones/hmmdefs -w tied tree.hed recorded/hled/triphones
awk '$1 == "0" || $1 == "-1" {print $1, $2}' trees >out/trees
