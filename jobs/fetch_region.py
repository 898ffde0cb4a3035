"""Fetches one region's slots of each round, on a cluster near its sites. It runs beside the crawl's own driver.

spark-submit --properties-file conf/local.properties jobs/fetch_region.py ROOT REGION
"""

import sys

from crawler_lib.cli.main import fetch_region

if __name__ == "__main__":
    sys.exit(fetch_region())
