# Prints a lattice's heading, and its arcs with the times and words of their nodes, sorted.
grep -v '^[IJ]=' "$1"
awk -F '[= ]+' '/^I=/ { node[$2] = $4 " " $6 " " $8 }
  /^J=/ { print node[$4], "to", node[$6], $8, $10, $12 }' "$1" | LC_ALL=C sort
