# Alert rules for Prometheus, on the /metrics of `lakecrawl serve`.
groups:
  - name: lakecrawl
    rules:
      - alert: CrawlBlocked
        expr: lakecrawl_state{state="blocked"} == 1
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.crawl }} has failed a check. See `lakecrawl status`."}
      - alert: CrawlStalled
        # A crawl is also `stopped` between two runs of a scheduler, so only the time of its last progress counts.
        expr: >-
          time() - lakecrawl_last_progress_timestamp_seconds > 3600
          and on (crawl) lakecrawl_state{state=~"running|scheduled|stopped"} == 1
        for: 10m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.crawl }} has work, and has made no progress for an hour."}
      - alert: CrawlRefused
        expr: >-
          sum by (crawl) (increase(lakecrawl_answers_total{code=~"403|429|5.."}[1h]))
          > 0.3 * sum by (crawl) (increase(lakecrawl_answers_total[1h]))
          and sum by (crawl) (increase(lakecrawl_answers_total[1h])) > 100
        labels: {severity: warning}
        annotations: {summary: "Over 30% of the answers to {{ $labels.crawl }} are refusals or server errors."}
      - alert: CrawlUnreadable
        expr: lakecrawl_unreadable == 1
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.crawl }} is damaged, or of a later format."}
