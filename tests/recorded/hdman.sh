printf 'FIVE [5] d a\nONE a a b\n' >more
printf 'AS sp\nRP x c\nMP sil sil sp\nTC\n' >global.ded
HDMan -m -i -b sp -g global.ded out/dict data/dict more
