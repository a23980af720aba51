# Words to phones, and phones to triphones.
printf 'EX\nIS sil sil\nME x a b\n' >expand.led
HLEd -l '*' -d data/dict -i out/phones.mlf expand.led data/words.mlf
printf 'WB sil\nTC\n' >contexts.led
HLEd -l '*' -n out/triphones -i out/triphones.mlf contexts.led data/phones.mlf
