# Which rival paths stay in a lattice: under a beam, and through words of one phone whose models depend on both sides.
printf 'A a\nB b\nFOUR d b\nONE a b\nTHREE c a d\nTWO b c\nS [] sil\nE [] sil\n' >dict
echo '$word = A | B | ONE | TWO | THREE | FOUR; ( S < $word > E )' >grammar
HParse grammar net
decode="-z lat -q tval -l . -w net -H recorded/herest/hmmdefs -i best.mlf"
HVite -n 3 -t 30 $decode dict data/phones data/u01.fea
sh recorded/data/arcs.sh u01.lat >out/beam
printf 'FORCECXTEXP = T\nALLOWXWRDEXP = T\n' >config
for l in sil a b c d; do for p in a b c d; do for r in sil a b c d; do echo "$l-$p+$r $p"; done; done; done |
    sed 's/^\(b-a+.*\) a/\1 c/; s/^\(.*-b+a\) b/\1 d/' | cat - data/phones >list
HVite -C config -n 3 -t 30 $decode dict list data/u01.fea
# HTK repeats a word's end for each phone that follows it, which adds no path.
sh recorded/data/arcs.sh u01.lat | uniq >out/crossed
