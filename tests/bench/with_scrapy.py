"""The same job in Scrapy, set up for a broad crawl, with a process for each core.

python with_scrapy.py SEEDS FOLDER PAGES trafilatura|resiliparse
"""

import os
import sys
from multiprocessing import Pool
from pathlib import Path
from urllib.parse import urlsplit

import pyarrow as pa
from resiliparse.extract.html2text import extract_plain_text
from scrapy import Request, Spider
from scrapy.crawler import CrawlerProcess
from trafilatura import extract


class TextSpider(Spider):
    name = "text"

    def parse(self, response):
        html = response.text
        text = extract(html) if self.extractor == "trafilatura" else extract_plain_text(html, main_content=True)
        self.out.write(response.body + (text or "").encode())
        host = urlsplit(response.url).netloc
        for href in set(response.css("a::attr(href)").getall()):
            if (host, href) not in self.seen and href.startswith("/story/"):
                self.seen.add((host, href))
                yield Request(f"http://{host}{href}")


def crawl(seeds, out, pages, extractor):
    process = CrawlerProcess(
        {
            "CLOSESPIDER_PAGECOUNT": pages + len(seeds),  # robots.txt counts as a page
            "CONCURRENT_REQUESTS": 100,
            "CONCURRENT_REQUESTS_PER_DOMAIN": 1,
            "COOKIES_ENABLED": False,
            "DOWNLOAD_DELAY": 1,
            "DOWNLOAD_DELAY_JITTER": 0,
            "LOG_LEVEL": "ERROR",
            "REMOTE_CONTROL_ENABLED": False,
            "ROBOTSTXT_OBEY": True,
            "SCHEDULER_PRIORITY_QUEUE": "scrapy.pqueues.DownloaderAwarePriorityQueue",
            "TELNETCONSOLE_ENABLED": False,
        }
    )
    with pa.CompressedOutputStream(out, "zstd") as stream:
        process.crawl(TextSpider, start_urls=seeds, extractor=extractor, out=stream, seen=set())
        process.start()


if __name__ == "__main__":
    urls, cores = Path(sys.argv[1]).read_text().split(), len(os.sched_getaffinity(0))
    shares = [(urls[n::cores], f"{sys.argv[2]}/{n}.zst", int(sys.argv[3]) // cores, sys.argv[4]) for n in range(cores)]
    with Pool(cores, maxtasksperchild=1) as pool:
        pool.starmap(crawl, shares, chunksize=1)
