"""How many threads the linear algebra gets."""

from contextlib import AbstractContextManager
from functools import cache

from threadpoolctl import ThreadpoolController

_thread_pools = cache(ThreadpoolController)


def one_blas_thread() -> AbstractContextManager:
    """For matrices so small that threads only get in each other's way."""
    return _thread_pools().limit(limits=1, user_api="blas")
