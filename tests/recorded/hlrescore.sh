# Pruning, best paths, statistics and a trigram.
printf 'FOUR 0.7 d b\nFOUR 0.3 d a\nONE [one] a b\nTHREE c a d\nTWO b c\nS [] sil\nE [] sil\n' >dict
echo '$word = ONE | TWO | THREE | FOUR; ( S < $word > E )' >grammar
HParse -l grammar net
HVite -n 3 -z lat -q tvalr -l . -w net -H recorded/herest/hmmdefs -i first.mlf dict data/phones data/u0[12].fea
printf 'STARTWORD = S\nENDWORD = E\n' >config
cat >trigram <<'END'
\data\
ngram 1=6
ngram 2=5
ngram 3=2

\1-grams:
-1.0 </s>
-99 <s> -0.3
-0.7 FOUR -0.2
-0.6 ONE -0.25
-0.9 THREE
-0.5 TWO -0.1

\2-grams:
-0.2 <s> FOUR -0.15
-0.4 FOUR FOUR -0.05
-0.3 FOUR ONE -0.35
-0.1 ONE TWO
-0.25 TWO </s>

\3-grams:
-0.05 <s> FOUR ONE
-0.07 FOUR ONE TWO

\end\
END
mkdir pruned rescored
HLRescore -C config -c dict u01.lat u02.lat >out/statistics
HLRescore -C config -f -a 0.5 -s 3.0 -p 25.0 -r 2.0 -i out/best.mlf dict u01.lat u02.lat
HLRescore -C config -t 45.0 -s 3.0 -p -1.0 -w -l pruned dict u01.lat
HLRescore -C config -t 60.0 -n trigram -u 50.0 -s 8.0 -w -f -i out/rescored.mlf -l rescored dict u01.lat
sh recorded/data/arcs.sh pruned/u01.lat >out/pruned
sh recorded/data/arcs.sh rescored/u01.lat >out/rescored
