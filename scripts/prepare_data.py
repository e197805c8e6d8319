"""Run one data step. Usage: prepare_data.py ORDERS JOB"""

import sys

from optgap.sweep.orders import Orders
from optgap.sweep.preparing import prepare

prepare(Orders.read(sys.argv[1]), sys.argv[2])
