# The problems of one ejudge contest. `aj-gateway export ejudge-1` brings them to AlgoJudge.
# See docs/judges/ejudge.md.
server:
  url: https://algojudge.example.edu

backends:
  - name: ejudge-1
    adapter: ejudge
    url: https://ejudge.example.edu
    # An API key with the role judge in that contest.
    token_file: ejudge-1.token
    contest: 12
