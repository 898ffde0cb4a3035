"""Any command of `lakecrawl`, for spark-submit: `export`, `reparse`, `forget` and the others.

spark-submit --properties-file conf/local.properties jobs/command.py export ROOT OUT
"""

import sys

from crawler_lib.cli.main import submitted

if __name__ == "__main__":
    sys.exit(submitted())
