package main

import "github.com/trine-hpc/trine/runtime"

func main() { runtime.Main(greet) }
