sed -n '1,/<ENDHMM>/p' recorded/hinit/hmmdefs >a
HRest -i 4 -I data/phones.mlf -l a -S data/train.scp -M out a
