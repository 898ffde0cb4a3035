"""Labels a crawl's new texts and finds their duplicates, for spark-submit. It can run beside the crawl.

spark-submit --properties-file conf/local.properties jobs/curate.py ROOT
"""

import sys

from crawler_lib.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["curate", *sys.argv[1:]]))
