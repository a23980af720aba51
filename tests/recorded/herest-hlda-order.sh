# HLDA sorts the dimensions first, and an odd reordering would leave the determinant negative.
printf 'TRANSKIND = SEMIT\nUSEBIAS = F\nBASECLASS = global\nSPLITTHRESH = 0.0\nMAXSEMITIEDITER = 2\n' >config
printf 'SEMITIED2INPUTXFORM = T\nNUMNUISANCEDIM = 1\nSEMITIEDMACRO = HLDA\nSAVEINPUTXFORM = F\n' >>config
head -n 4 data/train.scp >some.scp
HERest -C config -u stw -J recorded/hhed-classes -I data/phones.mlf -S some.scp -H recorded/herest-mixtures/hmmdefs \
    -K out -M out data/phones
