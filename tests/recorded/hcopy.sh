# Speech analysis, and deltas of stored features.
printf 'SAVEWITHCRC = F\nTARGETRATE = 100000\nWINDOWSIZE = 250000\n' >common.cfg
for kind in MFCC_0_D_A MFCC_E_Z FBANK PLP_0; do
  printf 'SOURCEFORMAT = WAV\nTARGETKIND = %s\n' $kind >kind.cfg
  HCopy -C common.cfg -C kind.cfg data/chirp.wav out/$kind.fea
done
echo 'TARGETKIND = USER_D_A' >kind.cfg
HCopy -C common.cfg -C kind.cfg -s 1000000 -e 4000000 data/u00.fea out/deltas.fea
