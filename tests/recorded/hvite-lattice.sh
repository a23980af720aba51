# A lattice as a sorted list of arcs, since nodes may be numbered in any order, and its use as a network.
printf 'FOUR 0.7 d b\nFOUR 0.3 d a\nONE [one] a b\nTHREE c a d\nTWO b c\nS [] sil\nE [] sil\n' >out/dict
echo '$word = ONE | TWO | THREE | FOUR; ( S < $word > E )' >grammar
HParse -l grammar net
models="-H recorded/herest/hmmdefs"
HVite -n 3 -t 100 -s 2 -p -3 -z lat -q tvalr -l . -w net $models -i first.mlf out/dict data/phones data/u01.fea
sh recorded/data/arcs.sh u01.lat >out/arcs
HVite -w -L . -X lat -p 40 -m -l '*' $models -i out/again.mlf out/dict data/phones data/u01.fea
HVite -n 2 -t 20 -m -z models -l . -w net $models -i first.mlf out/dict data/phones data/u01.fea
HVite -n 2 -t 20 -f -q Adm -z states -l . -w net $models -i first.mlf out/dict data/phones data/u01.fea
grep -ho 'd=.*' u01.models u01.states | tr : ' ' | sort >out/alignments
