HSMMAlign -f -I data/phones.mlf -H recorded/hts-durations/hmmdefs -N recorded/hts-durations/durations -m out \
  data/phones data/phones data/u00.fea data/u01.fea
