"""How many threads the linear algebra gets."""

from contextlib import AbstractContextManager, nullcontext
from functools import cache

from threadpoolctl import ThreadpoolController

_thread_pools = cache(ThreadpoolController)
LEAST_THREADED_ORDER = 800


def one_blas_thread() -> AbstractContextManager:
    """For matrices so small that threads only get in each other's way."""
    return _thread_pools().limit(limits=1, user_api="blas")


def blas_threads_for(order: int) -> AbstractContextManager:
    """A large matrix gets BLAS's own number: all cores, unless OMP_NUM_THREADS says otherwise."""
    return nullcontext() if order >= LEAST_THREADED_ORDER else one_blas_thread()
