"""One round of a crawl, for spark-submit. It takes the arguments of `lakecrawl run`.

spark-submit --properties-file conf/local.properties jobs/crawl_round.py ROOT [URL...] [--contact ...]
"""

import sys

from crawler_lib.cli.main import crawl_round

if __name__ == "__main__":
    sys.exit(crawl_round())
