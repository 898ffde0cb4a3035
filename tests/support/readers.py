"""A page reader that can be told to fail, importable by the sandbox's child."""

import os
import signal
import time

from crawler_lib.extract.document import read_page


def fragile(page, settings):
    if page.body == b"spin":
        sum(range(10**12))
    elif page.body == b"sleep":
        time.sleep(60)
    elif page.body == b"segfault":
        os.kill(os.getpid(), signal.SIGSEGV)
    elif page.body == b"raise":
        raise RecursionError
    return read_page(page, settings)
