HLStats -o -b out/backoff data/phones data/phones.mlf
HLStats -b out/matrix data/phones data/phones.mlf
