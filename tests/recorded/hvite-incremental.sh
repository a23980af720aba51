# Adapting while recognising. The count for -j runs on from one speaker to the next.
set -f
common="-H recorded/herest-mixtures/hmmdefs -J recorded/hhed-classes -h */u%?.fea -w net"
files="data/dict data/phones data/u00.fea data/u01.fea data/u02.fea data/u10.fea data/u11.fea"
echo '( SIL < ONE | TWO | THREE | FOUR > SIL )' >grammar
HParse grammar net
printf 'BASECLASS = global\nSPLITTHRESH = 20\n' >means.cfg
printf 'HADAPT: TRANSKIND = CMLLR\n' >features.cfg
HVite -C means.cfg -j 2 -K out a $common -l '*' -i out/means.mlf $files
HVite -C means.cfg -C features.cfg -j 1 -K out b $common -l '*' -i out/features.mlf $files
