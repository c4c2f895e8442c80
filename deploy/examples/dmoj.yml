# Two DMOJ judges, which dial the gateway as they would a site. See docs/judges/dmoj.md.
server:
  url: https://algojudge.example.edu

backends:
  - name: dmoj
    adapter: dmoj
    # An address of this machine, on a network that only the judges share.
    listen: 10.0.0.5:9999
    # A judge does not know a problem's limits. Give them in each assignment's Configuration, or
    # here if they hold for every problem that has none there.
    #time_limit: 2s
    #memory_limit: 256MiB
    judges:
      - {id: judge-1, key_file: judge-1.key}
      - {id: judge-2, key_file: judge-2.key}
