package prefetch

func lines(address, bytes uintptr)
