# Generation from the heaviest components, then by EM over components, and over states too.
echo '1 1.0' >static.win
echo '3 -0.5 0.0 0.5' >delta.win
cat >gen.cfg <<END
PDFSTRSIZE = "IntVec 1 1"
PDFSTRORDER = "IntVec 1 2"
PDFSTREXT = "StrVec 1 lip"
WINFN = "StrVec 2 static.win delta.win"
MAXEMITER = 3
END
sed -n '3,/^\.$/p' data/phones.mlf | grep -v '^\.$' >timed.lab
cut -d ' ' -f 3 timed.lab >free.lab
models="-C gen.cfg -f 100000 -H recorded/herest-mixtures/hmmdefs -N recorded/hts-durations/durations"
HMGenS $models -M out data/phones data/phones free.lab
for kind in 0 1 2; do
  mkdir out/c$kind
  HMGenS $models -c $kind -m -M out/c$kind data/phones data/phones timed.lab
done
