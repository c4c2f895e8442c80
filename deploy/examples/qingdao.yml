# QingdaoU's JudgeServer. See docs/judges/qingdao.md.
server:
  url: https://algojudge.example.edu

backends:
  - name: qingdao-1
    adapter: qingdao
    url: http://judge1.example.edu:12358
    # Its TOKEN, not the hash of it.
    token_file: qingdao-1.token
    # At most the machine's cores.
    slots: 4
