import threading

from crawler_lib.fetcher.pool import Pool


def test_the_shortest_wait_ends_though_no_job_is_running():
    pool = Pool()

    def work_and_wait():
        for number in range(1, 2_000):
            pool.submit(lambda: "done")
            while pool.take(1) is None:
                pass
            pool.take(number % 5 * 1e-7)

        finished.set()

    finished = threading.Event()
    threading.Thread(target=work_and_wait, daemon=True).start()
    assert finished.wait(20)
    pool.close()
