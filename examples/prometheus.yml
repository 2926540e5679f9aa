# For docs/fleet.md. A real fleet is scraped less often.
scrape_configs:
  - job_name: workers
    scrape_interval: 1s
    static_configs:
      - targets: ['127.0.0.1:9464', '127.0.0.1:9465']
