# No frame is voiced in the third stream, so each leaf copies that Gaussian from one of its members.
spaces() {
  echo "<STREAM> $1 <NUMMIXES> 2 <MIXTURE> 1 $2 <MEAN> 1 $4 <VARIANCE> 1 1"
  echo "<MIXTURE> 2 $3 <MEAN> 0 <VARIANCE> 0"
}
echo '~o <VECSIZE> 3 <USER> <MSDINFO> 3 0 1 1 <STREAMINFO> 3 1 1 1' >hmmdefs
for n in 1 2 3 4 5 6; do
  echo "m$n" >>list
  echo "$n \"m$n\" 10 50" >>stats
  echo "~h m$n <BEGINHMM> <NUMSTATES> 3 <STATE> 2 <STREAM> 1 <MEAN> 1 0 <VARIANCE> 1 1"
  spaces 2 0.5 0.5 $((n * n * n))
  spaces 3 0 1 $n
  echo '<TRANSP> 3 0 1 0 0 0 1 0 0 0 <ENDHMM>'
done >>hmmdefs
printf 'RO 0 stats\nQS low {m1,m2}\nQS high {m5,m6}\nTB 0 s_ {*.state[2].stream[2-3]}\nST trees\n' >tree.hed
HHEd -p -i -H hmmdefs -w tied tree.hed list
for leaf in 1 2 3; do grep -m1 -A5 "s_$leaf-3" tied | tail -1; done >out/means
