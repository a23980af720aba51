HList -h -o -s 2 -e 6 data/u00.fea >out/table
HList -r -e 4 data/u01.fea >out/raw
