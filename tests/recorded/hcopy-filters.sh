# Sound, parameters, a dictionary, a list and models, each read through a command.
for file in data/chirp.wav data/u00.fea data/words.mlf data/dict data/phones recorded/herest/hmmdefs; do
  gzip <$file >$(basename $file).gz
done
printf 'SOURCEFORMAT = WAV\nTARGETKIND = FBANK\nTARGETRATE = 200000\nWINDOWSIZE = 250000\nSAVEWITHCRC = F\n' >config
HWAVEFILTER='gzip -dc $' HCopy -C config chirp.wav.gz out/chirp.fea
for sort in HPARM HDICT HMMLIST HMMDEF; do echo "${sort}FILTER = 'gzip -dc <\$.gz'"; done >config
HVite -C config -a -b SIL -I data/words.mlf -l '*' -H hmmdefs -i out/aligned.mlf dict phones u00.fea
