# Speaker-adaptive training with CMLLR, then MAP, then a pass that another set aligns.
set -f
train="-H recorded/herest-mixtures/hmmdefs -J recorded/hhed-classes -h */u%?.fea -I data/phones.mlf -S data/train.scp"
printf 'TRANSKIND = CMLLR\nADAPTKIND = TREE\nREGTREE = rtree.tree\nSPLITTHRESH = 150\n' >cmllr.cfg
printf 'HMAP: MAPTAU = 8\n' >map.cfg
printf 'ALIGNMODELMMF = recorded/herest/hmmdefs\nALIGNHMMLIST = data/phones\n' >two.cfg
mkdir out/map out/two
HERest -C cmllr.cfg -K out a -u a $train data/phones
HERest -v 0.01 -a -J out a -E out a -M out $train data/phones
HERest -C map.cfg -u pmvw -M out/map $train data/phones
HERest -C two.cfg -v 0.01 -u mvw -M out/two $train data/phones
