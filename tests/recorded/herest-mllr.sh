# For each of two speakers: a global transform of means and variances, and on top of it a tree of
# mean transforms and then one of covariances. Alignment with the last.
set -f
common="-H recorded/herest-mixtures/hmmdefs -J recorded/hhed-classes -h */u%?.fea"
train="$common -I data/phones.mlf -S data/train.scp -u a"
printf 'BASECLASS = global\nMLLRDIAGCOV = T\nSPLITTHRESH = 50\nBLOCKSIZE = "IntVec 2 2 2"\n' >1.cfg
printf 'ADAPTKIND = TREE\nREGTREE = rtree.tree\nSPLITTHRESH = 150\n' >2.cfg
printf 'TRANSKIND = MLLRCOV\nUSEBIAS = F\nBASECLASS = global\nSPLITTHRESH = 50\n' >3.cfg
HERest -C 1.cfg -K out a $train data/phones
HERest -C 2.cfg -a -J out a -E out a -K out b $train data/phones
HERest -C 3.cfg -a -J out b -E out b -K out c $train data/phones
HVite -a -m -b SIL -k -J out c $common -l '*' -I data/words.mlf -i out/aligned.mlf data/dict data/phones \
  data/u00.fea data/u10.fea
