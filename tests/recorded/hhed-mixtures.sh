printf 'MU 3 {*.state[2-4].mix}\nAT 2 4 0.2 {sil.transP}\n' >split.hed
HHEd -H recorded/herest/hmmdefs -M out split.hed data/phones
