"""Computes the PageRank of a crawl's URLs, for spark-submit. It can run beside the crawl.

spark-submit --properties-file conf/local.properties jobs/rank.py ROOT
"""

import sys

from crawler_lib.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["rank", *sys.argv[1:]]))
