# A semi-tied transform and HLDA, each followed by a pass under it.
train="-J recorded/hhed-classes -I data/phones.mlf -S data/train.scp"
printf 'TRANSKIND = SEMIT\nUSEBIAS = F\nBASECLASS = global\nSPLITTHRESH = 0.0\nMAXSEMITIEDITER = 4\n' >semi.cfg
printf 'SEMITIED2INPUTXFORM = T\nNUMNUISANCEDIM = 1\nSEMITIEDMACRO = HLDA\n' >hlda.cfg
mkdir semi hlda out/hlda
HERest -C semi.cfg -u stw $train -H recorded/herest-mixtures/hmmdefs -K out -M semi data/phones
HERest -T 1 $train -J out -H semi/hmmdefs -M out data/phones >log
HERest -C semi.cfg -C hlda.cfg -u stw $train -H recorded/herest/hmmdefs -K hlda -M hlda data/phones
HERest -T 1 $train -H hlda/hmmdefs -M out/hlda data/phones >>log
grep 'average log prob' log >out/log
