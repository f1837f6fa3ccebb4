; link -f
^0 = module: (path: "a.o", hash: (0, 0, 0, 0, 0))
