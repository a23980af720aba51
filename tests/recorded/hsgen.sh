# The sentences are random, so the networks have few of them, or all of one probability.
printf 'ONE [one] a b\nSIL [] sil\nTHREE c a d\nTWO b c\n' >dict
echo '( SIL ( ONE | TWO ) [ THREE ] SIL )' >grammar
HParse grammar net
HSGen -n 400 net dict | sort -u >out/sentences
echo '( SIL ( ONE | TWO ) ( ONE | THREE ) )' >grammar
HParse grammar net
HSGen -n 20 -q -s net dict | tail -n 2 >out/statistics
HSGen -n 3 -l net dict | cut -d ' ' -f 1 >out/numbers
