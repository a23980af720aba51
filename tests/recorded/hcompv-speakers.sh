# The frame count, mean and variance of two speakers, and then their means in a subfolder.
HCompV -c out -k '*/u%?.fea' -q nmv -S data/train.scp
mkdir out/u
HCompV -c out -k '*/%%?.fea' -p '%*' -S data/train.scp
