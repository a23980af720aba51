# The log counts phones without their contexts, and names the scripts that are absent.
printf 'A a b\nB b c\nC c a b\nD d\n' >source
printf 'a\nz\n' >expected
echo TC >edit.ded
HDMan -g edit.ded -p expected -l out/log new source
