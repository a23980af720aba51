# A grammar, judged by what is recognised with it. It forbids some of what was said.
echo '$word = ONE | TWO | THREE; ( SIL [FOUR] < $word > SIL )' >grammar
HParse grammar net
HVite -w net -p -2 -l '*' -H recorded/herest/hmmdefs -S data/train.scp -i out/words.mlf data/dict data/phones
