# A folder in the name after -o is part of the model's name, and the file goes there unless -M is given.
mkdir out/own
HCompV -m -S data/train.scp -o out/own/first recorded/hcompv/proto
HCompV -m -S data/train.scp -o elsewhere/second.mmf -M out recorded/hcompv/proto
mv out/own/first out
rmdir out/own
