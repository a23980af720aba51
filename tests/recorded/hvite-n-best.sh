# N-best lists from a loop with two pronunciations of one word, and the words of a silent symbol.
printf 'FOUR 0.7 d b\nFOUR 0.3 d a\nONE [one] a b\nSIL [] sil\nTHREE c a d\nTWO b c\n' >dict
echo '$word = ONE | TWO | THREE | FOUR; ( SIL < $word > SIL )' >grammar
HParse -l grammar net
HVite -n 3 6 -s 2 -p -3 -r 2 -w net -l '*' -H recorded/herest/hmmdefs -i out/words.mlf dict data/phones data/u0[0-3].fea
# Contexts cross words, and a beam prunes.
printf 'FORCECXTEXP = T\nALLOWXWRDEXP = T\n' >config
for l in sil a b c d; do for p in a b c d; do for r in sil a b c d; do echo "$l-$p+$r $p"; done; done; done >list
cat data/phones >>list
HVite -C config -n 4 5 -t 90 -w net -l '*' -H recorded/herest/hmmdefs -i out/crossed.mlf dict list data/u0[45].fea
