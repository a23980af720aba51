# Aa, BB and C# have one hash, so their order shows how each command passes a list on.
cat >hmmdefs <<'END'
~o <VECSIZE> 1 <USER>
~s "s" <MEAN> 1 0 <VARIANCE> 1 1
~t "t" <TRANSP> 3 0 1 0 0 .5 .5 0 0 0
~h "a" <BEGINHMM> <NUMSTATES> 3 <STATE> 2 ~s "s" ~t "t" <ENDHMM>
END
echo a >phones
printf '%s\n' Aa-a x-a BB-a C#-a >first
printf '%s\n' BB-a Aa-a y-a C#-a >second
printf '%s\n' "QS 'q' { \"x-*\" }" '' 'a[2]' '"s"' >trees
edit() {
  name=$1
  shift
  printf '%s\n' "$@" >edit.hed
  HHEd -H hmmdefs -w edited edit.hed phones
  grep '~h' edited >"out/$name.models"
}
edit clone 'CL first'
edit compact 'CL first' 'CO out/compact.list'
edit apart 'CL first' 'UT {*.transP}' 'CO out/apart.list'
edit unseen 'LT trees' 'AU first'
edit both 'CL first' 'LT trees' 'AU second' 'CO out/both.list'
edit some 'CL first' 'UT {C#-a.transP}' 'CO out/some.list'
printf '%s\n' a 'Aa-a a' 'BB-a a' 'C#-a a' >phones
edit tied 'CO out/tied.list'
edit known 'LT trees' 'AU first' 'CO out/known.list'
