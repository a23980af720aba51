# A bigram's network, judged by the scores of what is recognised with it.
{ printf '!ENTER []\n!EXIT []\n'; awk '{print $1, $1}' data/phones; } >dict
cut -d ' ' -f 1 dict >words
HBuild -n recorded/hlstats/backoff words net
HVite -w net -s 4 -t 200 -l '*' -H recorded/herest-mixtures/hmmdefs -i out/phones.mlf dict data/phones data/u0[0-3].fea
