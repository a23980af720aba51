HVite -a -f -m -b SIL -l '*' -I data/words.mlf -H recorded/herest-mixtures/hmmdefs -i out/states.mlf \
  data/dict data/phones data/u00.fea data/u01.fea
