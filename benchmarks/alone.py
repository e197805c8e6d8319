"""Fit in a process of its own, and print its CPU seconds and peak memory as JSON.

Usage: alone.py INSTANCE SEED N. The first fit, on 50 samples, imports and compiles.
"""

import json
import resource
import sys
import time

import instances

from optgap.solvers.fit import fit

draw, seed, n = getattr(instances, sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
seconds = []
for size in (50, n):
    make, features, costs = draw(seed, size)
    began = time.process_time()
    assert fit(make(), features, costs).certificate.fallback is None
    seconds.append(time.process_time() - began)
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss  # bytes on macOS, else kilobytes
megabytes = peak / (1e6 if sys.platform == "darwin" else 1e3)
print(json.dumps({"first": seconds[0], "seconds": seconds[1], "megabytes": megabytes}))
