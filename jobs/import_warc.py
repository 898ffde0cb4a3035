"""Takes the pages of WARC files into a crawl, for spark-submit.

spark-submit --properties-file conf/local.properties jobs/import_warc.py ROOT WARC...
"""

import sys

from crawler_lib.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["import", *sys.argv[1:]]))
