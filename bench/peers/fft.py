"""A real transform of an array in slabs, and its inverse, by mpi4py-fft with measured plans. It works in
the library's own buffers, which spares four copies. Planning is not timed.
Usage: mpirun -n P python3 fft.py REPS N0 N1 [N2]"""
import json
import sys

import numpy as np
from mpi4py import MPI
from mpi4py_fft import PFFT

world = MPI.COMM_WORLD
reps, *shape = map(int, sys.argv[1:])
fft = PFFT(world, shape, dtype=float, grid=(-1,), collapse=True, planner_effort="FFTW_MEASURE")
x = fft.forward.input_array
values = (np.arange(x.size) % 17).reshape(x.shape)
times = []
for _ in range(1 + reps):
    x[...] = values
    world.Barrier()
    start = MPI.Wtime()
    fft.forward()
    result = fft.backward()
    times.append(world.allreduce(MPI.Wtime() - start, MPI.MAX))
if not world.allreduce(np.allclose(result, values), MPI.LAND):
    sys.exit("wrong result")
if world.rank == 0:
    print(json.dumps({"name": "mpi4py-fft", "ranks": world.size, "reps": reps, "seconds": np.median(times[1:])}))
