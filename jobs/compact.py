"""Stores the old versions of a crawl's pages as patches, for spark-submit.

spark-submit --properties-file conf/local.properties jobs/compact.py ROOT
"""

import sys

from crawler_lib.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["compact", *sys.argv[1:]]))
