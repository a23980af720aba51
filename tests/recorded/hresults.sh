cut -d ' ' -f 1 data/dict >words
HResults -t -p -e '???' SIL -I data/words.mlf words recorded/hparse/words.mlf >report
grep -v Date: report >out/report
